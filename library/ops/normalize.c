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

static const struct param params[] = {
    { .name = "by",
      CHOICES("direction", "magnitude", "amplitude", "none"),
      ARGUMENT(by),
      .preset = "direction",
      .help = "direction: F k / |k|. magnitude: F / |k|. amplitude: F / |F|, the phase alone. none: F." },
    FORMAT_PARAM(nullptr, "as the input came", "nii", "nii.gz", "mrc", "mrc.gz", "npy", "npy.gz", "raw",
                 "png"),
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    bool by_direction = task->args.by == BY_DIRECTION;

    if (task->args.float16)
        return fail(err, ERR_BAD_PARAMETER,
                    "normalize gives complex64, which has no float16 form; leave dtype out");
    task->in_input_units = task->args.by != BY_AMPLITUDE;
    task->result.type = RESULT_COMPLEX64;
    if (!by_direction && !task->args.outputs) {
        task->outputs[0] = (struct output){ "spectrum", CHANNEL_SPECTRUM, WHOLE_SPECTRUM };
        task->output_count = 1;
    }
    for (size_t i = 0; i < task->output_count; i++)
        if ((task->outputs[i].index == WHOLE_SPECTRUM) == by_direction)
            return fail(err, ERR_BAD_PARAMETER, "outputs: by=%s has no channel '%s'; it has %s",
                        params[0].choices[task->args.by], task->outputs[i].name,
                        by_direction ? "x, y, z" : "spectrum");
    return true;
}

static void compute(struct run *run, const struct task *task)
{
    struct analysis analysis = analyse(run, task, PART_VOLUME, &task->space);

    run_complete(run, &analysis.spectrum);

    struct peak_args peak = { analysis.spectrum.lattice, analysis.spectrum.bins,
                              run_take(run, sizeof(float)) };
    struct normalize_args args = { .lattice = analysis.spectrum.lattice,
                                   .grid = space_shifted_grid(run, &task->space),
                                   .spectrum = analysis.spectrum.bins,
                                   .level = analysis.level,
                                   .floor = peak.floor,
                                   .by = task->args.by };

    if (args.by == BY_AMPLITUDE)
        run_peak(run, 0, bins_extent(&analysis.spectrum), &peak);
    for (size_t i = 0; i < task->output_count; i++) {
        args.grid.counts_patches =
            (args.by == BY_DIRECTION || args.by == BY_MAGNITUDE) && run_counts_patches(run);
        args.axis = task->outputs[i].index;
        args.result = run_result(run, i);
        run_normalize(run, 0, extent_of(task->space.n), &args);
        run_emit(run, i, args.result);
    }
}

const struct operation normalize_operation = {
    .name = "normalize",
    .summary =
        "The complex spectrum in shifted order, times k / |k| or divided by |k| or by its own amplitude.",
    .domain = DOMAIN_FREQUENCY,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, outputs_params, dtype_params, spacing_params, physical_params, voxel_params,
                input_params, engine_params },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
