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

static const struct param params[] = {
    { .name = "scales",
      .type = PARAM_INTEGER,
      ARGUMENT(scales),
      .min = 2,
      .max = MAX_SCALES,
      .preset = "4",
      .help = "The number of bands." },
    LOG_GABOR_PARAMS(3, "The centre wavelength of the finest band."),
    { .name = "multiplier",
      .type = PARAM_REAL,
      ARGUMENT(multiplier),
      .min = 1.01,
      .max = 10,
      .preset = "2.1",
      .help = "From one band's wavelength to the next." },
    { .name = "threshold",
      .type = PARAM_REAL,
      ARGUMENT(threshold),
      .min = 0,
      .max = 1e300,
      .preset_text = "found from the noise",
      .unit = "the voxels' own",
      .help = "The local energy that counts as noise." },
    { .name = "noise_k",
      .type = PARAM_REAL,
      ARGUMENT(noise_k),
      .min = 0,
      .max = 100,
      .preset = "3",
      .help = "How many deviations above the noise's mean energy the automatic threshold lies." },
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    return resolve_wavelength(task, 3, err);
}

static void compute(struct run *run, const struct task *task)
{
    float *threshold = run_take(run, sizeof *threshold);
    struct analysis analysis = analysis_begin(run, task, &task->space);
    struct samples samples = part_samples(run, task, PART_VOLUME);

    analysis_finish(run, task, &analysis, &samples);
    if (last_feature_kind(task, features) >= FEATURE_CONGRUENCY)
        find_threshold(run, task, &analysis, &samples, threshold);
    run_give(run, samples.data);
    emit_features(run, task, &analysis,
                  &(struct band_plan){ features, (int32_t)task->args.scales, threshold });
}

const struct operation congruency_operation = {
    .name = "congruency",
    .summary = "Phase congruency and symmetry: edges and ridges, by their shape rather than their contrast. "
               "For soft tissue in a CT, give clip. A mask says where to measure the noise.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
