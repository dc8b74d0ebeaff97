/* grid: |k| and the ratios k / |k| in shifted order. */
#include "ops/task.h"

static const struct channel channels[] = {
    [GRID_MAGNITUDE] = { "magnitude", CHANNEL_MAGNITUDE, true, "|k|." },
    [GRID_RATIO_X] = { "ratio_x", CHANNEL_SIGNED, true, "k_x / |k|, 0 at DC." },
    { "ratio_y", CHANNEL_SIGNED, true, "k_y / |k|, 0 at DC." },
    { "ratio_z", CHANNEL_SIGNED, true, "k_z / |k|, 0 at DC." },
    [GRID_K_X] = { "k_x", CHANNEL_SIGNED, false, "The frequency along x." },
    { "k_y", CHANNEL_SIGNED, false, "The frequency along y." },
    { "k_z", CHANNEL_SIGNED, false, "The frequency along z." },
    END_OF_TABLE,
};

static const struct param params[] = {
    UNITS_PARAM("index"),
    FORMAT_PARAM(nullptr, "as the input came, or npy; json gives the three frequency vectors alone",
                 VOLUME_FORMATS, "json"),
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    size_t rows = (size_t)task->space.n[0] + task->space.n[1] + task->space.n[2];

    task->work.frame_stride = rows * sizeof(double);
    return !task->wants_table || task_check_table_rows(task, rows, err);
}

static void fetch_vectors(struct run *run, const struct task *task, const struct shifted_grid *grid)
{
    for (size_t axis = 0, offset = 0; axis < 3; offset += sizeof(double) * task->space.n[axis++])
        run_fetch(run, offset, grid->vectors[axis], sizeof(double) * task->space.n[axis]);
}

static json_t *tabulate(const struct task *task, const void *fetched)
{
    static const char *const names[] = { "x", "y", "z" };
    const double *value = fetched;
    json_t *table = json_object();

    for (int axis = 0; axis < 3; axis++) {
        json_t *vector = json_array();

        for (int32_t i = 0; i < task->space.n[axis]; i++)
            json_array_append_new(vector, json_real(*value++));
        json_object_set_new(table, names[axis], vector);
    }
    return table;
}

/* The magnitude and the ratios in one sweep, if all four are asked for. */
static bool emit_together(struct run *run, const struct task *task, struct shifted_grid grid)
{
    size_t place[GRID_K_X], found = 0;
    float *results[GRID_K_X];

    for (size_t i = 0; i < task->output_count; i++) {
        if (task->outputs[i].index < GRID_K_X) {
            place[task->outputs[i].index] = i;
            found++;
        }
    }
    if (found < GRID_K_X || run_is_lean(run))
        return false;
    for (int channel = 0; channel < GRID_K_X; channel++)
        results[channel] = run_result(run, place[channel]);
    grid.counts_patches = run_counts_patches(run);
    run_grid(run, 0, extent_of(task->space.n),
             &(struct grid_args){ grid, results[0], { results[1], results[2], results[3] } });
    for (int channel = 0; channel < GRID_K_X; channel++)
        run_emit(run, place[channel], results[channel]);
    return true;
}

static void compute(struct run *run, const struct task *task)
{
    struct grid_channel_args one = { .grid = space_shifted_grid(run, &task->space) };

    if (task->wants_table) {
        fetch_vectors(run, task, &one.grid);
        return;
    }

    int first_left = emit_together(run, task, one.grid) ? GRID_K_X : 0;

    for (size_t i = 0; i < task->output_count; i++) {
        one.channel = task->outputs[i].index;
        if (one.channel < first_left)
            continue;
        one.grid.counts_patches = run_counts_patches(run);
        one.result = run_result(run, i);
        run_grid_channel(run, 0, extent_of(task->space.n), &one);
        run_emit(run, i, one.result);
    }
}

const struct operation grid_operation = {
    .name = "grid",
    .summary = "The frequency grid in shifted order: |k| and the ratios k / |k|, for a size or for a "
               "volume's geometry.",
    .domain = DOMAIN_FREQUENCY,
    .parts = { [PART_VOLUME] = PART_OPTIONAL },
    .params = { params, outputs_params, dtype_params, spacing_params, voxel_params, input_params,
                engine_params },
    .channels = channels,
    .recipe =
        &(const struct recipe){
            .ignores_voxels = true, .prepare = prepare, .compute = compute, .tabulate = tabulate },
};
