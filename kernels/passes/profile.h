/* From shell sums to the radial profile that whitening and matching interpolate. Both passes sweep the
 * shells, of which there are at least two, and leave out shell 0. */
#pragma once

#include "kernels/level.h"
#include "kernels/multiplier.h"
#include "kernels/shells.h"

struct profile_source {
    const double *sums; /* [shell][SHELL_FIELDS_SINGLE] */
    int32_t shells;
    double *peak; /* the largest mean |F|^2 of a shell, in working units */
};

VOXEL_FN bool shell_counts(const struct profile_source *source, int32_t shell)
{
    return shell > 0 && source->sums[SHELL_FIELDS_SINGLE * shell + SHELL_COUNT] > 0;
}

VOXEL_FN double shell_mean(const struct profile_source *source, int32_t shell, int field)
{
    const double *sums = source->sums + (size_t)SHELL_FIELDS_SINGLE * shell;

    return sums[field] / sums[SHELL_COUNT];
}

/* Finds the peak. The knots are relative to it, so what the gain owes to the peaks and to the volumes' scales
 * goes into the restoration: log2 of its factor gains weight * log2(peak * scale in the volume's units). */
struct profile_peak_args {
    struct profile_source source;
    const struct level *level;
    double scale, weight;
    const struct level *result_level;
    const cfloat *result_dc; /* of the working values, to which padding gives a mean */
    double result_sites;
    const double *log2_so_far; /* NULL for the first profile */
    double *log2_factor;
    struct restoration *restoration;
};

VOXEL_FN struct tally profile_peak_at(const struct profile_peak_args *a, int variant, struct site s)
{
    struct tally tally = empty_tally();

    tally.high = shell_counts(&a->source, s.x) ? shell_mean(&a->source, s.x, SHELL_POWER) : 0;
    return tally;
}

VOXEL_FN void profile_peak_finish(const struct profile_peak_args *a, struct tally total)
{
    double peak = max_d(total.high, 1e-290); /* a constant volume has none */
    double log2_power = log2(peak) + log2(a->scale) + 2.0 * a->level->exponent;

    *a->source.peak = peak;
    *a->log2_factor = (a->log2_so_far ? *a->log2_so_far : a->result_level->exponent) + a->weight * log2_power;
    *a->restoration =
        restoration_of(*a->log2_factor, a->result_level->mean + ldexp(a->result_dc->re / a->result_sites,
                                                                      a->result_level->exponent));
}

struct profile_knots_args {
    struct profile_source source;
    struct knot *knots;
};

/* The nearest shell with bins, from `shell` on in the direction of `step`; 0 if there is none. */
VOXEL_FN int32_t nearest_shell(const struct profile_source *source, int32_t shell, int32_t step)
{
    for (; shell > 0 && shell < source->shells; shell += step)
        if (shell_counts(source, shell))
            return shell;
    return 0;
}

VOXEL_FN double log_power(const struct profile_source *source, int32_t shell)
{
    return log(max_d(shell_mean(source, shell, SHELL_POWER) / *source->peak, 1e-9));
}

/* 0 past either end, where the profile is held. */
VOXEL_FN float slope_towards(const struct profile_source *source, int32_t shell, int32_t step)
{
    int32_t next = nearest_shell(source, shell + step, step);

    if (!next)
        return 0;
    return (float)((log_power(source, next) - log_power(source, shell)) /
                   (shell_mean(source, next, SHELL_RADIUS) - shell_mean(source, shell, SHELL_RADIUS)));
}

/* An empty shell borrows a neighbour's knot, whose line runs through it. */
VOXEL_FN struct marks profile_knots_at(const struct profile_knots_args *a, int variant, struct site s)
{
    const struct profile_source *source = &a->source;
    int32_t below = nearest_shell(source, s.x, -1), shell = below ? below : nearest_shell(source, s.x, 1);
    struct knot knot = { 0, 0, 0, 0 };

    if (shell) {
        knot.r = (float)shell_mean(source, shell, SHELL_RADIUS);
        knot.value = (float)log_power(source, shell);
        knot.slope_below = slope_towards(source, shell, -1);
        knot.slope_above = slope_towards(source, shell, 1);
    }
    a->knots[s.x] = knot;
    return no_marks();
}
