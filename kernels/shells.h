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

struct shells_args {
    struct lattice lattice;
    struct extent extent;
    double metric[3][3];            /* (r / shell width)^2 = m' metric m, for the signed indices m */
    const cfloat *spectrum, *other; /* `other` may be NULL */
    int32_t shells;
    double *sums;     /* [shell][field] */
    double *partials; /* `groups` times the size of `sums` */
    int32_t groups;
};

static inline int shell_fields(const struct shells_args *args)
{
    return args->other ? SHELL_FIELDS_PAIR : SHELL_FIELDS_SINGLE;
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

/* The r of wavevector_at(), in shell widths and in double, which decides the shell. */
VOXEL_FN double shell_radius(const struct shells_args *a, struct site s)
{
    const int32_t index[3] = { s.x, s.y, s.z };
    double decided[3], r2 = 0;

    UNROLL
    for (int j = 0; j < 3; j++) {
        double m = signed_index(index[j], a->lattice.n[j]);

        decided[j] = 2 * index[j] == a->lattice.n[j] ? 0 : m;
        r2 += a->metric[j][j] * m * m;
        UNROLL
        for (int i = 0; i < j; i++)
            r2 += 2 * a->metric[j][i] * decided[i] * decided[j];
    }
    return sqrt(r2);
}

/* The bins that a site stands for, in each spectrum; 0 for the rest, and past the end of a row. */
struct shell_bins {
    cfloat first[4], second[4];
};

VOXEL_FN struct shell_bins shell_bins_at(const struct shells_args *a, bool pair, struct site s)
{
    const struct lattice *lattice = &a->lattice;
    const cfloat none = { 0, 0 };
    struct shell_bins bins;

    UNROLL
    for (int row = 0; row < 4; row++) {
        bool flip_y = row & 1, flip_z = row & 2;
        bool counts = s.x < lattice->half && (!flip_y || stands_for_opposite(lattice, 1, s.y)) &&
                      (!flip_z || stands_for_opposite(lattice, 2, s.z));
        size_t bin = s.x + bin_index(lattice, 0, flip_y ? lattice->n[1] - s.y : s.y,
                                     flip_z ? lattice->n[2] - s.z : s.z);

        bins.first[row] = counts ? a->spectrum[bin] : none;
        bins.second[row] = counts && pair ? a->other[bin] : none;
    }
    return bins;
}

VOXEL_FN struct shell_share shell_share_of(const struct shells_args *a, const struct shell_bins *bins,
                                           struct site s)
{
    const struct lattice *lattice = &a->lattice;
    const cfloat *first = bins->first, *second = bins->second;
    double r = shell_radius(a, s), weight = radial_weight(lattice, s),
           twice = multiplicity(s.x, lattice->n[0]);
    struct shell_share share = { r > 0 ? (int32_t)max_d(1, r + 0.5 + 1e-6) : 0,
                                 { weight, weight * r, 0, 0, 0 } };

    UNROLL
    for (int row = 0; row < 4; row++) {
        share.sum[SHELL_POWER] += twice * norm2(first[row]);
        share.sum[SHELL_OTHER_POWER] += twice * norm2(second[row]);
        share.sum[SHELL_CROSS] += twice * (first[row].re * second[row].re + first[row].im * second[row].im);
    }
    return share;
}
