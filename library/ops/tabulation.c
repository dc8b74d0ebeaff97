/* Calls a recipe's `tabulate`. */
#include "ops/tabulation.h"

#include <stdlib.h>

[[nodiscard]] static json_t *tabulate(const struct step *step, const void *emitted, struct error *err)
{
    json_t *table = step->operation->recipe->tabulate(step, emitted);

    if (json_object_set_new(table, "unit", json_string(unit_name(step->unit))) == 0)
        return table;
    error_set(err, ERR_OVERFLOW, "the table has a number beyond float64; scale the input down");
    return nullptr;
}

json_t *task_table(const struct task *task, const void *emitted, size_t frame, struct error *err)
{
    return tabulate(task_last_step(task), (const char *)emitted + frame * task->work.frame_stride, err);
}

/* The table of a tiny volume for which nothing but zeros was emitted. */
json_t *task_table_outline(const struct task *task, struct error *err)
{
    struct step tiny = *task_last_step(task);
    void *zeros = calloc(1, tiny.table_bytes);

    if (!zeros) {
        error_set(err, ERR_BUSY, "the server is out of memory; try again later");
        return nullptr;
    }
    for (int axis = 0; axis < 3; axis++)
        tiny.space.n[axis] = tiny.space.n[axis] > 1 ? 2 : 1;

    json_t *outline = tabulate(&tiny, zeros, err);

    free(zeros);
    return outline;
}
