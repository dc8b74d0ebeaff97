/* congruency: where the phases of several bands agree, above a threshold found from the noise. */
#include "ops/bands.h"
#include "ops/noise.h"

static const struct channel channels[] = {
    { "congruency", CHANNEL_FRACTION, true,
      "Edges and ridges, from 0 to 1. Faint ones count as much as strong ones, if they stand above the noise "
      "and no strong one is near." },
    { "symmetry", CHANNEL_FRACTION, false, "Ridges and blobs, bright or dark." },
    { "bright", CHANNEL_FRACTION, false, "Bright ridges and blobs." },
    { "dark", CHANNEL_FRACTION, false, "Dark ridges and blobs." },
    { "asymmetry", CHANNEL_FRACTION, false, "Step edges." },
    { "phase", CHANNEL_PHASE, false, "The phase of the bands' sum: " PHASE_HELP },
    DIRECTION_CHANNELS,
    END_OF_TABLE,
};

static const struct feature features[] = {
    { FEATURE_CONGRUENCY, 0 }, { FEATURE_SYMMETRY, 0 }, { FEATURE_BRIGHT, 0 }, { FEATURE_DARK, 0 },
    { FEATURE_ASYMMETRY, 0 },  { FEATURE_PHASE, 0 },    DIRECTION_FEATURES,
};

struct congruency {
    struct band band;
    int64_t scales;
    double multiplier, threshold, noise_k;
};

static const struct param params[] = {
    { .name = "scales",
      .type = PARAM_INTEGER,
      OWN(struct congruency, scales),
      .min = 2,
      .max = MAX_SCALES,
      .preset = "4",
      .help = "The number of bands." },
    LOG_GABOR_PARAMS(struct congruency, 3, "The centre wavelength of the finest band."),
    { .name = "multiplier",
      .type = PARAM_REAL,
      OWN(struct congruency, multiplier),
      .min = 1.01,
      .max = 10,
      .preset = "2.1",
      .help = "From one band's wavelength to the next." },
    { .name = "threshold",
      .type = PARAM_REAL,
      OWN(struct congruency, threshold),
      .min = 0,
      .max = 1e300,
      .preset_text = "found from the noise",
      .unit = "the voxels' own",
      .help = "The local energy that counts as noise." },
    { .name = "noise_k",
      .type = PARAM_REAL,
      OWN(struct congruency, noise_k),
      .min = 0,
      .max = 100,
      .preset = "3",
      .help = "How many deviations above the noise's mean energy the automatic threshold lies." },
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    return resolve_wavelength(step, &((struct congruency *)step->own)->band, 3, err);
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct congruency *own = own_arguments(step);
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);
    const struct bands_value bands =
        log_gabor_bands(g, &analysis, &own->band, (int32_t)own->scales, own->multiplier);
    const struct threshold threshold =
        isnan(own->threshold)
            ? noise_threshold(g, in, &analysis,
                              (struct noisy_bands){ own->band, (int32_t)own->scales, own->multiplier },
                              own->noise_k)
            : given_threshold(g, analysis.level, own->threshold);

    if (isnan(own->threshold))
        step_announce(g, step, threshold.in_units, "threshold");
    for (size_t i = 0; i < step->output_count; i++)
        out->channels[i] = feature_of_bands(g, bands, features[step->outputs[i].index], threshold.working);
}

const struct operation congruency_operation = {
    .name = "congruency",
    .formulas = 1,
    .summary = "Phase congruency and symmetry: edges and ridges, by their shape rather than their contrast. "
               "For soft tissue in a CT, give clip. A mask says where to measure the noise.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record },
};
