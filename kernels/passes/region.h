/* Passes over the region of a volume in which whitening and matching take their measures. */
#pragma once

#include "kernels/passes/mask.h"

/* A box of `size` voxels, which is the extent of a sweep, in a volume of `n`. */
struct region_of_interest {
    int32_t n[3], origin[3], size[3];
    const uint8_t *gaps;  /* may be nullptr */
    const float *weights; /* likewise; they are 0 in the gaps */
};

VOXEL_FN size_t region_index(const struct region_of_interest *region, struct site s)
{
    const int32_t *origin = region->origin;

    return ((size_t)(s.z + origin[2]) * region->n[1] + s.y + origin[1]) * region->n[0] + origin[0] + s.x;
}

struct region_weights_args {
    struct samples mask;
    const uint8_t *gaps;
    float *weights;
};

VOXEL_FN struct marks region_weights_at(const struct region_weights_args *a, int variant, struct site s)
{
    a->weights[s.i] = a->gaps && a->gaps[s.i] ? 0.0f : mask_at(&a->mask, s.i);
    return no_marks();
}

/* Blurs by a triangle of 7 voxels. The variant is the axis. */
struct soften_args {
    int32_t n[3];
    const float *from;
    float *to;
};

VOXEL_FN struct marks soften_at(const struct soften_args *a, int axis, struct site s)
{
    const int32_t at = axis == 0 ? s.x : axis == 1 ? s.y : s.z, last = a->n[axis] - 1;
    const size_t stride = axis == 0 ? 1 : (size_t)a->n[0] * (axis == 1 ? 1 : a->n[1]);
    const float *line = a->from + (s.i - at * stride);
    float sum = 0;

    UNROLL
    for (int32_t step = -3; step <= 3; step++) {
        const int32_t place = at + step < 0 ? 0 : at + step > last ? last : at + step;

        sum = mul_add(line[place * stride], (float)(4 - (step < 0 ? -step : step)) / 16, sum);
    }
    a->to[s.i] = sum;
    return no_marks();
}

/* Of a region's values. `restoration` takes their differences from the mean to the goal. */
struct moments {
    double mean, deviation;
    struct restoration restoration;
};

/* A mean and a deviation in a volume's units: those of `like`, which are in the working values of `level`.
 * Without `like`, 0 and the deviation of the whole of that volume to the `power`. */
struct goal {
    const struct level *level;
    const struct moments *like;
    double power;
};

enum weighing { WEIGHING_EQUAL, WEIGHING_BY_GAPS, WEIGHING_BY_WEIGHTS, WEIGHING_KINDS };

/* The variant is the weighing. */
struct moments_args {
    struct region_of_interest region;
    const float *values;
    struct goal goal; /* without a level, there is no restoration */
    struct moments *moments;
};

VOXEL_FN struct tally moments_at(const struct moments_args *a, int weighing, struct site s)
{
    const size_t i = region_index(&a->region, s);
    const double value = a->values[i];
    const double weight = weighing == WEIGHING_BY_WEIGHTS ? a->region.weights[i]
                          : weighing == WEIGHING_BY_GAPS  ? (float)(a->region.gaps[i] == 0)
                                                          : 1.0f;
    const struct tally tally = { { weight, weight * value, weight * value * value }, INFINITY, -INFINITY };

    return tally;
}

VOXEL_FN struct restoration restoration_to(const struct goal *goal, double deviation)
{
    const struct level *level = goal->level;
    const double wanted = goal->like ? goal->like->deviation : level->deviation;
    const double mean = goal->like ? level->mean + ldexp(goal->like->mean, level->exponent) : 0;
    /* A constant has edges under the zero boundary, and they are then given the size of a working 1. */
    const double log2_factor =
        goal->power * ((wanted > 0 ? log2(wanted) : 0) + level->exponent) - log2(deviation);

    if (deviation == 0 || (goal->like && wanted == 0))
        return restoration_of(0, 0, mean);
    return restoration_of((int32_t)floor(log2_factor), (float)exp2(log2_factor - floor(log2_factor)), mean);
}

VOXEL_FN void moments_finish(const struct moments_args *a, struct tally total)
{
    const double per_weight = total.sum[0] > 0 ? 1 / total.sum[0] : 0;
    const double mean = total.sum[1] * per_weight, square = total.sum[2] * per_weight;
    const double variance = square - mean * mean;

    a->moments->mean = mean;
    a->moments->deviation = variance > 1e-12 * square ? sqrt(variance) : 0; /* less is rounding */
    if (a->goal.level)
        a->moments->restoration = restoration_to(&a->goal, a->moments->deviation);
}

/* A region as a volume of its own. Variant 1 is for one with weights: it fades to its mean inside their
 * edge, which would otherwise add a spectrum of its own. */
struct excerpt_args {
    struct region_of_interest region;
    const float *values, *soft_weights;
    const struct moments *moments;
    float *excerpt;
};

VOXEL_FN struct marks excerpt_at(const struct excerpt_args *a, int fades, struct site s)
{
    const size_t i = region_index(&a->region, s);
    float value = a->values[i];

    if (fades) {
        const float soft2 = a->soft_weights[i] * a->soft_weights[i];

        value = (value - (float)a->moments->mean) * a->region.weights[i] * soft2 * soft2;
    }
    a->excerpt[s.i] = value;
    return no_marks();
}

/* In place, to the goal of their moments. */
struct rescale_args {
    const struct moments *moments;
    float *values;
};

VOXEL_FN struct marks rescale_at(const struct rescale_args *a, int variant, struct site s)
{
    const float value = restored(&a->moments->restoration, a->values[s.i] - (float)a->moments->mean, true);

    a->values[s.i] = value;
    return marks_of(false, !is_finite_f(value));
}
