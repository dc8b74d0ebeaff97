/* NaN and Inf voxels are gaps in the data. They are filled from a pyramid of means, so that the data goes on
 * smoothly into them and leaves no rim, and are blanked again in the result. */
#pragma once

#include "kernels/level.h"

/* A layer of the pyramid. Each is half as long as the one below, rounded up. */
struct layer {
    int32_t n[3];
    float *values; /* working values, and NaN in a gap */
};

VOXEL_FN size_t layer_index(const struct layer *layer, int32_t x, int32_t y, int32_t z)
{
    return ((size_t)z * layer->n[1] + y) * layer->n[0] + x;
}

VOXEL_FN int32_t clamped(int32_t index, int32_t n)
{
    return index < 0 ? 0 : index < n ? index : n - 1;
}

/* The lowest layer. The variant is the samples' type. */
struct find_gaps_args {
    struct samples samples;
    float *values;
    uint8_t *gaps;
};

VOXEL_FN struct marks find_gaps_at(const struct find_gaps_args *a, int type, struct site s)
{
    const double stored = sample_at(&a->samples, SAMPLE_F16 + type, s.i);
    const bool is_gap = !(fabs(stored) <= DBL_MAX);

    a->values[s.i] = is_gap ? NAN : working_value(a->samples.level, stored);
    a->gaps[s.i] = is_gap;
    return no_marks();
}

constexpr int FLOAT_TYPE_COUNT = SAMPLE_TYPE_COUNT - SAMPLE_F16;

/* Each site of the coarse layer is the mean of the data among the eight below it. */
struct coarsen_args {
    struct layer fine, coarse;
};

VOXEL_FN struct marks coarsen_at(const struct coarsen_args *a, int variant, struct site s)
{
    const int32_t *n = a->fine.n;
    float sum = 0, count = 0;

    UNROLL
    for (int corner = 0; corner < 8; corner++) {
        const float value = a->fine.values[layer_index(&a->fine, clamped(2 * s.x + (corner & 1), n[0]),
                                                       clamped(2 * s.y + (corner >> 1 & 1), n[1]),
                                                       clamped(2 * s.z + (corner >> 2), n[2]))];

        sum += is_finite_f(value) ? value : 0.0f;
        count += is_finite_f(value) ? 1.0f : 0.0f;
    }
    a->coarse.values[s.i] = count > 0 ? sum / count : NAN;
    return no_marks();
}

/* Fills the fine layer's gaps from the coarse one, trilinearly, into another volume. Only at the top of a
 * volume with no data has the coarse one a gap itself. */
struct refine_args {
    struct layer fine, coarse;
    float *filled;
};

VOXEL_FN struct marks refine_at(const struct refine_args *a, int variant, struct site s)
{
    const int32_t *n = a->coarse.n;
    const float own = a->fine.values[s.i];
    float sum = 0;

    UNROLL
    for (int corner = 0; corner < 8; corner++) {
        const int far_x = corner & 1, far_y = corner >> 1 & 1, far_z = corner >> 2;
        const size_t at = layer_index(&a->coarse, clamped((s.x >> 1) + far_x * (2 * (s.x & 1) - 1), n[0]),
                                      clamped((s.y >> 1) + far_y * (2 * (s.y & 1) - 1), n[1]),
                                      clamped((s.z >> 1) + far_z * (2 * (s.z & 1) - 1), n[2]));

        sum += a->coarse.values[at] * (float)((3 - 2 * far_x) * (3 - 2 * far_y) * (3 - 2 * far_z));
    }
    a->filled[s.i] = is_finite_f(own) ? own : is_finite_f(sum) ? sum / 64 : 0.0f;
    return no_marks();
}

/* A step towards Laplace's equation in the gaps, which takes out the blocks that the pyramid leaves. */
struct relax_args {
    struct layer data; /* tells the gaps */
    const float *from;
    float *to;
};

VOXEL_FN struct marks relax_at(const struct relax_args *a, int variant, struct site s)
{
    const struct layer *layer = &a->data;
    const int32_t *n = layer->n;
    const float own = a->from[s.i];
    float sum = own;

    UNROLL
    for (int side = -1; side <= 1; side += 2)
        sum += a->from[layer_index(layer, clamped(s.x + side, n[0]), s.y, s.z)] +
               a->from[layer_index(layer, s.x, clamped(s.y + side, n[1]), s.z)] +
               a->from[layer_index(layer, s.x, s.y, clamped(s.z + side, n[2]))];
    a->to[s.i] = is_finite_f(layer->values[s.i]) ? own : sum / 7;
    return no_marks();
}

/* The samples with their gaps filled: float64 if they were, else float32. The variant is as for find_gaps. */
struct fill_gaps_args {
    struct samples samples;
    const float *filled;
    void *whole;
};

VOXEL_FN struct marks fill_gaps_at(const struct fill_gaps_args *a, int type, struct site s)
{
    const struct level *level = a->samples.level;
    const double value = finite_or(sample_at(&a->samples, SAMPLE_F16 + type, s.i),
                                   level->stored_mean + a->filled[s.i] / level->to_working);

    if (SAMPLE_F16 + type == SAMPLE_F64)
        ((double *)a->whole)[s.i] = value;
    else
        ((float *)a->whole)[s.i] = (float)value;
    return no_marks();
}

struct blank_args {
    const uint8_t *gaps;
    float *result;
};

VOXEL_FN struct marks blank_at(const struct blank_args *a, int variant, struct site s)
{
    const float value = a->result[s.i];

    a->result[s.i] = a->gaps[s.i] ? NAN : value;
    return no_marks();
}
