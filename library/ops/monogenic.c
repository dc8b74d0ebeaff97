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
    { FEATURE_COMPONENT, 0 }, { FEATURE_COMPONENT, 1 }, { FEATURE_COMPONENT, 2 }, { FEATURE_COMPONENT, 3 },
    { FEATURE_AMPLITUDE, 0 }, { FEATURE_PHASE, 0 },     DIRECTION_FEATURES,
};

struct monogenic {
    struct band band;
};

static const struct param params[] = {
    LOG_GABOR_PARAMS(struct monogenic, 8, "The centre wavelength of the band."), END_OF_TABLE
};

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    for (size_t i = 0; i < step->output_count; i++)
        step->in_input_units |= features[step->outputs[i].index].kind <= FEATURE_AMPLITUDE;
    return resolve_wavelength(step, &((struct monogenic *)step->own)->band, 8, err);
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct monogenic *own = own_arguments(step);
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);
    const struct bands_value band = log_gabor_bands(g, &analysis, &own->band, 1, 1);

    for (size_t i = 0; i < step->output_count; i++)
        out->channels[i] =
            feature_of_bands(g, band, features[step->outputs[i].index], (struct scalar_value){});
}

const struct operation monogenic_operation = {
    .name = "monogenic",
    .formulas = 1,
    .summary = "Local amplitude, phase and direction at one wavelength.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, mirror_params, IN_SPACE_PARAMS },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record },
};
