/* filter: radial low-pass, high-pass, B-factor and power-law filters, multiplied together. */
#include "ops/filter.h"

#include "ops/analysis.h"
#include "ops/band_check.h"

static const struct channel channels[] = { { "filtered", CHANNEL_INTENSITY, true, "The filtered volume." },
                                           END_OF_TABLE };

static const struct param params[] = {
    { .name = "lowpass",
      A_LENGTH,
      OWN(struct filter, lowpass),
      .help = "Keeps wavelengths longer than this. With a negative bfactor it is a cosine edge, two shells "
              "wide." },
    { .name = "highpass",
      A_LENGTH,
      OWN(struct filter, highpass),
      .help = "Keeps wavelengths shorter than this." },
    ORDER_PARAM(struct filter, "The steepness of lowpass and highpass, as a Butterworth order."),
    { .name = "bfactor",
      .type = PARAM_REAL,
      OWN(struct filter, bfactor),
      .min = -1e30,
      .max = 1e30,
      .unit = "the volume's unit of length, squared",
      .help = "B in exp(-B |k|^2 / 4): positive blurs, negative sharpens." },
    { .name = "power",
      .type = PARAM_REAL,
      OWN(struct filter, power),
      .min = -8,
      .max = 8,
      .help = "p in (2 pi |k|)^p, which is 0 at DC unless p is 0. 2 is minus the Laplacian." },
    END_OF_TABLE,
};

struct gain filter_gain_of(const struct filter *args, const struct space *space)
{
    const double unit = space->mean_spacing;
    const bool sharpens = args->bfactor < 0;
    struct radial_filter filter = { .lowpass = !isnan(args->lowpass) && !sharpens,
                                    .highpass = !isnan(args->highpass),
                                    .power = fabs(args->power) > 0,
                                    .order = (float)args->order,
                                    .power_scale = 1,
                                    .most_f2 = sharpens ? 0.25f : FLT_MAX };

    if (filter.lowpass)
        filter.log_lowpass = (float)log(args->lowpass / unit);
    if (!isnan(args->lowpass) && sharpens) { /* no Butterworth falls as fast as the exponential rises */
        const double half_width =
            fmin(space_shell_width(space, space->n), 1 / args->lowpass); /* DC stays whole */

        filter.cut_r = (float)(unit / args->lowpass);
        filter.per_cut_width = (float)(1 / (2 * half_width * unit));
    }
    if (filter.highpass)
        filter.log_highpass = (float)log(args->highpass / unit);
    if (filter.power) {
        filter.exponent = (float)args->power;
        filter.power_scale = (float)pow(2 * PI / unit, args->power);
    }
    if (!isnan(args->bfactor))
        filter.quarter_bfactor = (float)fmax(fmin(args->bfactor / (4 * unit * unit), FLT_MAX), -FLT_MAX);
    return (struct gain){ .kind = GAIN_FILTER, .filter = filter };
}

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    const struct filter *own = own_arguments(step);
    const struct filter highpass = {
        .highpass = own->highpass, .order = own->order, .lowpass = NAN, .bfactor = NAN, .power = NAN
    };

    if (isnan(own->lowpass) && isnan(own->highpass) && isnan(own->bfactor) && isnan(own->power))
        return fail(err, ERR_BAD_PARAMETER,
                    "filter needs at least one of lowpass, highpass, bfactor and power");
    step->in_input_units = !(fabs(own->power) > 0);
    return isnan(own->highpass) ||
           check_band(step, "highpass", own->highpass, filter_gain_of(&highpass, &step->space), err);
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);
    const struct gain gain = filter_gain_of(own_arguments(step), &step->space);

    out->channels[0] = gain.filter.highpass || gain.filter.power
                           ? without_mean(g, &analysis, gain, nullptr)
                           : with_mean(g, &analysis, (struct gain_value){ .gain = gain });
}

const struct operation filter_operation = {
    .name = "filter",
    .formulas = 1,
    .summary = "Low-pass, high-pass, B-factor and power-law filters, alone or together.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, mirror_params, IN_SPACE_PARAMS },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record },
};
