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

struct shells shells_of(struct graph *g, const struct analysis *analysis, const struct analysis *other)
{
    const struct lattice *lattice = &analysis->spectrum.lattice;
    struct shells shells = { .count = shell_count(analysis->space, lattice->n),
                             .width = space_shell_width(analysis->space, lattice->n) };

    shell_metric(analysis->space, lattice->n, shells.metric);
    for (int i = 0; lattice->cosines && i < 9; i++) /* whose frequencies are half as far apart */
        shells.metric[i / 3][i % 3] /= 4;
    shells.sums = shell_sums(g, analysis->spectrum, other ? other->spectrum : (struct spectrum_value){},
                             shells.metric, shells.count);
    return shells;
}

void prepare_shell_table(struct step *step, int fields)
{
    int32_t size[3];

    transform_size(step->edges, step->space.n, size);
    step->table_rows = shell_count(&step->space, size);
    step->table_bytes = sizeof(struct emitted_shells) + step->table_rows * fields * sizeof(double);
}

struct shells emit_shells(struct graph *g, size_t offset, const struct analysis *analysis,
                          const struct analysis *other)
{
    const struct shells shells = shells_of(g, analysis, other);

    emit(g, shells.sums, offset + offsetof(struct emitted_shells, sums));
    emit(g, analysis->level, offset + offsetof(struct emitted_shells, levels[0]));
    if (other)
        emit(g, other->level, offset + offsetof(struct emitted_shells, levels[1]));
    return shells;
}

json_t *
shell_table(const struct step *step, const struct emitted_shells *emitted, int fields, const char *column,
            json_t *(*value)(const struct step *step, const struct emitted_shells *emitted, int32_t shell))
{
    json_t *frequencies = json_array(), *values = json_array(), *counts = json_array();
    json_t *table = json_pack("{so so so}", "frequency", frequencies, column, values, "count", counts);
    int32_t size[3];

    transform_size(step->edges, step->space.n, size);

    double width = space_shell_width(&step->space, size);
    int32_t shells = shell_count(&step->space, size);

    for (int32_t shell = 0; table && shell < shells; shell++) {
        const double *sums = emitted->sums + (size_t)shell * fields;

        if (sums[SHELL_COUNT] == 0)
            continue;
        json_array_append_new(frequencies, json_real(sums[SHELL_RADIUS] / sums[SHELL_COUNT] * width));
        json_array_append_new(counts, json_integer((json_int_t)ceil(sums[SHELL_COUNT])));
        if (json_array_append_new(values, value(step, emitted, shell)) != 0) {
            json_decref(table);
            return nullptr;
        }
    }
    return table;
}
