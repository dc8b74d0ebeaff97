/* What whiten and match share: the region of a volume that they measure, its spectrum and its moments. */
#pragma once

#include "ops/shell_sums.h"

extern const struct param strength_params[];

/* Of the axes longer than 1. */
double finest_spacing(const struct space *space);

/* Narrows a space's shells to `widest`, and fails if a transform of it would then have too many. */
[[nodiscard]] bool narrow_shells(const struct task *task, enum part part, struct space *space, double widest,
                                 struct error *err);

/* A part's spectrum as it is measured, and where that was. */
struct measure {
    struct region region;
    struct shells_args shells;
    double shell_width, sites;
    const struct level *level;      /* of what was transformed */
    const struct level *part_level; /* which is that of `moments` */
    const struct moments *moments;  /* of the region, if they were asked for */
};

/* Analyses the volume under the task's boundary, and measures it: in the mask or inside the padding if there
 * is one, and then endlessly mirrored; else mirrored only if `always_mirrored`. */
struct analysis analyse_and_measure(struct run *run, const struct task *task, bool always_mirrored,
                                    struct measure *measure);

/* Inside its padding, endlessly mirrored. */
struct measure measure_reference(struct run *run, const struct task *task, bool with_moments);

/* Emits the volume with that gain, scaled and shifted to have the goal's moments in the region. */
void emit_rescaled(struct run *run, const struct analysis *analysis, struct gain gain,
                   const struct region *region, struct goal goal);
