/* The bins of a half spectrum and their wavevectors.
 * Lengths are in units of D, the mean voxel size, so that float32 serves metres and angstroms alike. */
#pragma once

#include "kernels/voxel.h"

struct lattice {
    int32_t n[3];
    int32_t half;  /* bins along x: n[0] / 2 + 1 */
    int32_t pitch; /* from one row of bins to the next */
    bool skewed;
    float per_n[3];   /* 1 / n */
    float mix[3][3];  /* k = mix f. Lower triangular, and diagonal at right angles. */
    bool cosines;     /* it holds a cosine transform, as kernels/cosines.h lays that out, */
    cfloat *turns[3]; /* and these are the t_m of each axis */
};

struct radius {
    float r2; /* |k|^2 */
    float f2; /* |f|^2, in cycles per voxel */
};

/* The sign of f = -1/2 is undecided, so results in space average over it: such a frequency counts as 0 in k,
 * and in full in q, which stands for k squared. */
struct wavevector {
    float k[3], q[3];
    struct radius radius;
};

VOXEL_FN size_t bin_index(const struct lattice *lattice, int32_t x, int32_t y, int32_t z)
{
    return ((size_t)z * lattice->n[1] + y) * lattice->pitch + x;
}

/* The m of f = m / n for an index in the FFT's order. */
VOXEL_FN int32_t signed_index(int32_t index, int32_t n)
{
    return 2 * index < n ? index : index - n;
}

/* The index of -m. */
VOXEL_FN int32_t opposite_index(int32_t index, int32_t n)
{
    return index == 0 ? 0 : n - index;
}

/* 2 where a sweep from 0 to n / 2 must let this index stand for its opposite too, else 1. */
VOXEL_FN int32_t multiplicity(int32_t index, int32_t n)
{
    return index == opposite_index(index, n) ? 1 : 2;
}

VOXEL_FN void add_frequency(struct wavevector *w, const struct lattice *lattice, int axis, float f,
                            bool nyquist)
{
    UNROLL
    for (int j = axis; j < 3; j++) {
        float part = lattice->mix[j][axis] * f;

        w->k[j] += nyquist ? 0.0f : part;
        w->q[j] += nyquist ? part * part : 0.0f;
    }
    w->q[axis] += w->k[axis] * w->k[axis];
    w->radius.r2 += w->q[axis];
    w->radius.f2 += f * f;
}

VOXEL_FN void add_bin(struct wavevector *w, const struct lattice *lattice, int axis, int32_t index)
{
    add_frequency(w, lattice, axis, (float)signed_index(index, lattice->n[axis]) * lattice->per_n[axis],
                  2 * index == lattice->n[axis]);
}

VOXEL_FN struct wavevector wavevector_at(const struct lattice *lattice, int32_t x, int32_t y, int32_t z)
{
    struct wavevector w = { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0 } };

    add_bin(&w, lattice, 0, x);
    add_bin(&w, lattice, 1, y);
    add_bin(&w, lattice, 2, z);
    assume(w.radius.r2 >= 0);
    return w;
}

/* At right angles, that of a bin on one axis. */
VOXEL_FN struct wavevector wavevector_along(const struct lattice *lattice, int axis, int32_t index)
{
    struct wavevector w = { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0 } };

    add_bin(&w, lattice, axis, index);
    return w;
}
