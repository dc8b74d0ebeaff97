/* Whether a mask, or a second half, lies on the volume's voxels. */
#pragma once

#include "ops/task.h"

/* The sizes must be equal, and unless geometry=ignore, so must all that both headers state. It comes before a
 * given spacing has replaced theirs. */
[[nodiscard]] bool same_grid_check(const struct task *task, enum part part, struct error *err);
