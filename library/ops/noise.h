/* The noise threshold of phase congruency. */
#pragma once

#include "ops/analysis.h"

/* Writes the task's threshold, or else the one that the noise in the surveyed samples calls for, in working
 * units. */
void find_threshold(struct run *run, const struct task *task, const struct analysis *analysis,
                    const struct samples *samples, float *threshold);
