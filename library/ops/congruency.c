/* congruency: where the phases of several bands agree, above a threshold found from the noise. */
#include "ops/bands.h"

static const struct channel channels[] = {
    { "congruency", CHANNEL_FRACTION, true, "Edges and ridges, from 0 to 1, whatever their contrast." },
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

/* From the median of |e_0| to T, but for the gain of the bands. */
static double noise_factor(const struct task *task)
{
    /* The mean and deviation of the energy of white noise, over that of e, for 1, 2 and 3 live axes. */
    static const double energy[][2] = { { 1.2533, 0.6551 }, { 1.2951, 0.5680 }, { 1.3126, 0.5266 } };
    const double median_of_normal = 0.67449;
    const double *of_noise = energy[task->space.live_axes ? task->space.live_axes - 1 : 0];

    return (of_noise[0] + task->args.noise_k * of_noise[1]) / median_of_normal;
}

static const struct selection *median_size(struct run *run, const struct task *task, const float *values,
                                           const uint8_t *foreground)
{
    static const int32_t digit_bounds[] = { MEDIAN_BITS, 20, 10, 0 };
    struct median_args median = { .values = values,
                                  .foreground = foreground,
                                  .selection = run_take(run, sizeof(struct selection)) };

    for (size_t digit = 1; digit < COUNT_OF(digit_bounds); digit++) {
        median.high_bit = digit_bounds[digit - 1];
        median.low_bit = digit_bounds[digit];
        run_median(run, 0, extent_of(task->space.n), &median);
    }
    return median.selection;
}

static const float *find_threshold(struct run *run, const struct task *task, const struct analysis *analysis,
                                   const float *even, const uint8_t *foreground)
{
    struct noise_gain_args args = { .lattice = analysis->spectrum.lattice,
                                    .first_band = log_gabor_gain(task, task->args.wavelength).log_gabor,
                                    .log_multiplier = (float)log(task->args.multiplier),
                                    .scales = (int32_t)task->args.scales,
                                    .selection =
                                        foreground ? median_size(run, task, even, foreground) : nullptr,
                                    .factor = noise_factor(task),
                                    .given = task->args.threshold,
                                    .level = analysis->level,
                                    .threshold = run_take(run, sizeof(float)),
                                    .report = run_report(run) };

    run_noise_gain(run, 0, foreground ? radial_extent(&args.lattice) : (struct extent){ 1, 1, 1 }, &args);
    return args.threshold;
}

static void compute(struct run *run, const struct task *task)
{
    bool automatic = isnan(task->args.threshold) && last_feature_kind(task, features) >= FEATURE_CONGRUENCY;
    struct foreground_args foreground = { .is_mask = task->has[PART_MASK],
                                          .foreground = automatic ? run_take(run, site_count(task->space.n))
                                                                  : nullptr };
    struct analysis analysis = analysis_begin(run, task, &task->space);
    struct samples samples = part_samples(run, task, PART_VOLUME);

    analysis_finish(run, task, &analysis, &samples);
    foreground.samples = foreground.is_mask ? surveyed_part(run, task, PART_MASK) : samples;
    if (automatic)
        run_foreground(run, foreground.samples.type, extent_of(task->space.n), &foreground);
    if (foreground.is_mask)
        run_give(run, foreground.samples.data);
    run_give(run, samples.data);
    emit_features(
        run, task, &analysis,
        &(struct band_plan){ features, (int32_t)task->args.scales, find_threshold, foreground.foreground });
}

const struct operation congruency_operation = {
    .name = "congruency",
    .summary = "Phase congruency and symmetry: edges and ridges that do not depend on contrast. A mask says "
               "where to measure the noise.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
