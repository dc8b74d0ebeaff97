/* riesz: the Riesz transform of orders 1 to 4, of the volume or of one band of it. */
#include "ops/bands.h"

constexpr int MAX_ORDER = 4;

static const struct channel channels[] = {
    { "x", CHANNEL_SIGNED, true,
      "IFFT(-i F k_x / |k|). Up to four letters, such as `xx` or `xyz`, name a higher order." },
    { "y", CHANNEL_SIGNED, true, "The same along y." },
    { "z", CHANNEL_SIGNED, true, "The same along z." },
    END_OF_TABLE,
};

static const struct param params[] = {
    { .name = "band",
      CHOICES("none", "log-gabor", "log"),
      ARGUMENT(band),
      .preset = "none",
      .help = "A band-pass to apply too: log-Gabor, or the Laplacian of a Gaussian as the IBSI defines it." },
    { .name = "sigma",
      A_LENGTH,
      ARGUMENT(sigma),
      .preset_text = "1 voxel",
      .help = "The Gaussian's deviation, for band=log." },
    LOG_GABOR_PARAMS(8, "The centre wavelength, for band=log-gabor."),
    BOUNDARY_PARAM(nullptr, "mirror with a band, else periodic"),
    END_OF_TABLE,
};

static bool knows_channel(const char *name, enum channel_kind *kind)
{
    size_t letters = strspn(name, "xyz");

    *kind = CHANNEL_SIGNED;
    return letters >= 1 && letters <= MAX_ORDER && !name[letters];
}

static void power_of(const struct output *output, int32_t power[3])
{
    for (const char *letter = output->name; *letter; letter++)
        power[*letter - 'x']++;
}

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    struct arguments *args = &task->args;

    if (args->band != BAND_LAPLACIAN && !isnan(args->sigma))
        return fail(err, ERR_BAD_PARAMETER, "sigma has no effect without band=log");
    if (args->band != BAND_LOG_GABOR && !isnan(args->wavelength))
        return fail(err, ERR_BAD_PARAMETER, "wavelength has no effect without band=log-gabor");
    task->in_input_units = true;
    if (args->band == BAND_LAPLACIAN && isnan(args->sigma))
        args->sigma = task->space.mean_spacing;
    if (args->boundary == PARAM_UNSET)
        args->boundary = args->band == BAND_NONE ? BOUNDARY_PERIODIC : BOUNDARY_MIRROR;
    return args->band != BAND_LOG_GABOR || resolve_wavelength(task, 8, err);
}

static void compute(struct run *run, const struct task *task)
{
    struct analysis analysis = analyse(run, task, PART_VOLUME, &task->space);
    struct gain gain = { .kind = GAIN_ONE };

    if (task->args.band == BAND_LOG_GABOR)
        gain = log_gabor_gain(task, task->args.wavelength);
    if (task->args.band == BAND_LAPLACIAN)
        gain = (struct gain){ .kind = GAIN_LAPLACIAN,
                              .laplacian_decay = (float)fmin(
                                  2 * pow(PI * task->args.sigma / task->space.mean_spacing, 2), FLT_MAX) };
    emit_components(run, task, &analysis, synthesis_of(&analysis, gain), power_of);
}

const struct operation riesz_operation = {
    .name = "riesz",
    .summary = "The Riesz transform, which turns a cosine into a sine along every direction at once.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, IN_SPACE_PARAMS },
    .channels = channels,
    .recipe =
        &(const struct recipe){ .knows_channel = knows_channel, .prepare = prepare, .compute = compute },
};
