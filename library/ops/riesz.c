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

enum riesz_band : int { BAND_NONE, BAND_LOG_GABOR, BAND_LAPLACIAN };

struct riesz {
    enum riesz_band kind;
    double sigma;
    struct band band;
};

static const struct param params[] = {
    { .name = "band",
      CHOICES("none", "log-gabor", "log"),
      OWN(struct riesz, kind),
      .preset = "none",
      .help = "A band-pass to apply too: log-Gabor, or the Laplacian of a Gaussian as the IBSI defines it." },
    { .name = "sigma",
      A_LENGTH,
      OWN(struct riesz, sigma),
      .preset_text = "1 voxel",
      .help = "The Gaussian's deviation, for band=log." },
    LOG_GABOR_PARAMS(struct riesz, 8, "The centre wavelength, for band=log-gabor."),
    BOUNDARY_PARAM(nullptr, "mirror with a band, else periodic"),
    END_OF_TABLE,
};

static bool knows_channel(const char *name, enum channel_kind *kind)
{
    size_t letters = strspn(name, "xyz");

    *kind = CHANNEL_SIGNED;
    return letters >= 1 && letters <= MAX_ORDER && !name[letters];
}

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    struct riesz *own = (struct riesz *)step->own;

    if (own->kind != BAND_LAPLACIAN && !isnan(own->sigma))
        return fail(err, ERR_BAD_PARAMETER, "sigma has no effect without band=log");
    if (own->kind != BAND_LOG_GABOR && !isnan(own->band.wavelength))
        return fail(err, ERR_BAD_PARAMETER, "wavelength has no effect without band=log-gabor");
    step->in_input_units = true;
    if (own->kind == BAND_LAPLACIAN && isnan(own->sigma))
        own->sigma = step->space.mean_spacing;
    if (step->edges.boundary == PARAM_UNSET)
        step->edges.boundary = own->kind == BAND_NONE ? BOUNDARY_PERIODIC : BOUNDARY_MIRROR;
    return own->kind != BAND_LOG_GABOR || resolve_wavelength(step, &own->band, 8, err);
}

static struct gain gain_of(const struct riesz *own, const struct space *space)
{
    if (own->kind == BAND_LAPLACIAN)
        return (struct gain){ .kind = GAIN_LAPLACIAN,
                              .laplacian_decay =
                                  (float)fmin(2 * pow(PI * own->sigma / space->mean_spacing, 2), FLT_MAX) };
    return own->kind == BAND_LOG_GABOR ? log_gabor_gain(&own->band, space, own->band.wavelength)
                                       : (struct gain){ .kind = GAIN_ONE };
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);

    for (size_t i = 0; i < step->output_count; i++) {
        int32_t power[3] = {};

        for (const char *letter = step->outputs[i].name; *letter; letter++)
            power[*letter - 'x']++;
        out->channels[i] = without_mean(g, &analysis, gain_of(own_arguments(step), &step->space), power);
    }
}

const struct operation riesz_operation = {
    .name = "riesz",
    .formulas = 1,
    .summary = "The Riesz transform, which turns a cosine into a sine along every direction at once.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, IN_SPACE_PARAMS },
    .channels = channels,
    .recipe = &(const struct recipe){ .knows_channel = knows_channel, .prepare = prepare, .record = record },
};
