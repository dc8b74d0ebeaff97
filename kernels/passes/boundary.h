/* Passes for the boundaries other than the periodic one. */
#pragma once

#include "kernels/lattice.h"
#include "kernels/level.h"

/* Working values with a margin, mirrored or of zeros. */
struct pad_args {
    struct samples samples;
    int32_t margin[3];
    bool mirrored;
    float *working;
};

/* Reflects about the faces, repeating the edge voxel, as often as it takes to land inside. */
VOXEL_FN int32_t reflected(int32_t index, int32_t n)
{
    while (index < 0 || index >= n)
        index = index < 0 ? -1 - index : 2 * n - 1 - index;
    return index;
}

VOXEL_FN float working_at(const struct samples *samples, int32_t x, int32_t y, int32_t z)
{
    size_t i = ((size_t)z * samples->n[1] + y) * samples->n[0] + x;

    return working_value(samples->level, sample_at(samples, samples->type, i));
}

VOXEL_FN struct marks pad_at(const struct pad_args *a, int variant, struct site s)
{
    const struct samples *samples = &a->samples;
    int32_t x = s.x - a->margin[0], y = s.y - a->margin[1], z = s.z - a->margin[2];
    int32_t inner_x = reflected(x, samples->n[0]), inner_y = reflected(y, samples->n[1]),
            inner_z = reflected(z, samples->n[2]);
    bool inside = x == inner_x && y == inner_y && z == inner_z;

    a->working[s.i] = inside || a->mirrored ? working_at(samples, inner_x, inner_y, inner_z)
                                            : working_value(samples->level, samples->level->zero);
    return no_marks();
}

/* Moisan's periodic component, in three steps. First the jump across a pair of faces, (last - first) / d^2.
 * The sweep has length 1 along the axis. */
struct face_jump_args {
    struct samples samples;
    int32_t last[3]; /* from a voxel of the first face to the one opposite */
    float weight;    /* 1 / d^2 */
    float *jump;
};

VOXEL_FN struct marks face_jump_at(const struct face_jump_args *a, int variant, struct site s)
{
    float last = working_at(&a->samples, s.x + a->last[0], s.y + a->last[1], s.z + a->last[2]);

    a->jump[s.i] = (last - working_at(&a->samples, s.x, s.y, s.z)) * a->weight;
    return no_marks();
}

/* Then 1 - exp(2 pi i f) along each axis: the spectrum of +1 on the first face and -1 on the last.
 * The sweep is the longest axis by 3. */
struct turns_args {
    int32_t n[3];
    cfloat *turns[3];
};

VOXEL_FN struct marks turns_at(const struct turns_args *a, int variant, struct site s)
{
    if (s.x < a->n[s.y]) {
        double half_angle = PI * s.x / a->n[s.y], sine = sin(half_angle);

        a->turns[s.y][s.x] = complex_of((float)(2 * sine * sine), (float)(-2 * sine * cos(half_angle)));
    }
    return no_marks();
}

/* Last, the smooth component S = -sum(jump_j turn_j) / sum((2 - 2 cos(2 pi f_j)) / d_j^2). */
enum smooth_variant { SMOOTH_TAKEN_OUT, SMOOTH_ALONE, SMOOTH_VARIANTS };

struct smooth_args {
    struct lattice lattice;
    cfloat *spectrum;
    const cfloat *like; /* not read: SMOOTH_ALONE has its lattice */
    struct lattice faces[3];
    const cfloat *jumps[3]; /* the spectra of the faces' jumps */
    const cfloat *turns[3];
    float weight[3];
};

VOXEL_FN struct marks smooth_at(const struct smooth_args *a, int variant, struct site s)
{
    const int32_t index[3] = { s.x, s.y, s.z };
    cfloat *bin = &a->spectrum[bin_index(&a->lattice, s.x, s.y, s.z)];
    cfloat border = { 0, 0 };
    float laplacian = 0;

    UNROLL
    for (int face = 0; face < 3; face++) {
        size_t at =
            (face == 0 ? 0 : s.x) + bin_index(&a->faces[face], 0, face == 1 ? 0 : s.y, face == 2 ? 0 : s.z);
        cfloat turn = load_complex(&a->turns[face][index[face]]);

        border = plus(border, times(load_complex(&a->jumps[face][at]), turn));
        laplacian += 2 * turn.re * a->weight[face];
    }
    border = scaled(border, -patch_inf(1.0f / laplacian));
    store_complex(bin, variant == SMOOTH_ALONE ? border : minus(load_complex(bin), border));
    return no_marks();
}
