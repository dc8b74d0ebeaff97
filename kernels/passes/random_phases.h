/* Phase randomisation (Chen et al. 2013): two half maps lose all that they share past some shell, so that
 * whatever correlation a mask then gives them is the mask's own. */
#pragma once

#include "kernels/shells.h"

constexpr double RANDOMIZE_BELOW = 0.8;

/* The first shell past 0 whose correlation is below that, or INFINITY. It sweeps the shells. */
struct first_weak_shell_args {
    const double *sums; /* [shell][SHELL_FIELDS_PAIR] */
    double *shell;
};

VOXEL_FN struct tally first_weak_shell_at(const struct first_weak_shell_args *a, int variant, struct site s)
{
    const double *sums = a->sums + (size_t)SHELL_FIELDS_PAIR * s.x;
    const double divisor = sqrt(sums[SHELL_POWER]) * sqrt(sums[SHELL_OTHER_POWER]);
    struct tally tally = empty_tally();

    tally.low = s.x > 0 && sums[SHELL_CROSS] < RANDOMIZE_BELOW * divisor ? (double)s.x : tally.low;
    return tally;
}

VOXEL_FN void first_weak_shell_finish(const struct first_weak_shell_args *a, struct tally total)
{
    *a->shell = total.low;
}

/* Turns each bin by a random number of right angles. Like any angle they average to 0, as do their doubles,
 * and they round nothing. */
struct randomize_args {
    struct shells_args shells; /* for the lattice and its metric */
    const double *from_radius; /* in shell widths */
    uint32_t seed;
    cfloat *spectrum;
};

/* The top two bits of MurmurHash3's finaliser, of the bin's place in the full spectrum. */
VOXEL_FN uint32_t hash_of_bin(const struct randomize_args *a, int32_t x, int32_t y, int32_t z)
{
    const int32_t *n = a->shells.lattice.n;
    uint32_t hash = (((uint32_t)z * n[1] + y) * n[0] + x) + a->seed * 0x9e3779b9U;

    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    return (hash ^ hash >> 13) * 0xc2b2ae35U >> 30;
}

/* The opposite bin turns the other way, so the spectrum stays Hermitian. */
VOXEL_FN struct marks randomize_at(const struct randomize_args *a, int variant, struct site s)
{
    const struct lattice *lattice = &a->shells.lattice;
    const int32_t *n = lattice->n;
    const struct shell_products none = { { 0, 0, 0 } };
    const struct shell_share share =
        shell_share_of(&a->shells, shell_row_at(&a->shells, s.y, s.z), s.x, none);
    const bool is_beyond = share.sum[SHELL_RADIUS] >= (*a->from_radius - 1e-6) * share.sum[SHELL_COUNT];
    const uint32_t turns =
        hash_of_bin(a, s.x, s.y, s.z) -
        hash_of_bin(a, opposite_index(s.x, n[0]), opposite_index(s.y, n[1]), opposite_index(s.z, n[2]));
    cfloat *bin = a->spectrum + bin_index(lattice, s.x, s.y, s.z);
    const cfloat old = load_complex(bin);
    const cfloat turned =
        scaled(either(turns & 1, complex_of(-old.im, old.re), old), turns & 2 ? -1.0f : 1.0f);

    store_complex(bin, either(is_beyond, turned, old));
    return no_marks();
}
