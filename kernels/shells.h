/* Sums over the shells of a spectrum: what one site adds. Each engine has the loop that collects them, in an
 * order that does not depend on timing. */
#pragma once

#include "kernels/lattice.h"

/* A shell's sums, over the full spectrum. A single spectrum has only the first SHELL_FIELDS_SINGLE. */
enum shell_field {
    SHELL_COUNT,
    SHELL_RADIUS, /* in shell widths */
    SHELL_POWER,
    SHELL_FIELDS_SINGLE,
    SHELL_OTHER_POWER = SHELL_FIELDS_SINGLE,
    SHELL_CROSS,
    SHELL_FIELDS_PAIR
};

/* The fused transform's last sweep does part of the work: it folds, or in a small volume makes partials. */
enum shell_source { SHELLS_OF_BINS, SHELLS_OF_FOLDED, SHELLS_OF_PARTIALS };

struct shells_args {
    struct lattice lattice; /* from shell_lattice() */
    int32_t stored_n[3];    /* the size of a cosine transform */
    struct extent extent;
    double metric[3][3];            /* (r / shell width)^2 = m' metric m, for the signed indices m */
    const cfloat *spectrum, *other; /* `other` may be nullptr */
    enum shell_source source;
    float *folded; /* [product][z up to n / 2][y][x], with z and -z added */
    int32_t shells;
    double *sums;     /* [shell][field] */
    double *partials; /* `groups` times the size of `sums` */
    int32_t groups;
};

/* Cosines are swept as the bins from 1 - n to n - 1 that they stand for, and each counts once in all. */
static inline struct lattice shell_lattice(struct lattice lattice)
{
    if (lattice.cosines) {
        lattice.half = lattice.n[0];
        for (int axis = 0; axis < 3; axis++)
            lattice.n[axis] = 2 * lattice.n[axis] - 1;
    }
    return lattice;
}

static inline int shell_fields(const struct shells_args *args)
{
    return args->other ? SHELL_FIELDS_PAIR : SHELL_FIELDS_SINGLE;
}

static inline size_t shell_sum_bytes(const struct shells_args *args)
{
    return sizeof(double) * args->shells * shell_fields(args);
}

/* The fields from SHELL_POWER on are sums of products of bins. */
constexpr int SHELL_PRODUCTS = SHELL_FIELDS_PAIR - SHELL_POWER;

VOXEL_FN size_t folded_product_size(const struct lattice *lattice)
{
    return bin_index(lattice, 0, 0, lattice->n[2] / 2 + 1);
}

struct shell_share {
    int32_t shell;
    double sum[SHELL_FIELDS_PAIR];
};

/* At right angles the radius is even in y and in z, so a sweep covers one quadrant and each site stands for
 * up to four rows. */
static inline struct extent radial_extent(const struct lattice *lattice)
{
    struct extent extent = { lattice->half, lattice->skewed ? lattice->n[1] : lattice->n[1] / 2 + 1,
                             lattice->skewed ? lattice->n[2] : lattice->n[2] / 2 + 1 };

    return extent;
}

/* Whether, in such a sweep, this index along y or z stands for its opposite too. */
VOXEL_FN bool stands_for_opposite(const struct lattice *lattice, int axis, int32_t index)
{
    return !lattice->skewed & (multiplicity(index, lattice->n[axis]) == 2);
}

/* How many bins of the full spectrum a site of such a sweep stands for. */
VOXEL_FN int32_t radial_weight(const struct lattice *lattice, struct site s)
{
    return multiplicity(s.x, lattice->n[0]) * (1 + stands_for_opposite(lattice, 1, s.y)) *
           (1 + stands_for_opposite(lattice, 2, s.z));
}

/* What the sites of a row have in common: the parts of r^2 without x and linear in x, and their weight. */
struct shell_row {
    double r2, skew, weight;
};

VOXEL_FN struct shell_row shell_row_at(const struct shells_args *a, int32_t index_y, int32_t index_z)
{
    const struct lattice *lattice = &a->lattice;
    const double y = signed_index(index_y, lattice->n[1]), z = signed_index(index_z, lattice->n[2]);
    const struct site on_axis = { 0, index_y, index_z, 0 };
    struct shell_row row = { a->metric[1][1] * y * y + a->metric[2][2] * z * z, 0,
                             (double)radial_weight(lattice, on_axis) };

    if (lattice->cosines)
        row.weight *= (index_y == 0 ? 1 : 0.5) * (index_z == 0 ? 1 : 0.5);
    if (lattice->skewed) {
        const double decided_y = 2 * index_y == lattice->n[1] ? 0 : y,
                     decided_z = 2 * index_z == lattice->n[2] ? 0 : z;

        row.r2 += 2 * a->metric[2][1] * decided_y * decided_z;
        row.skew = 2 * (a->metric[1][0] * decided_y + a->metric[2][0] * decided_z);
    }
    return row;
}

struct shell_products {
    double of[SHELL_PRODUCTS];
};

/* Of a single spectrum, scaled so that white noise has the same power in every cosine as in a bin. */
VOXEL_FN struct shell_products cosine_products_at(const struct shells_args *a, struct site s)
{
    const struct lattice *lattice = &a->lattice;
    const int32_t *n = a->stored_n, y = signed_index(s.y, lattice->n[1]),
                  z = signed_index(s.z, lattice->n[2]);
    const bool is_second = 2 * s.x > n[0];
    const size_t row = (size_t)(z < 0 ? -z : z) * n[1] + (y < 0 ? -y : y);
    const struct site on_axis = { 0, s.y, s.z, 0 };
    struct shell_products products = { { 0, 0, 0 } };

    if (s.x < n[0]) {
        const cfloat both = a->spectrum[row * lattice->pitch + (is_second ? n[0] - s.x : s.x)];
        const float cosine = is_second ? both.im : both.re;

        products.of[0] = cosine * cosine * (float)radial_weight(lattice, on_axis);
    }
    return products;
}

/* Summed over the bins that a site stands for; 0 past the end of a row. */
VOXEL_FN struct shell_products shell_products_at(const struct shells_args *a, bool pair, struct site s)
{
    const struct lattice *lattice = &a->lattice;
    const cfloat none = { 0, 0 };
    struct shell_products products = { { 0, 0, 0 } };

    if (lattice->cosines)
        return cosine_products_at(a, s);
    UNROLL
    for (int row = 0; row < 4; row++) {
        bool flip_y = row & 1, flip_z = row & 2;
        bool counts = s.x < lattice->half && (!flip_y || stands_for_opposite(lattice, 1, s.y)) &&
                      (!flip_z || stands_for_opposite(lattice, 2, s.z));
        size_t bin = s.x + bin_index(lattice, 0, flip_y ? lattice->n[1] - s.y : s.y,
                                     flip_z ? lattice->n[2] - s.z : s.z);
        cfloat first = counts ? a->spectrum[bin] : none, second = counts && pair ? a->other[bin] : none;

        products.of[0] += norm2(first);
        products.of[1] += norm2(second);
        products.of[2] += dot(first, second);
    }
    return products;
}

/* Its r is that of wavevector_at(), in shell widths and in double, which decides the shell. */
VOXEL_FN struct shell_share shell_share_of(const struct shells_args *a, struct shell_row row, int32_t index_x,
                                           struct shell_products products)
{
    const bool single = multiplicity(index_x, a->lattice.n[0]) == 1;
    const double x = index_x, r2 = row.r2 + x * (a->metric[0][0] * x + (single ? 0 : row.skew)), r = sqrt(r2);
    const double twice = single ? 1 : 2, weight = (a->lattice.cosines ? 1 : twice) * row.weight;
    const int32_t nearest = (int32_t)(r + (0.5 + 1e-6));
    struct shell_share share = { nearest > 0 ? nearest : r2 > 0,
                                 { weight, weight * r, twice * products.of[0], twice * products.of[1],
                                   twice * products.of[2] } };

    return share;
}
