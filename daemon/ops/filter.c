/* filter: radial low-pass, high-pass, B-factor and power-law filters, multiplied together. */
#include "ops/analysis.h"

static const struct channel channels[] = { { "filtered", CHANNEL_INTENSITY, true, "The filtered volume." },
                                           END_OF_TABLE };

static const struct param params[] = {
    { .name = "lowpass", A_LENGTH, ARGUMENT(lowpass), .help = "Keeps wavelengths longer than this." },
    { .name = "highpass", A_LENGTH, ARGUMENT(highpass), .help = "Keeps wavelengths shorter than this." },
    { .name = "order",
      .type = PARAM_REAL,
      ARGUMENT(order),
      .min = 0.5,
      .max = 32,
      .preset = "4",
      .help = "The steepness of lowpass and highpass, as a Butterworth order." },
    { .name = "bfactor",
      .type = PARAM_REAL,
      ARGUMENT(bfactor),
      .min = -1e30,
      .max = 1e30,
      .unit = "the volume's unit of length, squared",
      .help = "B in exp(-B |k|^2 / 4): positive blurs, negative sharpens." },
    { .name = "power",
      .type = PARAM_REAL,
      ARGUMENT(power),
      .min = -8,
      .max = 8,
      .help = "p in (2 pi |k|)^p, with DC 0. 2 is minus the Laplacian." },
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    const struct arguments *args = &task->args;

    if (isnan(args->lowpass) && isnan(args->highpass) && isnan(args->bfactor) && isnan(args->power))
        return fail(err, ERR_BAD_PARAMETER,
                    "filter needs at least one of lowpass, highpass, bfactor and power");
    task->in_input_units = isnan(args->power);
    return true;
}

static struct radial_filter filter_of(const struct arguments *args, double unit)
{
    struct radial_filter filter = { .lowpass = !isnan(args->lowpass),
                                    .highpass = !isnan(args->highpass),
                                    .power = !isnan(args->power),
                                    .order = (float)args->order,
                                    .power_scale = 1 };

    if (filter.lowpass)
        filter.log_lowpass = (float)log(args->lowpass / unit);
    if (filter.highpass)
        filter.log_highpass = (float)log(args->highpass / unit);
    if (filter.power) {
        filter.exponent = (float)args->power;
        filter.power_scale = (float)pow(2 * PI / unit, args->power);
    }
    if (!isnan(args->bfactor))
        filter.quarter_bfactor = (float)fmax(fmin(args->bfactor / (4 * unit * unit), FLT_MAX), -FLT_MAX);
    return filter;
}

static void compute(struct run *run, const struct task *task)
{
    struct analysis analysis = analyse(run, task, PART_VOLUME, &task->space);
    struct gain gain = { .kind = GAIN_FILTER, .filter = filter_of(&task->args, task->space.mean_spacing) };
    struct synthesis synthesis = synthesis_of(&analysis, gain);

    synthesis.keeps_mean = !gain.filter.highpass && !gain.filter.power;
    emit_components(run, task, &analysis, synthesis, nullptr);
}

const struct operation filter_operation = {
    .name = "filter",
    .summary = "Low-pass, high-pass, B-factor and power-law filters, alone or together.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, periodic_params, IN_SPACE_PARAMS },
    .channels = channels,
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
