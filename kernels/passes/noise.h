/* From the blocks' measurements to a model of the noise, and from that to phase congruency's threshold. */
#pragma once

#include "kernels/multiplier.h"
#include "kernels/passes/features.h"
#include "kernels/passes/noise_blocks.h"
#include "kernels/shells.h"

constexpr int CORRELATION_LAGS = 6;

/* The sum of white noise, such as that of rounding, and of noise that is blurred by a Gaussian along each
 * axis. */
struct noise_model {
    float white, blurred;                    /* variances */
    float correlations[3][CORRELATION_LAGS]; /* rho^(lag^2), from a lag of 1 */
};

/* What the passes hand on to each other. */
struct noise_estimate {
    bool is_dwarfed; /* by a flat background so far from the data that noise would pass for rounding errors */
    uint32_t bound_bits;     /* the digits of the quiet bound that are fixed so far */
    unsigned long long rank; /* among the blocks that have those digits */
    struct tally overall;
    struct noise_model model;
};

VOXEL_FN float counted_in(const struct noise_sums *block, const struct noise_estimate *estimate)
{
    return block->counted * (estimate->is_dwarfed ? 1.0f : block->audible);
}

/* The quiet bound is the LAGS_2 that a fifth of the blocks lie below. It is found by radix selection on its
 * bits: each sweep fixes the next digit. The sweep is over blocks, then over a block's votes, one for
 * every STENCILS_PER_VOTE that it counts for. */
struct quiet_bound_args {
    const struct noise_sums *blocks;
    int32_t high_bit, low_bit; /* the digit is the bits from low_bit up to, not with, high_bit */
    struct noise_estimate *estimate;
};

constexpr int BOUND_BITS = 31;
constexpr int BLOCK_VOTES = 8;
constexpr int STENCILS_PER_VOTE = 27;

VOXEL_FN int32_t quiet_bound_at(const struct quiet_bound_args *a, int variant, struct site s)
{
    const struct noise_sums *block = &a->blocks[s.x];
    const uint32_t fixed = a->high_bit == BOUND_BITS ? 0 : a->estimate->bound_bits;
    const uint32_t rest = bits_of_float(block->squares[LAGS_2]) ^ fixed;
    const bool votes = counted_in(block, a->estimate) > (float)(s.y * STENCILS_PER_VOTE);

    return (votes & (rest >> a->high_bit == 0)) ? (int32_t)(rest >> a->low_bit) : -1;
}

/* With no votes every digit comes out as 0. */
VOXEL_FN void quiet_bound_finish(const struct quiet_bound_args *a, const unsigned long long *cumulative)
{
    const bool is_first = a->high_bit == BOUND_BITS;
    const unsigned long long total = cumulative[HISTOGRAM_BINS - 1];
    const unsigned long long rank = is_first ? (total - 1) / 5 : a->estimate->rank;
    uint32_t digit = 0;

    for (uint32_t step = HISTOGRAM_BINS / 2; total > 0 && step > 0; step /= 2)
        digit += cumulative[digit + step - 1] <= rank ? step : 0;
    a->estimate->rank = rank - (digit ? cumulative[digit - 1] : 0);
    a->estimate->bound_bits = (is_first ? 0 : a->estimate->bound_bits) | digit << a->low_bit;
}

/* Means over the quiet blocks. A tally holds three sums, so they take two sweeps. One more, before the quiet
 * bound is sought, finds the loudest block that is nowhere flat, an edge or background. If all such have
 * background, the quietest of those stands in. */
enum quiet_means_variant { QUIET_LOUDEST, QUIET_OVERALL, QUIET_BY_AXIS, QUIET_MEANS_VARIANTS };

struct quiet_means_args {
    const struct noise_sums *blocks;
    struct block_axis axes[3];
    enum quiet_means_variant variant;
    const struct level *level;
    struct noise_estimate *estimate;
};

/* A block has its full weight up to 1.4 times the quiet bound, and none from twice. That takes in nearly all
 * of pure noise, which the quietest blocks alone would understate. */
VOXEL_FN struct tally quiet_means_at(const struct quiet_means_args *a, int variant, struct site s)
{
    const struct noise_sums *block = &a->blocks[s.i];

    if (variant == QUIET_LOUDEST) {
        const bool is_plain = (block->counted == block->wanted) & (block->counted > 0);
        const struct tally extremes = { { 0, 0, 0 },
                                        is_plain ? block->squares[LAGS_2] : INFINITY,
                                        (is_plain & (block->background == 0)) ? block->squares[LAGS_2]
                                                                              : 0.0f };

        return extremes;
    }

    const float loudness = block->squares[LAGS_2] / max_f(float_of_bits(a->estimate->bound_bits), FLT_MIN);
    const double weight = counted_in(block, a->estimate) * min_f(max_f((2 - loudness) / 0.6f, 0), 1);
    const struct tally overall = {
        { weight, weight * block->squares[LAGS_1], weight * block->squares[LAGS_2] }, 0, 0
    };
    struct tally by_axis = empty_tally();

    UNROLL
    for (int j = 0; j < 3; j++)
        by_axis.sum[j] = weight * block->squares[LAG_2_ALONG + j];
    return variant == QUIET_OVERALL ? overall : by_axis;
}

/* The rho for which a lag of 2 has `ratio` times the mean square of a lag of 1: 1 + rho + rho^2 + rho^3, by
 * Newton's method. It is at most that of a blur of 1.24 voxels, for what is smoother is no longer noise. */
VOXEL_FN float neighbours_correlation(float ratio)
{
    float rho = 0.85f;

    for (int step = 0; step < 6; step++) {
        rho -= (1 + rho * (1 + rho * (1 + rho)) - ratio) * reciprocal_f(1 + rho * (2 + 3 * rho));
        rho = min_f(max_f(rho, 0), 0.85f);
    }
    return rho;
}

/* Blurred noise alone has a LAGS_2 that is the product of the axes' own, all relative to LAGS_1. Whether it
 * is over 2 % more, with `white` taken from each. */
VOXEL_FN bool exceeds_product(const float by_axis[3], float lags_2, float white)
{
    return (lags_2 - white) * (1 - white) * (1 - white) >
           1.02f * (by_axis[0] - white) * (by_axis[1] - white) * (by_axis[2] - white);
}

/* The white part of LAGS_1, by bisection. Structure under white noise exceeds the product too, so it counts
 * only as a blur becomes evident. */
VOXEL_FN float white_share(const float by_axis[3], float lags_2)
{
    float share = 0, step = exceeds_product(by_axis, lags_2, 0) ? 0.9f : 0.0f;

    for (int halving = 0; halving < 18; halving++) {
        step /= 2;
        share += exceeds_product(by_axis, lags_2, share + step) ? step : 0.0f;
    }
    return share * min_f(max_f(lags_2 - 1.6f, 0), 1);
}

/* Each axis's own ratio says how the blur is shared out, and LAGS_2 how much there is in all. */
VOXEL_FN struct noise_model noise_model_of(const struct block_axis axes[3], struct tally overall,
                                           struct tally by_axis)
{
    const double per_lags_1 = 1 / max_d(overall.sum[1], FLT_MIN);
    const float lags_1 = (float)(overall.sum[1] / max_d(overall.sum[0], FLT_MIN));
    const float lags_2 = (float)(overall.sum[2] * per_lags_1);
    float ratios[3], wide_axes = 0;

    UNROLL
    for (int j = 0; j < 3; j++)
        ratios[j] = (float)(by_axis.sum[j] * per_lags_1);

    const float white = white_share(ratios, lags_2);
    struct noise_model model = { white * lags_1, (lags_2 - white) * lags_1, { { 0 } } };
    float unexplained = max_f(lags_2 - white, 0.01f) / (1 - white);

    UNROLL
    for (int j = 0; j < 3; j++) {
        ratios[j] = max_f(ratios[j] - white, 0.01f) / (1 - white);
        unexplained /= ratios[j];
        wide_axes += axes[j].reach != 0;
    }

    const float share = exp2_f(log2_f(unexplained) / max_f(wide_axes, 1));

    UNROLL
    for (int j = 0; j < 3; j++) {
        const float rho = axes[j].reach ? neighbours_correlation(ratios[j] * share) : 0.0f;
        float correlation = 1, factor = rho;

        model.blurred /= 1 - rho * rho * rho * rho;
        UNROLL
        for (int lag = 0; lag < CORRELATION_LAGS; lag++) {
            correlation *= correlation * factor > 1e-9f ? factor : 0.0f;
            model.correlations[axes[j].axis][lag] = correlation;
            factor *= rho * rho;
        }
    }
    return model;
}

VOXEL_FN void quiet_means_finish(const struct quiet_means_args *a, struct tally total)
{
    if (a->variant == QUIET_LOUDEST)
        a->estimate->is_dwarfed =
            sqrt(total.high > 0 ? total.high : total.low) < 100 * ROUNDING_ERRORS * a->level->deviation;
    else if (a->variant == QUIET_OVERALL)
        a->estimate->overall = total;
    else
        a->estimate->model = noise_model_of(a->axes, a->estimate->overall, total);
}

/* T = factor * sqrt(the mean of the noise's power * (sum_s G_s)^2), swept over radial_extent(). */
struct noise_gain_args {
    struct lattice lattice;
    int32_t cosines[3]; /* flags: the axis has twice the volume's length, and its bins stand for cosines */
    struct log_gabor first_band;
    float log_multiplier;
    int32_t scales;
    const struct noise_estimate *estimate;
    double factor;
    const struct level *level;
    float *threshold;
    double *in_units; /* the same, in the voxels' own */
};

/* 1 + 2 sum of correlation * cos(2 pi f lag) */
VOXEL_FN float power_along(const struct noise_gain_args *a, int axis, int32_t index)
{
    const int32_t n = a->lattice.n[axis];
    const float f = fabsf((float)signed_index(index, n)) * a->lattice.per_n[axis];
    const float first = 2 * cosine_fall(2 * f) - 1;
    float before = 1, cosine = first, power = 1;

    UNROLL
    for (int lag = 0; lag < CORRELATION_LAGS; lag++) {
        const float next = 2 * first * cosine - before;

        power += 2 * a->estimate->model.correlations[axis][lag] * cosine;
        before = cosine;
        cosine = next;
    }
    return max_f(power, 0);
}

/* Of the bins of a mirrored axis, DC stands for a whole cosine, Nyquist for none, and the rest for half. */
VOXEL_FN int32_t cosine_weight(const struct noise_gain_args *a, int axis, int32_t index)
{
    return 1 + a->cosines[axis] * ((index == 0) - (2 * index == a->lattice.n[axis]));
}

VOXEL_FN struct tally noise_gain_at(const struct noise_gain_args *a, int variant, struct site s)
{
    const struct radius w = wavevector_at(&a->lattice, s.x, s.y, s.z).radius;
    const float log_r = log_radius(w);
    const float colour = power_along(a, 0, s.x) * power_along(a, 1, s.y) * power_along(a, 2, s.z);
    const int32_t weight = radial_weight(&a->lattice, s) * cosine_weight(a, 0, s.x) *
                           cosine_weight(a, 1, s.y) * cosine_weight(a, 2, s.z);
    struct tally tally = empty_tally();
    float bands = 0;

    UNROLL
    for (int scale = 0; scale < MAX_SCALES; scale++) {
        float band = log_gabor_band(&a->first_band, log_r + (float)scale * a->log_multiplier);

        bands += scale < a->scales ? band : 0.0f;
    }

    const double gain = (double)bands * log_gabor_rolloff(&a->first_band, w.f2);

    tally.sum[0] = weight;
    tally.sum[1] = weight * gain * gain * (a->estimate->model.blurred * colour + a->estimate->model.white);
    return tally;
}

VOXEL_FN void noise_gain_finish(const struct noise_gain_args *a, struct tally total)
{
    const double working = a->factor * sqrt(total.sum[1] / total.sum[0]);

    *a->threshold = (float)min_d(working, FLT_MAX);
    *a->in_units = ldexp(working, a->level->exponent);
}

/* A threshold that is given, in working units. The sweep is of one site. */
struct given_threshold_args {
    double given;
    const struct level *level;
    float *threshold;
};

VOXEL_FN struct marks given_threshold_at(const struct given_threshold_args *a, int variant, struct site s)
{
    *a->threshold = (float)min_d(ldexp(a->given, -a->level->exponent), FLT_MAX);
    return no_marks();
}
