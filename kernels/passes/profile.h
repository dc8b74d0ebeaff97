/* From shell sums to the radial profile that whitening divides by: ln of the power, less its peak. It sweeps
 * the shells, of which there are at least two, and leaves out shell 0. */
#pragma once

#include "kernels/multiplier.h"
#include "kernels/shells.h"

/* The corners of a spectrum, past the Nyquist shell, are empty if their power is below the first share of the
 * mean power, and hold signal or noise if it is above the second. */
constexpr float EMPTY_CORNERS = 5e-4f;
constexpr float FILLED_CORNERS = 2e-3f;
constexpr double ABOVE_EMPTINESS = 30; /* what is not this many times stronger is not lifted in full */
constexpr float FALL_START = 0.93f;    /* of the Nyquist frequency */

struct profile_args {
    const double *sums; /* [shell][SHELL_FIELDS_SINGLE] */
    int32_t shells, nyquist_shell;
    double sites;
    struct knot *knots;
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

/* The power in all, the power and the bins in the corners, and the peak. */
VOXEL_FN struct tally profile_at(const struct profile_args *a, int variant, struct site s)
{
    const double *sums = a->sums + (size_t)SHELL_FIELDS_SINGLE * s.x;
    const bool counts = shell_counts(a, s.x), in_corners = s.x > a->nyquist_shell;
    const struct tally tally = {
        { counts ? sums[SHELL_POWER] : 0, in_corners ? sums[SHELL_POWER] : 0,
          in_corners ? sums[SHELL_COUNT] : 0 },
        INFINITY,
        max_d(counts ? shell_mean(a, s.x, SHELL_POWER) : 0, 1e-290), /* a constant volume has no peak */
    };

    return tally;
}

VOXEL_FN void profile_finish(const struct profile_args *a, struct tally total)
{
}

/* The nearest shell with bins, from `shell` on in the direction of `step`; 0 if there is none. */
VOXEL_FN int32_t nearest_shell(const struct profile_args *a, int32_t shell, int32_t step)
{
    for (; shell > 0 && shell < a->shells; shell += step)
        if (shell_counts(a, shell))
            return shell;
    return 0;
}

/* The least powers that are divided by, relative to the peak. */
struct floors {
    double per_peak, inside, corners;
    float emptiness; /* of the corners, from 0 to 1 */
};

VOXEL_FN struct floors floors_of(const struct profile_args *a, struct tally total)
{
    const int32_t nyquist = nearest_shell(a, a->nyquist_shell, -1);
    struct floors floors = { 1 / total.high, 1e-9, 0, 0 };

    if (total.sum[1] > 0) {
        const double corners = total.sum[1] / total.sum[2];
        const float share = (float)(corners * a->sites / total.sum[0]);
        const float fall = logf(share / FILLED_CORNERS) / logf(EMPTY_CORNERS / FILLED_CORNERS);

        floors.emptiness = min_f(max_f(fall, 0), 1);
        floors.inside = max_d(corners * floors.per_peak * ABOVE_EMPTINESS * floors.emptiness, floors.inside);
    }
    floors.corners =
        max_d(nyquist ? shell_mean(a, nyquist, SHELL_POWER) * floors.per_peak : 0, floors.inside);
    return floors;
}

/* Past Nyquist the gain never grows, and towards empty corners it falls as r^-8. */
VOXEL_FN float floored_log_power(const struct profile_args *a, struct floors floors, int32_t shell)
{
    const double power = shell_mean(a, shell, SHELL_POWER) * floors.per_peak;
    const float past_the_fall = (float)shell / max_f(FALL_START * (float)a->nyquist_shell, 1);

    return logf((float)max_d(power, shell > a->nyquist_shell ? floors.corners : floors.inside)) +
           16 * floors.emptiness * logf(max_f(past_the_fall, 1));
}

/* 0 past either end, where the profile is held. */
VOXEL_FN float slope_towards(const struct profile_args *a, struct floors floors, int32_t shell, int32_t step)
{
    int32_t next = nearest_shell(a, shell + step, step);

    if (!next)
        return 0;
    return (floored_log_power(a, floors, next) - floored_log_power(a, floors, shell)) /
           (float)(shell_mean(a, next, SHELL_RADIUS) - shell_mean(a, shell, SHELL_RADIUS));
}

/* An empty shell borrows a neighbour's knot, whose line runs through it. */
VOXEL_FN void profile_entry(const struct profile_args *a, struct tally total, int32_t at)
{
    int32_t below = nearest_shell(a, at, -1), shell = below ? below : nearest_shell(a, at, 1);
    struct floors floors = floors_of(a, total);
    struct knot knot = { 0, 0, 0, 0 };

    if (shell) {
        knot.r = (float)shell_mean(a, shell, SHELL_RADIUS);
        knot.value = floored_log_power(a, floors, shell);
        knot.slope_below = slope_towards(a, floors, shell, -1);
        knot.slope_above = slope_towards(a, floors, shell, 1);
    }
    a->knots[at] = knot;
}
