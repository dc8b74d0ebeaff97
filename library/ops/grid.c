/* grid: |k| and the ratios k / |k| in shifted order. */
#include "ops/step.h"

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

static const struct param index_params[] = { UNITS_PARAM("index"), END_OF_TABLE };

static const struct param format_params[] = {
    FORMAT_PARAM(nullptr, "as the input came, or npy; json gives the three frequency vectors alone",
                 VOLUME_FORMATS, "json"),
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    step->table_rows = (size_t)step->space.n[0] + step->space.n[1] + step->space.n[2];
    step->table_bytes = step->table_rows * sizeof(double);
    return true;
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const int32_t *n = step->space.n;
    const struct grid_value grid = space_shifted_grid(g, &step->space);

    for (size_t axis = 0, offset = out->table_offset; step->wants_table && axis < 3;
         offset += sizeof(double) * n[axis++])
        emit(g, grid.vectors[axis], offset);
    for (size_t i = 0; i < step->output_count; i++) {
        struct grid_channel_args *one =
            record_pass(g, grid_channel, 0, extent_of(n), .channel = step->outputs[i].index);

        reads_grid(g, &one->grid, &grid);
        may_count_patches(g, &one->grid.counts_patches);
        out->channels[i] = writes_volume(g, &one->result, n);
    }
}

static json_t *tabulate(const struct step *step, const void *emitted)
{
    static const char *const names[] = { "x", "y", "z" };
    const double *value = emitted;
    json_t *table = json_object();

    for (int axis = 0; axis < 3; axis++) {
        json_t *vector = json_array();

        for (int32_t i = 0; i < step->space.n[axis]; i++)
            json_array_append_new(vector, json_real(*value++));
        json_object_set_new(table, names[axis], vector);
    }
    return table;
}

const struct operation grid_operation = {
    .name = "grid",
    .formulas = 1,
    .summary = "The frequency grid in shifted order: |k| and the ratios k / |k|, for a size or for a "
               "volume's geometry.",
    .domain = DOMAIN_FREQUENCY,
    .parts = { [PART_VOLUME] = PART_OPTIONAL },
    .params = { index_params, format_params, outputs_params, dtype_params, spacing_params, voxel_params,
                input_params, engine_params },
    .channels = channels,
    .recipe =
        &(const struct recipe){
            .ignores_voxels = true, .prepare = prepare, .record = record, .tabulate = tabulate },
};
