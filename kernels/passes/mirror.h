/* The passes that make a cosine transform of a library's FFT (kernels/cosines.h). */
#pragma once

#include "kernels/passes/output.h"

/* t_m along each axis, up to m = n / 2. The sweep is the longest axis by 3. */
struct quarter_turns_args {
    int32_t n[3];
    cfloat *turns[3];
};

VOXEL_FN struct marks quarter_turns_at(const struct quarter_turns_args *a, int variant, struct site s)
{
    if (2 * s.x <= a->n[s.y]) {
        double angle = PI / 2 * s.x / a->n[s.y];

        a->turns[s.y][s.x] = complex_of((float)cos(angle), (float)-sin(angle));
    }
    return no_marks();
}

/* The sweeps below cover y and z up to n / 2. A site has the bins [z or -z][y or -y], of which some may be
 * the same. */
static inline struct extent quadrant_extent(const struct lattice *lattice)
{
    struct extent extent = { lattice->half, lattice->n[1] / 2 + 1, lattice->n[2] / 2 + 1 };

    return extent;
}

VOXEL_FN size_t quadrant_bin(const struct lattice *lattice, struct site s, int down_z, int down_y)
{
    return s.x + bin_index(lattice, 0, down_y ? opposite_index(s.y, lattice->n[1]) : s.y,
                           down_z ? opposite_index(s.z, lattice->n[2]) : s.z);
}

/* `up` goes last, for where the two are one bin. */
VOXEL_FN void store_quadrant(cfloat *bins, const struct lattice *lattice, struct site s, int down_z,
                             struct opposites along_y)
{
    store_complex(&bins[quadrant_bin(lattice, s, down_z, 1)], along_y.down);
    store_complex(&bins[quadrant_bin(lattice, s, down_z, 0)], along_y.up);
}

/* From the FFT of folded samples to their cosines, in place. */
struct to_cosines_args {
    struct lattice lattice;
    cfloat *spectrum;
};

VOXEL_FN struct opposites cosines_along_z(const struct to_cosines_args *a, struct site s, int down_y)
{
    const struct lattice *lattice = &a->lattice;
    const cfloat along_x = load_complex(&lattice->turns[0][s.x]);

    return cosines_of_bins(times(load_complex(&a->spectrum[quadrant_bin(lattice, s, 0, down_y)]), along_x),
                           times(load_complex(&a->spectrum[quadrant_bin(lattice, s, 1, down_y)]), along_x),
                           load_complex(&lattice->turns[2][s.z]));
}

VOXEL_FN struct marks to_cosines_at(const struct to_cosines_args *a, int variant, struct site s)
{
    const struct opposites up = cosines_along_z(a, s, 0), down = cosines_along_z(a, s, 1);
    const cfloat turn = load_complex(&a->lattice.turns[1][s.y]);

    store_quadrant(a->spectrum, &a->lattice, s, 1, cosines_of_bins(up.down, down.down, turn));
    store_quadrant(a->spectrum, &a->lattice, s, 0, cosines_of_bins(up.up, down.up, turn));
    return no_marks();
}

/* Cosines times a multiplier, which is taken at the signs of y and z that `flips` gives: with skewed voxels
 * it is neither even nor odd along an axis, and its parts that are come from sums over those signs. The sweep
 * is over all bins, and the variant is the kind of gain. */
struct multiply_cosines_args {
    struct multiply_args of;
    int32_t flips[2];     /* 1 or -1 */
    const cfloat *addend; /* counts if `adds` is 1 */
    float adds;
};

VOXEL_FN struct marks multiply_cosines_at(const struct multiply_cosines_args *a, int kind, struct site s)
{
    const struct lattice *lattice = &a->of.lattice;
    const size_t bin = bin_index(lattice, s.x, s.y, s.z);
    const int32_t y = s.y * a->flips[0], z = s.z * a->flips[1];
    const float scale = a->of.monomial.coefficient.re;
    bool patched, never;
    const float first = multiplier_at(&a->of, kind, cosine_at(lattice, s.x, y, z), &patched);
    const float second = multiplier_at(&a->of, kind, cosine_at(lattice, lattice->n[0] - s.x, y, z), &never);
    const cfloat product =
        each_scaled(load_complex(&a->of.spectrum[bin]), first * scale, s.x > 0 ? second * scale : 0.0f);

    store_complex(&a->of.product[bin], plus_scaled(product, load_complex(&a->addend[bin]), a->adds));
    return marks_of(patched & a->of.counts_patches, false);
}

/* In place, to the bins whose inverse FFT is the sum of these cosines in folded order. */
struct from_cosines_args {
    struct lattice lattice;
    cfloat *spectrum;
    int32_t sines[3]; /* flags: along that axis it is a sum of sines */
};

VOXEL_FN cfloat bin_along_x(const struct from_cosines_args *a, struct site s, int down_z, int down_y)
{
    const bool exists = (!down_y | (s.y > 0)) & (!down_z | (s.z > 0));
    const cfloat both = load_complex(&a->spectrum[quadrant_bin(&a->lattice, s, down_z, down_y)]);

    return bin_of_row_cosines(scaled(both, (float)exists), load_complex(&a->lattice.turns[0][s.x]),
                              a->sines[0]);
}

VOXEL_FN struct opposites bins_along_z(const struct from_cosines_args *a, struct site s, int down_y)
{
    return bins_of_cosines(bin_along_x(a, s, 0, down_y), bin_along_x(a, s, 1, down_y),
                           load_complex(&a->lattice.turns[2][s.z]), a->sines[2]);
}

VOXEL_FN struct marks from_cosines_at(const struct from_cosines_args *a, int variant, struct site s)
{
    const struct opposites up = bins_along_z(a, s, 0), down = bins_along_z(a, s, 1);
    const cfloat turn = load_complex(&a->lattice.turns[1][s.y]);

    store_quadrant(a->spectrum, &a->lattice, s, 1, bins_of_cosines(up.down, down.down, turn, a->sines[1]));
    store_quadrant(a->spectrum, &a->lattice, s, 0, bins_of_cosines(up.up, down.up, turn, a->sines[1]));
    return no_marks();
}
