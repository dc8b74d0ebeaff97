/* Calls a recipe's `tabulate`. */
#include "ops/tabulation.h"

#include <stdlib.h>

json_t *task_table(const struct task *task, const void *fetched, size_t frame, struct error *err)
{
    json_t *table =
        task->operation->recipe->tabulate(task, (const char *)fetched + frame * task->work.frame_stride);

    if (json_object_set_new(table, "unit", json_string(unit_name(task_unit(task)))) == 0)
        return table;
    error_set(err, ERR_OVERFLOW, "the table has a number beyond float64; scale the input down");
    return nullptr;
}

/* The table of a tiny volume for which nothing but zeros was fetched. */
json_t *task_table_outline(const struct task *task, struct error *err)
{
    struct task tiny = *task;
    void *zeros = calloc(1, task->work.frame_stride);

    if (!zeros) {
        error_set(err, ERR_BUSY, "the server is out of memory; try again later");
        return nullptr;
    }
    for (int axis = 0; axis < 3; axis++)
        tiny.space.n[axis] = task->space.n[axis] > 1 ? 2 : 1;

    json_t *outline = task_table(&tiny, zeros, 0, err);

    free(zeros);
    return outline;
}
