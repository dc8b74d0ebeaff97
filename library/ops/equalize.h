/* What whiten and match share: the region of a volume that they measure, its spectrum and its moments. */
#pragma once

#include "ops/shell_sums.h"

#define STRENGTH_PARAM(arguments) \
    { .name = "strength",         \
      .type = PARAM_REAL,         \
      OWN(arguments, strength),   \
      .min = 0,                   \
      .max = 2,                   \
      .preset = "1",              \
      .help = "How far to go: 0 leaves the spectrum as it is, 1 gives it the new shape in full." }

/* Of the axes longer than 1. */
double finest_spacing(const struct space *space);

/* Narrows a space's shells to `widest`, and fails if a transform of it would then have too many. */
[[nodiscard]] bool narrow_shells(const struct step *step, enum part part, struct space *space, double widest,
                                 struct error *err);

/* Where a volume is measured: inside its padding, out of its gaps, and in the mask if that is there. */
struct region_value {
    struct region_of_interest box; /* without its pointers */
    struct table_value gaps;
    struct volume_value weights;
};

struct region_value region_of(struct graph *g, struct volume_value volume, struct padding padding,
                              struct volume_value mask);
bool is_whole(const struct region_value *region);

struct measure {
    struct shells shells;
    double sites;
    struct scalar_value level; /* of what was transformed */
};

struct measure measure_of(struct graph *g, const struct analysis *analysis);

/* That of the region by itself, endlessly mirrored. */
struct measure measure_region(struct graph *g, struct volume_value volume, const struct region_value *region,
                              const struct space *space);

/* A struct moments of the volume's working values. */
struct scalar_value region_moments(struct graph *g, struct volume_value volume,
                                   const struct region_value *region);

/* See struct goal. */
struct goal_value {
    struct scalar_value level, like;
    double power;
};

/* Working values, scaled and shifted to have the goal's moments in the region. */
struct volume_value rescaled(struct graph *g, struct volume_value working, const struct region_value *region,
                             struct goal_value goal);
