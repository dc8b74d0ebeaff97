/* The noise threshold of phase congruency: a median over the foreground, times the noise gain of the bands.
 */
#pragma once

#include "kernels/multiplier.h"
#include "kernels/passes/features.h"
#include "kernels/passes/mask.h"
#include "kernels/shells.h"

/* The voxels that the median is taken over. The variant is the samples' type. */
struct foreground_args {
    struct samples samples;
    bool is_mask; /* else the volume itself, whose minimum is background too */
    uint8_t *foreground;
};

VOXEL_FN struct marks foreground_at(const struct foreground_args *a, int type, struct site s)
{
    const struct level *level = a->samples.level;
    double stored = finite_or(sample_at(&a->samples, type, s.i), level->fill);

    a->foreground[s.i] =
        a->is_mask ? mask_at(&a->samples, s.i) > 0 : (stored != level->zero) & (stored != level->lowest);
    return no_marks();
}

/* The lower median of |value|, by radix selection on its 31 bits: each sweep fixes the next digit. */
struct selection {
    uint32_t bits;           /* the digits fixed so far; in the end, the median */
    unsigned long long rank; /* among the values that have those digits */
};

struct median_args {
    const float *values;
    const uint8_t *foreground;
    int32_t high_bit, low_bit; /* the digit is the bits from low_bit up to, not with, high_bit */
    struct selection *selection;
};

constexpr int MEDIAN_BITS = 31;

VOXEL_FN int32_t median_at(const struct median_args *a, int variant, struct site s)
{
    uint32_t fixed = a->high_bit == MEDIAN_BITS ? 0 : a->selection->bits;
    uint32_t rest = bits_of_float(fabsf(a->values[s.i])) ^ fixed;

    return ((a->foreground[s.i] != 0) & (rest >> a->high_bit == 0)) ? (int32_t)(rest >> a->low_bit) : -1;
}

/* With no foreground every digit comes out as 0. */
VOXEL_FN void median_finish(const struct median_args *a, const unsigned long long *cumulative)
{
    unsigned long long total = cumulative[HISTOGRAM_BINS - 1];
    struct selection selection = { 0, total ? (total - 1) / 2 : 0 };
    uint32_t digit = 0;

    if (a->high_bit != MEDIAN_BITS)
        selection = *a->selection;
    for (uint32_t step = HISTOGRAM_BINS / 2; total > 0 && step > 0; step /= 2)
        digit += cumulative[digit + step - 1] <= selection.rank ? step : 0;
    selection.rank -= digit ? cumulative[digit - 1] : 0;
    selection.bits |= digit << a->low_bit;
    *a->selection = selection;
}

/* T = median * factor * sqrt(sum (sum_s G_s)^2 / sum G_0^2), swept over radial_extent().
 * With no selection, T is `given`, and a sweep of one site will do. */
struct noise_gain_args {
    struct lattice lattice;
    struct log_gabor first_band;
    float log_multiplier;
    int32_t scales;
    const struct selection *selection;
    double factor, given;
    const struct level *level;
    float *threshold;
    struct report *report;
};

VOXEL_FN struct tally noise_gain_at(const struct noise_gain_args *a, int variant, struct site s)
{
    struct radius w = wavevector_at(&a->lattice, s.x, s.y, s.z).radius;
    float log_r = log_radius(w), first = log_gabor_band(&a->first_band, log_r), all = first;
    double rolloff = log_gabor_rolloff(&a->first_band, w.f2);
    double weight = radial_weight(&a->lattice, s) * rolloff * rolloff;
    struct tally tally = empty_tally();

    UNROLL
    for (int scale = 1; scale < MAX_SCALES; scale++) {
        float band = log_gabor_band(&a->first_band, log_r + (float)scale * a->log_multiplier);

        all += scale < a->scales ? band : 0.0f;
    }
    tally.sum[0] = weight * all * all;
    tally.sum[1] = weight * first * first;
    return tally;
}

VOXEL_FN void noise_gain_finish(const struct noise_gain_args *a, struct tally total)
{
    double gain = total.sum[1] > 0 ? sqrt(total.sum[0] / total.sum[1]) : 0;
    double working = a->selection ? float_of_bits(a->selection->bits) * a->factor * gain
                                  : ldexp(a->given, -a->level->exponent);

    *a->threshold = (float)min_d(working, FLT_MAX);
    a->report->thresholds++;
    a->report->threshold = ldexp(working, a->level->exponent);
}
