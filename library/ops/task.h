/* An operation, or a chain of them, with its arguments and volumes. It knows nothing of files. */
#pragma once

#include "engine/run.h"
#include "ops/step.h"

constexpr int MAX_STEPS = 8;

/* Rows in all the frames of a table. */
constexpr int MAX_TABLE_ROWS = 1 << 19;

struct task {
    char name[MAX_STEPS * 16]; /* the operations' own names, with commas between */
    size_t step_count;
    struct step steps[MAX_STEPS];
    enum part_use parts[PART_COUNT];
    const struct operation *operation; /* the last step's, which decides the kind of result */
    struct arguments args;
    uint64_t given; /* a bit for each parameter of `args` */

    bool has[PART_COUNT];
    struct volume volumes[PART_COUNT];
    bool wants_table;
    bool fills_gaps;                    /* else NaN and Inf voxels that are to be kept stop the run */
    struct padding padding[PART_COUNT]; /* none, until the job has looked */

    /* From task_prepare(). */
    bool minds_padding[PART_COUNT];
    size_t table_rows;     /* the most in one frame's table */
    size_t channel_stride; /* in the result, in bytes; a table is one channel */
    struct result result;
    struct work work;
};

/* From the names of operations with commas between, or "sample". Every parameter is at its preset. */
[[nodiscard]] bool task_start(struct task *task, const char *names, struct error *err);

/* Fails on a name that is unknown, ambiguous or repeated, and on a bad value. `text` must outlive the task.
 */
[[nodiscard]] bool task_set(struct task *task, const char *name, const char *text, struct error *err);

/* Of the last step, or of the whole job. */
const struct param *task_find_param(const struct task *task, const char *name);

/* The size of the first transform of a volume of size `n`. */
void task_transform_size(const struct task *task, const int32_t n[3], int32_t size[3]);

/* Once `has` and `volumes` are filled in. With no volume, nx, ny and nz give the size. The task must not move
 * afterwards. */
[[nodiscard]] bool task_prepare(struct task *task, struct error *err);

/* Fails on what the passes found: an input or a result that is of no use. */
[[nodiscard]] bool task_check_report(const struct task *task, const struct report *report, struct error *err);

/* The parameters with their resolved values, and with what the run announced, as a new object. */
json_t *task_parameters(const struct task *task, const struct outcome *outcome);

static inline const struct step *task_last_step(const struct task *task)
{
    return &task->steps[task->step_count - 1];
}

/* chain.c: the `record` of a task's work. */
void task_record(struct graph *g, const void *task);
