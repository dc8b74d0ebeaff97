/* normalize: the whole spectrum, shifted, divided by direction, frequency or amplitude. */
#include "ops/analysis.h"

constexpr int WHOLE_SPECTRUM = 3;

static const struct channel channels[] = {
    { "x", CHANNEL_SPECTRUM, true, "F k_x / |k|, for by=direction." },
    { "y", CHANNEL_SPECTRUM, true, "F k_y / |k|, for by=direction." },
    { "z", CHANNEL_SPECTRUM, true, "F k_z / |k|, for by=direction." },
    [WHOLE_SPECTRUM] = { "spectrum", CHANNEL_SPECTRUM, false, "The one channel of every other `by`." },
    END_OF_TABLE,
};

struct normalize {
    enum normalize_by by;
};

static const struct param params[] = {
    { .name = "by",
      CHOICES("direction", "magnitude", "amplitude", "none"),
      OWN(struct normalize, by),
      .preset = "direction",
      .help = "direction: F k / |k|. magnitude: F / |k|. amplitude: F / |F|, the phase alone. none: F." },
    END_OF_TABLE,
};

static const struct param format_params[] = {
    FORMAT_PARAM(nullptr, "as the input came", "nii", "nii.gz", "mrc", "mrc.gz", "npy", "npy.gz", "raw",
                 "png", "zip"),
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    const enum normalize_by by = ((const struct normalize *)step->own)->by;

    step->in_input_units = by != BY_AMPLITUDE;
    if (by != BY_DIRECTION && !step->output_names) {
        step->outputs[0] = (struct output){ "spectrum", CHANNEL_SPECTRUM, WHOLE_SPECTRUM };
        step->output_count = 1;
    }
    for (size_t i = 0; i < step->output_count; i++)
        if ((step->outputs[i].index == WHOLE_SPECTRUM) == (by == BY_DIRECTION))
            return fail(err, ERR_BAD_PARAMETER, "outputs: by=%s has no channel '%s'; it has %s",
                        params[0].choices[by], step->outputs[i].name,
                        by == BY_DIRECTION ? "x, y, z" : "spectrum");
    return true;
}

static struct scalar_value floor_of(struct graph *g, struct spectrum_value spectrum)
{
    struct peak_args *peak = record_pass(g, peak, 0, bins_extent(&spectrum.lattice));

    reads_spectrum(g, &peak->lattice, &peak->spectrum, spectrum);
    return writes_scalar(g, (const void *)&peak->floor, sizeof(float));
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const enum normalize_by by = ((const struct normalize *)step->own)->by;
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);
    const struct grid_value grid = space_shifted_grid(g, &step->space);

    for (size_t i = 0; i < step->output_count; i++) {
        struct normalize_args *args =
            record_pass(g, normalize, 0, extent_of(step->space.n), .by = by, .axis = step->outputs[i].index);

        reads_spectrum(g, &args->lattice, &args->spectrum, analysis.spectrum);
        reads_grid(g, &args->grid, &grid);
        reads(g, &args->level, analysis.level);
        if (by == BY_AMPLITUDE)
            reads(g, &args->floor, floor_of(g, analysis.spectrum));
        else if (by != BY_NONE)
            may_count_patches(g, &args->grid.counts_patches);
        out->channels[i] = writes_complex_volume(g, &args->result, step->space.n);
    }
}

const struct operation normalize_operation = {
    .name = "normalize",
    .formulas = 1,
    .summary =
        "The complex spectrum in shifted order, times k / |k| or divided by |k| or by its own amplitude.",
    .domain = DOMAIN_FREQUENCY,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, format_params, outputs_params, dtype_params, spacing_params, physical_params,
                voxel_params, input_params, engine_params },
    .channels = channels,
    .recipe = &(const struct recipe){ .gives_complex = true, .prepare = prepare, .record = record },
};
