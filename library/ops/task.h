/* An operation with its arguments and volumes: all that a recipe reads. It knows nothing of files. */
#pragma once

#include "ops/padding.h"
#include "ops/space.h"

/* Rows in all the frames of a table. */
constexpr int MAX_TABLE_ROWS = 1 << 19;

struct output {
    char name[16];
    enum channel_kind kind;
    int index; /* in the operation's channels; -1 for one that only its recipe knows by name */
};

struct task {
    const struct operation *operation;
    struct arguments args;
    size_t output_count;
    struct output outputs[MAX_CHANNELS];

    bool has[PART_COUNT];
    struct volume volumes[PART_COUNT];
    bool wants_table;
    bool fills_gaps;                    /* else NaN and Inf voxels that are to be kept stop the run */
    struct padding padding[PART_COUNT]; /* none, until the job has looked */

    /* From task_prepare(). */
    bool minds_padding[PART_COUNT]; /* the recipe must be told that part's; `prepare` says so */
    bool in_input_units;            /* the result is as large or small as the voxels; `prepare` says so */
    bool keeps_smooth_part; /* its gain at DC is 1, so that the smooth boundary must drop nothing; likewise */
    size_t table_rows;      /* the most in one frame's table */
    struct space space, reference_space;
    struct result result;
    struct work work;
};

struct recipe {
    /* The input gives only its geometry, or may be left out for nx, ny and nz. */
    bool ignores_voxels;
    /* Optional: tells a channel that is not in the operation's list. */
    bool (*knows_channel)(const char *name, enum channel_kind *kind);
    /* Optional: checks what no single parameter shows, and resolves the defaults that depend on the volume.
     * A table's sets `work.frame_stride`, the bytes that `compute` fetches. */
    bool (*prepare)(struct task *task, struct error *err);
    void (*compute)(struct run *run, const struct task *task);
    /* Tables: one frame's, from what was fetched. nullptr if a number is not finite.
     * Given zeros it must still give every member, for that is how a table's memory is measured. */
    json_t *(*tabulate)(const struct task *task, const void *fetched);
};

/* With every parameter at its preset. */
void task_start(struct task *task, const struct operation *operation);

const struct param *task_find_param(const struct task *task, const char *name);

/* Fails with a message that lists the valid parameters. */
[[nodiscard]] bool task_refuse_param(const struct task *task, const char *name, const char *complaint,
                                     struct error *err);

/* `text` must outlive the task. */
[[nodiscard]] bool task_set(struct task *task, const struct param *param, const char *text,
                            struct error *err);

/* Once `has` and `volumes` are filled in. With no volume, nx, ny and nz give the size. The task must not move
 * afterwards. */
[[nodiscard]] bool task_prepare(struct task *task, struct error *err);

/* For `prepare`. */
[[nodiscard]] bool task_check_table_rows(struct task *task, size_t rows, struct error *err);

/* Fails on what the passes found: an input or a result that is of no use. */
[[nodiscard]] bool task_check_report(const struct task *task, const struct report *report, struct error *err);

/* The parameters with their resolved values, as a new object. */
json_t *task_parameters(const struct task *task);

/* The unit of the lengths in the task's parameters and table. */
enum length_unit task_unit(const struct task *task);

/* As far as headers in float32, written by different programs, can tell. */
static inline bool same_length(double a, double b)
{
    return fabs(a - b) <= 1e-4 * b;
}
