/* whiten: divides a spectrum by its own radial profile, as far as there is anything in it. */
#include "ops/equalize.h"
#include "ops/filter.h"

/* Up to Nyquist, so that a few slices do not make shells too wide to follow the spectrum in their plane. */
constexpr int FEWEST_SHELLS = 16;

struct whiten {
    double strength, lowpass, order;
};

static const struct param params[] = {
    STRENGTH_PARAM(struct whiten),
    { .name = "lowpass",
      A_LENGTH,
      OWN(struct whiten, lowpass),
      .help = "Keeps wavelengths longer than this, as filter does, so that finer noise is not lifted." },
    ORDER_PARAM(struct whiten, "The steepness of lowpass, as a Butterworth order."),
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    struct space *space = &step->space;
    double longest_side = 0;

    for (int axis = 0; axis < 3; axis++)
        longest_side = fmax(longest_side, space->n[axis] > 1 ? space->n[axis] * space->spacing[axis] : 0);
    return narrow_shells(step, PART_VOLUME, space,
                         1 / fmin(longest_side, 2 * FEWEST_SHELLS * finest_spacing(space)), err);
}

/* The lowest among the axes that are about as fine as any: thick slices do not count. */
static double nyquist_of(const struct space *space)
{
    const double finest = finest_spacing(space);
    double spacing = finest;

    for (int axis = 0; axis < 3; axis++)
        if (space->n[axis] > 1 && space->spacing[axis] < 1.26 * finest)
            spacing = fmax(spacing, space->spacing[axis]);
    return 0.5 / spacing;
}

static struct gain_value gain_of(struct graph *g, const struct step *step, const struct measure *measure)
{
    const struct whiten *own = own_arguments(step);
    const struct filter lowpass = {
        .lowpass = own->lowpass, .order = own->order, .highpass = NAN, .bfactor = NAN, .power = NAN
    };
    const struct shells *shells = &measure->shells;
    struct profile_args *profile = record_pass(
        g, profile, 0, ((struct extent){ shells->count, 1, 1 }), .shells = shells->count,
        .nyquist_shell = (int32_t)fmin(nyquist_of(&step->space) / shells->width + 1e-6, shells->count - 1),
        .sites = measure->sites);
    struct gain gain = filter_gain_of(&lowpass, &step->space);

    gain.kind = isnan(own->lowpass) ? GAIN_PROFILE : GAIN_FILTERED_PROFILE;
    gain.profile = (struct profile){ .last_shell = (float)(shells->count - 1),
                                     .to_shells = (float)(1 / (step->space.mean_spacing * shells->width)),
                                     .weight = (float)(-own->strength / 2) };
    reads(g, &profile->sums, shells->sums);
    return (struct gain_value){ gain, writes_table(g, (const void *)&profile->knots,
                                                   sizeof(struct knot) * shells->count) };
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct whiten *own = own_arguments(step);
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);
    const struct region_value region = region_of(g, in->volume, (struct padding){}, in->mask);
    const struct measure measure =
        is_whole(&region) ? measure_of(g, &analysis) : measure_region(g, in->volume, &region, &step->space);
    const struct volume_value white =
        as_working_values(g, &analysis, gain_of(g, step, &measure), own->strength == 0);

    out->channels[0] = rescaled(g, white, &region,
                                (struct goal_value){ .level = analysis.level, .power = 1 - own->strength });
}

const struct operation whiten_operation = {
    .name = "whiten",
    .formulas = 1,
    .summary = "Flattens the radial power spectrum. A mask says where it is measured.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = (const struct channel[]){ { "whitened", CHANNEL_SIGNED, true,
                                            "The whitened volume, of mean 0 and variance 1 in the mask." },
                                          END_OF_TABLE },
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record },
};
