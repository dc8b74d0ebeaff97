/* A task's table as JSON values, one frame at a time. */
#pragma once

#include "ops/task.h"

/* From all that the run emitted. nullptr with ERR_OVERFLOW. */
[[nodiscard]] json_t *task_table(const struct task *task, const void *emitted, size_t frame,
                                 struct error *err);

/* Before the run: a frame's table with all its members, and few rows or none. */
[[nodiscard]] json_t *task_table_outline(const struct task *task, struct error *err);
