/* What the values of a mask mean. Whole numbers are labels, all of which but 0 are inside, unless they rise
 * gradually as a soft edge in bytes does. Any others are weights, in proportion to the largest. */
#pragma once

#include "kernels/passes/input.h"

constexpr double MASK_RINGING = 0.05;    /* of the maximum: as far below 0 as resampling may have taken it */
constexpr double MASK_FEWEST_STEPS = 32; /* from 0 to the maximum, in a soft mask of whole numbers */
constexpr double MASK_SOFT_SLOPES = 1 / 3.0; /* of its uneven voxels lie between their two neighbours */

/* NaN and Inf are outside. */
VOXEL_FN double mask_value(const struct samples *mask, int type, size_t i)
{
    return finite_or(stored_at(mask->data, type, i) * mask->slope + mask->intercept, 0);
}

/* How far a value may be from what its maker meant, where it was scaled to fit into integers. */
VOXEL_FN double mask_rounding(const struct samples *mask, int type)
{
    return type < SAMPLE_F16 ? min_d(0.51 * fabs(mask->slope), 0.5) : 0;
}

/* A voxel's weight, from 0 to 1, in a mask that has been surveyed. */
VOXEL_FN float mask_at(const struct samples *mask, size_t i)
{
    const double value = mask_value(mask, mask->type, i);

    if (mask->level->to_weight == 0) /* see `empty_means_all` */
        return 1;
    return value > mask_rounding(mask, mask->type) ? (float)min_d(value * mask->level->to_weight, 1) : 0.0f;
}

/* Finds a mask's `to_weight`, which is all the level that it has. The variant is its type. */
struct survey_mask_args {
    struct samples mask;
    bool empty_means_all; /* a frame with nothing above 0 then has a weight of 1 throughout */
    struct report *report;
};

/* Counts the voxels that are not whole; and of the others inside, those that differ from a neighbour, and
 * those that lie on a slope. */
VOXEL_FN struct tally survey_mask_at(const struct survey_mask_args *a, int type, struct site s)
{
    const struct samples *mask = &a->mask;
    const double value = mask_value(mask, type, s.i), rounding = mask_rounding(mask, type);
    const bool whole = fabs(value - rint(value)) <= rounding;
    const int32_t at[3] = { s.x, s.y, s.z };
    bool uneven = false, sloping = false;
    size_t stride = 1;

    if (whole && value > rounding) {
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const double before = mask_value(mask, type, at[axis] > 0 ? s.i - stride : s.i);
            const double after = mask_value(mask, type, at[axis] + 1 < mask->n[axis] ? s.i + stride : s.i);

            uneven |= (before != value) | (after != value);
            sloping |= min_d(before, after) < value && value < max_d(before, after);
            stride *= mask->n[axis];
        }
    }

    const struct tally tally = { { whole ? 0.0 : 1.0, uneven ? 1.0 : 0.0, sloping ? 1.0 : 0.0 },
                                 value,
                                 value };

    return tally;
}

VOXEL_FN void survey_mask_finish(const struct survey_mask_args *a, struct tally total)
{
    const double rounding = mask_rounding(&a->mask, a->mask.type);
    const bool is_gradual = total.high >= MASK_FEWEST_STEPS && total.sum[2] > MASK_SOFT_SLOPES * total.sum[1];

    a->mask.level->to_weight = total.sum[0] > 0 || is_gradual ? 1 / total.high : INFINITY;
    if (total.high <= rounding && a->empty_means_all)
        a->mask.level->to_weight = 0;
    if (total.low < -MASK_RINGING * (1 + FLT_EPSILON) * total.high - rounding)
        a->report->negative_masks++;
    else if (total.high <= rounding)
        a->report->empty_masks++;
}

/* The share of a volume's independent values that a mask leaves: (sum w^2)^2 / (N sum w^4). */
struct mask_share_args {
    struct samples mask;
    double *share;
};

VOXEL_FN struct tally mask_share_at(const struct mask_share_args *a, int variant, struct site s)
{
    const double weight = mask_at(&a->mask, s.i), square = weight * weight;
    const struct tally tally = { { 1, square, square * square }, INFINITY, -INFINITY };

    return tally;
}

VOXEL_FN void mask_share_finish(const struct mask_share_args *a, struct tally total)
{
    *a->share = total.sum[1] * total.sum[1] / max_d(total.sum[0] * total.sum[2], DBL_MIN);
}

/* The product of a volume and a mask. */
enum weigh_source { WEIGH_SAMPLES, WEIGH_WORKING, WEIGH_SOURCES };

struct weigh_args {
    struct samples samples, mask;
    const float *working; /* values at the samples' level */
    double *product;
};

VOXEL_FN struct marks weigh_at(const struct weigh_args *a, int source, struct site s)
{
    const struct samples *samples = &a->samples;
    const struct level *level = samples->level;
    const double stored = source == WEIGH_WORKING
                              ? a->working[s.i] / level->to_working + level->stored_mean
                              : finite_or(sample_at(samples, samples->type, s.i), level->fill);
    const double product = (stored * samples->slope + samples->intercept) * mask_at(&a->mask, s.i);

    a->product[s.i] = product;
    return marks_of(false, !(fabs(product) <= DBL_MAX));
}
