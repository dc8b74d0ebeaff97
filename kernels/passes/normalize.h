/* The whole spectrum in shifted order, divided by a direction, a frequency or its own amplitude. */
#pragma once

#include "kernels/lattice.h"
#include "kernels/level.h"
#include "kernels/passes/grid.h"

/* 1e-6 of the largest |F| off DC. */
struct peak_args {
    struct lattice lattice;
    const cfloat *spectrum;
    float *floor;
};

VOXEL_FN struct tally peak_at(const struct peak_args *a, int variant, struct site s)
{
    float power = norm2(load_complex(&a->spectrum[bin_index(&a->lattice, s.x, s.y, s.z)]));
    struct tally tally = empty_tally();

    tally.high = (s.x | s.y | s.z) == 0 ? 0.0f : power;
    return tally;
}

VOXEL_FN void peak_finish(const struct peak_args *a, struct tally total)
{
    *a->floor = (float)(1e-6 * sqrt(total.high));
}

enum normalize_by : int { BY_DIRECTION, BY_MAGNITUDE, BY_AMPLITUDE, BY_NONE };

struct normalize_args {
    struct lattice lattice;
    struct shifted_grid grid;
    const cfloat *spectrum;
    const struct level *level;
    const float *floor; /* BY_AMPLITUDE */
    enum normalize_by by;
    int axis; /* BY_DIRECTION */
    cfloat *result;
};

/* Bins with a negative m_x are not stored: F(-m) is the conjugate of F(m). */
VOXEL_FN cfloat shifted_bin(const struct lattice *lattice, const cfloat *spectrum, struct site s)
{
    int32_t sign = s.x < lattice->n[0] / 2 ? -1 : 1;
    int32_t x = sign * (s.x - lattice->n[0] / 2), y = sign * (s.y - lattice->n[1] / 2),
            z = sign * (s.z - lattice->n[2] / 2);
    cfloat f = spectrum[bin_index(lattice, x, y < 0 ? y + lattice->n[1] : y, z < 0 ? z + lattice->n[2] : z)];

    return complex_of(f.re, (float)sign * f.im);
}

VOXEL_FN struct marks normalize_at(const struct normalize_args *a, int variant, struct site s)
{
    const int32_t *n = a->lattice.n;
    const struct restoration *restoration = &a->level->restoration;
    struct direction d = direction_at(&a->grid, s);
    cfloat f = shifted_bin(&a->lattice, a->spectrum, s);

    if (a->by == BY_AMPLITUDE) {
        f = scaled(f, d.r > 0 ? patch_inf(1.0f / max_f(sqrtf(norm2(f)), *a->floor)) : 0.0f);
    } else if (a->by == BY_NONE && d.r == 0) {
        f = complex_of((float)(a->level->mean * n[0] * n[1] * n[2]), 0);
    } else {
        f = scaled(f, a->by == BY_DIRECTION   ? along_axis(d.ratio, a->axis)
                      : a->by == BY_MAGNITUDE ? d.per_r / a->grid.per_unit
                                              : 1.0f);
        f = complex_of(restored(restoration, f.re, false), restored(restoration, f.im, false));
    }
    a->result[s.i] = f;
    return marks_of(d.patched, !is_finite_f(f.re) || !is_finite_f(f.im));
}
