/* Passes on the way from a spectrum to a result. */
#pragma once

#include "kernels/cosines.h"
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

/* But for the monomial's coefficient. */
VOXEL_FN float multiplier_at(const struct multiply_args *a, int kind, struct wavevector w, bool *patched)
{
    float factor = gain_at(&a->gain, kind, w.radius) * per_radius_to(a->monomial.order, w.radius.r2, patched);

    UNROLL
    for (int axis = 0; axis < 3; axis++)
        factor *= axis_factor(&a->monomial, &w, axis);
    return factor;
}

VOXEL_FN struct marks multiply_at(const struct multiply_args *a, int kind, struct site s)
{
    size_t bin = bin_index(&a->lattice, s.x, s.y, s.z);
    bool patched;
    float factor = multiplier_at(a, kind, wavevector_at(&a->lattice, s.x, s.y, s.z), &patched);

    store_complex(&a->product[bin],
                  times(scaled(load_complex(&a->spectrum[bin]), factor), a->monomial.coefficient));
    return marks_of(patched & a->counts_patches, false);
}

/* Takes a transformed volume to its place. The variant is a set of these flags. One that is not cropped or
 * folded may stay where it is. */
constexpr int DELIVER_RESTORED = 1; /* in its units */
constexpr int DELIVER_UNFOLDED = 2; /* from folded order (kernels/cosines.h) */
constexpr int DELIVER_ADDED = 4;    /* to what is there */
constexpr int DELIVER_VARIANTS = 8;

struct deliver_args {
    const float *working;
    int32_t n[3], margin[3]; /* of `working` */
    int32_t sines[3];
    const struct restoration *restoration;
    bool keeps_mean;
    float *result;
};

VOXEL_FN struct marks deliver_at(const struct deliver_args *a, int flags, struct site s)
{
    const int32_t index[3] = { s.x, s.y, s.z };
    int32_t from[3];
    float sign = 1;

    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        from[axis] =
            flags & DELIVER_UNFOLDED ? folded_index(index[axis], a->n[axis]) : index[axis] + a->margin[axis];
        sign *= flags & DELIVER_UNFOLDED ? sine_sign(a->sines[axis], index[axis]) : 1.0f;
    }

    const float *row = a->working + ((size_t)from[2] * a->n[1] + from[1]) * a->n[0];
    float value = sign * row[from[0]];

    value = flags & DELIVER_RESTORED ? restored(a->restoration, value, a->keeps_mean) : value;
    value = flags & DELIVER_ADDED ? value + a->result[s.i] : value;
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
