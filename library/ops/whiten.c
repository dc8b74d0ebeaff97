/* whiten: divides a spectrum by its own radial profile, as far as there is anything in it. */
#include "ops/equalize.h"
#include "ops/filter.h"

/* Up to Nyquist, so that a few slices do not make shells too wide to follow the spectrum in their plane. */
constexpr int FEWEST_SHELLS = 16;

static const struct param params[] = {
    { .name = "lowpass",
      A_LENGTH,
      ARGUMENT(lowpass),
      .help = "Keeps wavelengths longer than this, as filter does, so that finer noise is not lifted." },
    ORDER_PARAM("The steepness of lowpass, as a Butterworth order."),
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    struct space *space = &task->space;
    double longest_side = 0;

    for (int axis = 0; axis < 3; axis++)
        longest_side = fmax(longest_side, space->n[axis] > 1 ? space->n[axis] * space->spacing[axis] : 0);
    task->keeps_smooth_part = task->args.strength == 0;
    return narrow_shells(task, PART_VOLUME, space,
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

static void compute(struct run *run, const struct task *task)
{
    const struct arguments *args = &task->args;
    const struct arguments lowpass = {
        .lowpass = args->lowpass, .order = args->order, .highpass = NAN, .bfactor = NAN, .power = NAN
    };
    struct gain gain = filter_gain_of(&lowpass, &task->space);
    struct measure measure;
    struct analysis analysis = analyse_and_measure(run, task, false, &measure);
    const int32_t shells = measure.shells.shells;
    const double nyquist_shell = nyquist_of(&task->space) / measure.shell_width;
    struct profile_args profile = { .sums = measure.shells.sums,
                                    .shells = shells,
                                    .nyquist_shell = (int32_t)fmin(nyquist_shell + 1e-6, shells - 1),
                                    .sites = measure.sites,
                                    .knots = run_take(run, sizeof(struct knot) * shells) };

    run_profile(run, 0, (struct extent){ shells, 1, 1 }, &profile);
    gain.kind = isnan(args->lowpass) ? GAIN_PROFILE : GAIN_FILTERED_PROFILE;
    gain.profile =
        (struct profile){ .knots = profile.knots,
                          .last_shell = (float)(shells - 1),
                          .to_shells = (float)(1 / (task->space.mean_spacing * measure.shell_width)),
                          .weight = (float)(-args->strength / 2) };
    emit_rescaled(run, &analysis, gain, &measure.region,
                  (struct goal){ .level = analysis.level, .power = 1 - args->strength });
}

const struct operation whiten_operation = {
    .name = "whiten",
    .summary = "Flattens the radial power spectrum. A mask says where it is measured.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { strength_params, params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = (const struct channel[]){ { "whitened", CHANNEL_SIGNED, true,
                                            "The whitened volume, of mean 0 and variance 1 in the mask." },
                                          END_OF_TABLE },
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
