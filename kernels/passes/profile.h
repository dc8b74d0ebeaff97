/* From shell sums to the radial profile that whitening and matching interpolate. It sweeps the shells, of
 * which there are at least two, and leaves out shell 0. */
#pragma once

#include "kernels/level.h"
#include "kernels/multiplier.h"
#include "kernels/shells.h"

/* The knots are relative to the peak, the largest mean |F|^2 of a shell. So what the gain owes to the peaks
 * and to the volumes' scales goes into the restoration: log2 of its factor gains weight * log2(peak * scale
 * in the volume's units). */
struct profile_args {
    const double *sums; /* [shell][SHELL_FIELDS_SINGLE] */
    int32_t shells;
    struct knot *knots;
    const struct level *level;
    double log2_scale, weight;
    const struct level *result_level;
    const cfloat *result_dc; /* of the working values, if padding may have given them a mean; else nullptr */
    double result_sites;
    const double *log2_so_far; /* nullptr for the first profile */
    double *log2_factor;
    struct restoration *restoration;
};

VOXEL_FN bool shell_counts(const struct profile_args *a, int32_t shell)
{
    return shell > 0 && a->sums[SHELL_FIELDS_SINGLE * shell + SHELL_COUNT] > 0;
}

VOXEL_FN double shell_mean(const struct profile_args *a, int32_t shell, int field)
{
    const double *sums = a->sums + (size_t)SHELL_FIELDS_SINGLE * shell;

    return sums[field] / sums[SHELL_COUNT];
}

VOXEL_FN struct tally profile_at(const struct profile_args *a, int variant, struct site s)
{
    struct tally tally = empty_tally();

    /* A constant volume has no peak. */
    tally.high = max_d(shell_counts(a, s.x) ? shell_mean(a, s.x, SHELL_POWER) : 0, 1e-290);
    return tally;
}

VOXEL_FN void profile_finish(const struct profile_args *a, struct tally total)
{
    double working_mean = a->result_dc ? a->result_dc->re / a->result_sites : 0;
    double log2_power = log2(total.high) + a->log2_scale + 2.0 * a->level->exponent;
    double log2_factor =
        (a->log2_so_far ? *a->log2_so_far : a->result_level->exponent) + a->weight * log2_power;
    double exponent = floor(log2_factor);

    *a->restoration = restoration_of((int32_t)exponent, (float)exp2(log2_factor - exponent),
                                     a->result_level->mean + ldexp(working_mean, a->result_level->exponent));
    *a->log2_factor = log2_factor;
}

/* The nearest shell with bins, from `shell` on in the direction of `step`; 0 if there is none. */
VOXEL_FN int32_t nearest_shell(const struct profile_args *a, int32_t shell, int32_t step)
{
    for (; shell > 0 && shell < a->shells; shell += step)
        if (shell_counts(a, shell))
            return shell;
    return 0;
}

/* Relative to the peak. */
VOXEL_FN float floored_power(const struct profile_args *a, double per_peak, int32_t shell)
{
    return (float)max_d(shell_mean(a, shell, SHELL_POWER) * per_peak, 1e-9);
}

/* 0 past either end, where the profile is held. */
VOXEL_FN float slope_towards(const struct profile_args *a, double per_peak, int32_t shell, int32_t step)
{
    int32_t next = nearest_shell(a, shell + step, step);

    if (!next)
        return 0;
    return logf(floored_power(a, per_peak, next) / floored_power(a, per_peak, shell)) /
           (float)(shell_mean(a, next, SHELL_RADIUS) - shell_mean(a, shell, SHELL_RADIUS));
}

/* An empty shell borrows a neighbour's knot, whose line runs through it. */
VOXEL_FN void profile_entry(const struct profile_args *a, struct tally total, int32_t at)
{
    int32_t below = nearest_shell(a, at, -1), shell = below ? below : nearest_shell(a, at, 1);
    double per_peak = 1 / total.high;
    struct knot knot = { 0, 0, 0, 0 };

    if (shell) {
        knot.r = (float)shell_mean(a, shell, SHELL_RADIUS);
        knot.value = logf(floored_power(a, per_peak, shell));
        knot.slope_below = slope_towards(a, per_peak, shell, -1);
        knot.slope_above = slope_towards(a, per_peak, shell, 1);
    }
    a->knots[at] = knot;
}
