/* The shells' geometry, and their way from the engine into JSON. */
#include "ops/shell_sums.h"

static void shell_metric(const struct space *space, const int32_t n[3], double metric[3][3])
{
    double width = space_shell_width(space, n), step[3];

    for (int axis = 0; axis < 3; axis++)
        step[axis] = n[axis] > 1 ? 1 / (n[axis] * space->spacing[axis]) / width : 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            metric[i][j] = 0;
            for (int c = 0; c < 3; c++)
                metric[i][j] += space->unskew[c][i] * step[i] * space->unskew[c][j] * step[j];
        }
    }
}

int32_t shell_count(const struct space *space, const int32_t n[3])
{
    double metric[3][3], farthest2 = 0;

    shell_metric(space, n, metric);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            farthest2 += fabs(metric[i][j]) * n[i] * n[j] / 4;
    return (int32_t)fmin(sqrt(farthest2) + 2, MAX_SHELLS + 1);
}

struct shells_args sum_shells(struct run *run, struct analysis *analysis, const struct analysis *other)
{
    const struct lattice *lattice = &analysis->spectrum.lattice;
    struct shells_args args = { .shells = shell_count(analysis->space, lattice->n) };

    shell_metric(analysis->space, lattice->n, args.metric);
    if (lattice->cosines) { /* whose frequencies are half as far apart */
        for (int i = 0; i < 9; i++)
            args.metric[i / 3][i % 3] /= 4;
        run_complete(run, &analysis->spectrum);
    }
    run_shells(run, &analysis->spectrum, other ? &other->spectrum : nullptr, &args);
    return args;
}

bool prepare_shell_table(struct task *task, int fields, struct error *err)
{
    int32_t size[3];

    transform_size(&task->args, task->space.n, size);

    size_t shells = shell_count(&task->space, size);

    task->work.frame_stride = sizeof(struct fetched_shells) + shells * fields * sizeof(double);
    return task_check_table_rows(task, shells, err);
}

struct shells_args fetch_shells(struct run *run, size_t offset, struct analysis *analysis,
                                const struct analysis *other)
{
    struct shells_args shells = sum_shells(run, analysis, other);

    run_fetch(run, offset + offsetof(struct fetched_shells, levels[0]), analysis->level,
              sizeof(struct level));
    if (other)
        run_fetch(run, offset + offsetof(struct fetched_shells, levels[1]), other->level,
                  sizeof(struct level));
    run_fetch(run, offset + offsetof(struct fetched_shells, sums), shells.sums, shell_sum_bytes(&shells));
    return shells;
}

json_t *
shell_table(const struct task *task, const struct fetched_shells *fetched, int fields, const char *column,
            json_t *(*value)(const struct task *task, const struct fetched_shells *fetched, int32_t shell))
{
    json_t *frequencies = json_array(), *values = json_array(), *counts = json_array();
    json_t *table = json_pack("{so so so}", "frequency", frequencies, column, values, "count", counts);
    int32_t size[3];

    transform_size(&task->args, task->space.n, size);

    double width = space_shell_width(&task->space, size);
    int32_t shells = shell_count(&task->space, size);

    for (int32_t shell = 0; table && shell < shells; shell++) {
        const double *sums = fetched->sums + (size_t)shell * fields;

        if (sums[SHELL_COUNT] == 0)
            continue;
        json_array_append_new(frequencies, json_real(sums[SHELL_RADIUS] / sums[SHELL_COUNT] * width));
        json_array_append_new(counts, json_integer((json_int_t)ceil(sums[SHELL_COUNT])));
        if (json_array_append_new(values, value(task, fetched, shell)) != 0) {
            json_decref(table);
            return nullptr;
        }
    }
    return table;
}
