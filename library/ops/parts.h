/* What happens to a step's parts before its recipe sees them. */
#pragma once

#include "ops/task.h"

/* `before` is the result of the step before, which has `gaps` if it may hold NaN. A part's NaN and Inf are
 * counted by the first step that takes it, where `counts`. */
struct inputs inputs_of(struct graph *g, const struct task *task, size_t index, struct volume_value before,
                        bool counts);

/* Whether a step keeps the NaN and Inf voxels of the parts that were sent. */
bool keeps_gaps(const struct task *task);

enum nonfinite default_nonfinite(const struct operation *operation);
