/* Whether a volume has any frequency in a band that was asked for. */
#pragma once

#include "ops/task.h"

/* Fails if the gain is next to nothing at every bin. `name` and `length` are the parameter's. */
[[nodiscard]] bool check_band(const struct task *task, const char *name, double length, struct gain gain,
                              struct error *err);
