/* monogenic: one log-Gabor band with its Riesz transform, as local amplitude, phase and direction. */
#include "ops/bands.h"

static const struct channel channels[] = {
    { "even", CHANNEL_SIGNED, false, "The band-passed volume." },
    { "odd_x", CHANNEL_SIGNED, false, "Its Riesz transform along x." },
    { "odd_y", CHANNEL_SIGNED, false, "The same along y." },
    { "odd_z", CHANNEL_SIGNED, false, "The same along z." },
    { "amplitude", CHANNEL_MAGNITUDE, true, "The local amplitude." },
    { "phase", CHANNEL_PHASE, true, "The local phase: " PHASE_HELP },
    DIRECTION_CHANNELS,
    END_OF_TABLE,
};

static const struct feature features[] = {
    { FEATURE_PART, 0 },      { FEATURE_PART, 1 },  { FEATURE_PART, 2 }, { FEATURE_PART, 3 },
    { FEATURE_AMPLITUDE, 0 }, { FEATURE_PHASE, 0 }, DIRECTION_FEATURES,
};

static const struct param params[] = { LOG_GABOR_PARAMS(8, "The centre wavelength of the band."),
                                       END_OF_TABLE };

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    for (size_t i = 0; i < task->output_count; i++)
        task->in_input_units |= features[task->outputs[i].index].kind <= FEATURE_AMPLITUDE;
    return resolve_wavelength(task, 8, err);
}

static void power_of(const struct output *output, int32_t power[3])
{
    if (features[output->index].part > 0)
        power[features[output->index].part - 1] = 1;
}

static void compute(struct run *run, const struct task *task)
{
    struct analysis analysis = analyse(run, task, PART_VOLUME, &task->space);

    if (last_feature_kind(task, features) == FEATURE_PART)
        emit_components(run, task, &analysis,
                        synthesis_of(&analysis, log_gabor_gain(task, task->args.wavelength)), power_of);
    else
        emit_features(run, task, &analysis, &(struct band_plan){ .features = features, .scales = 1 });
}

const struct operation monogenic_operation = {
    .name = "monogenic",
    .summary = "Local amplitude, phase and direction at one wavelength.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, mirror_params, IN_SPACE_PARAMS },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
