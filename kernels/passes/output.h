/* Passes on the way from a spectrum to a result. */
#pragma once

#include "kernels/level.h"
#include "kernels/multiplier.h"

/* The spectrum of one component. The variant is the kind of gain. */
struct multiply_args {
    struct lattice lattice;
    struct gain gain;
    struct monomial monomial;
    bool counts_patches;
    const cfloat *spectrum;
    cfloat *product;
};

VOXEL_FN struct marks multiply_at(const struct multiply_args *a, int kind, struct site s)
{
    size_t bin = bin_index(&a->lattice, s.x, s.y, s.z);
    struct wavevector w = wavevector_at(&a->lattice, s.x, s.y, s.z);
    bool patched;
    float factor =
        gain_at(&a->gain, kind, w.radius) * per_radius_to(a->monomial.order, w.radius.r2, &patched);

    UNROLL
    for (int axis = 0; axis < 3; axis++)
        factor *= axis_factor(&a->monomial, &w, axis);
    store_complex(&a->product[bin],
                  times(scaled(load_complex(&a->spectrum[bin]), factor), a->monomial.coefficient));
    return marks_of(patched & a->counts_patches, false);
}

/* Crops a transformed volume; variant 1 also restores its units. With no margin it may work in place. */
struct deliver_args {
    const float *working;
    size_t start, row_stride, slice_stride;
    const struct restoration *restoration;
    bool keeps_mean;
    float *result;
};

VOXEL_FN struct marks deliver_at(const struct deliver_args *a, int restores, struct site s)
{
    float working = a->working[a->start + s.z * a->slice_stride + s.y * a->row_stride + s.x];
    float value = restores ? restored(a->restoration, working, a->keeps_mean) : working;

    a->result[s.i] = value;
    return marks_of(false, !is_finite_f(value));
}

struct narrow_args {
    const float *values;
    uint16_t *halves;
};

VOXEL_FN struct marks narrow_at(const struct narrow_args *a, int variant, struct site s)
{
    float value = a->values[s.i];

    a->halves[s.i] = half_of_float(value);
    return marks_of(false, !fits_half(value));
}
