/* Passes that take a frame as it is stored and make working values of it. */
#pragma once

#include "kernels/cosines.h"
#include "kernels/level.h"

/* Strided or byte-swapped samples to dense ones. The variant is log2 of a sample's bytes. */
constexpr int GATHER_WIDTHS = 4;

struct gather_args {
    const unsigned char *from;
    const size_t *slice_offsets; /* if not nullptr, in place of the z stride */
    size_t stride[3];            /* a negative one modulo 2^64 */
    int32_t n[3];
    bool swapped;
    bool z_before_y; /* the sweep's axes are x, z, y: neighbouring rows then share cache lines */
    void *to;
};

VOXEL_FN uint64_t reversed_bytes(uint64_t bits, int bytes)
{
    uint64_t reversed = 0;

    UNROLL
    for (int i = 0; i < bytes; i++)
        reversed |= (bits >> 8 * i & 0xff) << 8 * (bytes - 1 - i);
    return reversed;
}

VOXEL_FN struct marks gather_at(const struct gather_args *a, int width, struct site s)
{
    size_t y = a->z_before_y ? s.z : s.y, z = a->z_before_y ? s.y : s.z;
    size_t slice = a->slice_offsets ? a->slice_offsets[z] : z * a->stride[2];
    const unsigned char *from = a->from + (int64_t)(slice + y * a->stride[1] + s.x * a->stride[0]);
    size_t to = (z * a->n[1] + y) * a->n[0] + s.x;
    uint64_t bits = width == 0   ? *from
                    : width == 1 ? SAMPLE_AT(uint16_t, from, 0)
                    : width == 2 ? SAMPLE_AT(uint32_t, from, 0)
                                 : SAMPLE_AT(uint64_t, from, 0);

    bits = a->swapped ? reversed_bytes(bits, 1 << width) : bits;
    if (width == 0)
        ((uint8_t *)a->to)[to] = (uint8_t)bits;
    else if (width == 1)
        ((uint16_t *)a->to)[to] = (uint16_t)bits;
    else if (width == 2)
        ((uint32_t *)a->to)[to] = (uint32_t)bits;
    else
        ((uint64_t *)a->to)[to] = bits;
    return no_marks();
}

/* Finds the samples' level. The variant is their type. */
struct survey_args {
    struct samples samples;
    bool fill_with_mean; /* else with 0 */
    bool is_recount;     /* its NaN and Inf have been counted before */
    bool includes_zero;  /* zeros will be padded on, and must be within the working range */
    double least_size;   /* below which a result in the samples' units would round to nothing; may be 0 */
    struct report *report;
};

/* Sums are taken about a typical sample, so that a large mean does not cancel the variance: the median of
 * three, which one outlier cannot move. */
CONSTANT_FN size_t pivot_site(const struct samples *samples, int which)
{
    const size_t sixteenth = (size_t)samples->n[0] * samples->n[1] * samples->n[2] / 16;
    const size_t off_the_faces = sixteenth / 3;

    return which == 0   ? 3 * sixteenth + off_the_faces
           : which == 1 ? 7 * sixteenth + 2 * off_the_faces
                        : 13 * sixteenth + off_the_faces / 7;
}

VOXEL_FN double survey_pivot(const struct samples *samples, int type)
{
    double a = finite_or(sample_at(samples, type, pivot_site(samples, 0)), 0);
    double b = finite_or(sample_at(samples, type, pivot_site(samples, 1)), 0);
    double c = finite_or(sample_at(samples, type, pivot_site(samples, 2)), 0);

    return max_d(min_d(a, b), min_d(max_d(a, b), c));
}

/* Counts, sums and bounds the samples that are finite. */
VOXEL_FN struct tally survey_at(const struct survey_args *a, int type, struct site s)
{
    double value = sample_at(&a->samples, type, s.i), pivot = survey_pivot(&a->samples, type);
    bool finite = type < SAMPLE_F16 || fabs(value) <= DBL_MAX;
    double offset = (finite ? value : pivot) - pivot;
    struct tally tally = { { finite ? 1.0 : 0.0, offset, offset * offset },
                           finite ? value : INFINITY,
                           finite ? value : -INFINITY };

    return tally;
}

/* What does not depend on the tally, and so can be worked out while that is being made. */
struct survey_basis {
    double pivot, zero, count, per_count;
    double least_deviation; /* of samples that span 1 */
};

VOXEL_FN struct survey_basis survey_basis_of(const struct samples *samples, int type)
{
    const double count = (double)samples->n[0] * samples->n[1] * samples->n[2];
    const struct survey_basis basis = { survey_pivot(samples, type), -samples->intercept / samples->slope,
                                        count, 1 / count, 1 / sqrt(2 * count) };

    return basis;
}

VOXEL_FN void survey_conclude(const struct survey_args *a, struct survey_basis basis, struct tally total)
{
    const struct samples *samples = &a->samples;
    const double pivot = basis.pivot, missing = basis.count - total.sum[0];
    struct level level;

    level.pivot = pivot;
    level.to_weight = 0;
    level.fill = level.zero = basis.zero;
    if (a->fill_with_mean && total.sum[0] > 0)
        level.fill = pivot + total.sum[1] / total.sum[0];
    if (missing > 0) {
        double step = level.fill - pivot;
        struct tally filled = { { missing, missing * step, missing * step * step }, level.fill, level.fill };

        total = merge_tallies(total, filled);
    }

    const double offset = total.sum[1] / basis.count;

    level.lowest = samples->slope > 0 ? total.low : total.high;
    level.stored_mean = min_d(max_d(pivot + offset, total.low), total.high);
    level.mean = level.stored_mean * samples->slope + samples->intercept;

    double peak = max_d(total.high - level.stored_mean, level.stored_mean - total.low);
    peak = a->includes_zero ? max_d(peak, fabs(level.zero - level.stored_mean)) : peak;
    frexp(peak * fabs(samples->slope), &level.exponent);
    level.exponent = level.exponent < -1000 ? -1000 : level.exponent;
    level.to_working = ldexp(samples->slope, -level.exponent);
    level.restoration = restoration_of(level.exponent, 1, level.mean);

    /* The bounds hold for any data that is not constant, and step in where float64 squares leave the range.
     */
    double variance = total.sum[2] * basis.per_count - offset * offset;
    double span = (total.high - total.low) * fabs(level.to_working);
    double deviation = sqrt(max_d(variance, 0)) * fabs(level.to_working);
    level.deviation = (float)min_d(max_d(deviation, span * basis.least_deviation), span / 2);

    double size = peak * fabs(samples->slope) + fabs(level.mean);

    *samples->level = level;
    if (size > 0 && size < a->least_size)
        a->report->underflowed++;
    if (missing > 0 && !a->is_recount)
        a->report->nonfinite += (unsigned long long)missing;
}

VOXEL_FN void survey_finish(const struct survey_args *a, struct tally total)
{
    survey_conclude(a, survey_basis_of(&a->samples, a->samples.type), total);
}

/* The level of an inverse transform's result that is never made, as far as later inverses need it. */
struct pass_level_on_args {
    const struct restoration *restoration;
    bool keeps_mean;
    double growth;     /* the most that the working values, which were below 1, have been raised by */
    double least_size; /* see struct survey_args */
    struct level *level;
    struct report *report;
};

VOXEL_FN struct marks pass_level_on_at(const struct pass_level_on_args *a, int variant, struct site s)
{
    struct restoration restoration = *a->restoration;

    restoration.mean = a->keeps_mean ? restoration.mean : 0.0f;
    a->level->restoration = restoration;
    if (a->growth * restoration.factor[0] * restoration.factor[1] + fabsf(restoration.mean) < a->least_size)
        a->report->underflowed++;
    return no_marks();
}

/* Samples to working values. The variant is their type. */
struct condition_args {
    struct samples samples;
    float *working;
};

VOXEL_FN struct marks condition_at(const struct condition_args *a, int type, struct site s)
{
    a->working[s.i] = working_value(a->samples.level, sample_at(&a->samples, type, s.i));
    return no_marks();
}

/* The same, in folded order (kernels/cosines.h). */
struct fold_args {
    struct samples samples;
    float *working;
};

VOXEL_FN struct marks fold_at(const struct fold_args *a, int type, struct site s)
{
    const int32_t *n = a->samples.n;
    const size_t row = ((size_t)folded_index(s.z, n[2]) * n[1] + folded_index(s.y, n[1])) * n[0];

    a->working[row + folded_index(s.x, n[0])] =
        working_value(a->samples.level, sample_at(&a->samples, type, s.i));
    return no_marks();
}
