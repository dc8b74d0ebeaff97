/* whiten and match: both divide a spectrum by its own radial profile, and match multiplies by another's. */
#include "ops/shell_sums.h"

static const struct param params[] = {
    { .name = "strength",
      .type = PARAM_REAL,
      ARGUMENT(strength),
      .min = 0,
      .max = 2,
      .preset = "1",
      .help = "How far to go: 0 leaves the spectrum as it is, 1 gives it the new shape in full." },
    END_OF_TABLE,
};

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    task->keeps_smooth_part = task->has[PART_REFERENCE];
    for (int part = PART_VOLUME; part <= PART_REFERENCE && task->has[part]; part++) {
        const struct space *space = part == PART_VOLUME ? &task->space : &task->reference_space;
        int32_t size[3];

        transform_size(&task->args, space->n, size);
        if (shell_count(space, size) > MAX_SHELLS)
            return fail(err, ERR_TOO_LARGE, "the %s has more than %d shells", part_names[part], MAX_SHELLS);
    }
    return true;
}

/* The gain's part P^weight, for the spectrum of `of` and on the lattice of `result`. `args` carries the
 * gain's constant factor from one profile to the next. */
static struct profile profile_of(struct run *run, struct analysis *of, const struct analysis *result,
                                 double weight, double scale, struct profile_args *args)
{
    const int32_t *n = of->spectrum.lattice.n;
    struct shells_args shells = sum_shells(run, of, nullptr);

    args->sums = shells.sums;
    args->shells = shells.shells;
    args->knots = run_take(run, sizeof(struct knot) * shells.shells);
    args->level = of->level;
    args->log2_scale = log2(scale / (double)site_count(n));
    args->weight = weight;
    run_profile(run, 0, (struct extent){ shells.shells, 1, 1 }, args);
    args->log2_so_far = args->log2_factor;
    return (struct profile){ .knots = args->knots,
                             .last_shell = (float)(shells.shells - 1),
                             .to_shells =
                                 (float)(1 / (result->space->mean_spacing * space_shell_width(of->space, n))),
                             .weight = (float)weight };
}

static void compute(struct run *run, const struct task *task)
{
    bool matches = task->has[PART_REFERENCE];
    double weight = task->args.strength / 2;
    struct analysis volume = analyse(run, task, PART_VOLUME, &task->space);
    bool needs_dc = matches && is_padded(&task->args);

    if (needs_dc)
        run_complete(run, &volume.spectrum);

    struct profile_args profile = { .result_level = volume.level,
                                    .result_dc = needs_dc ? volume.spectrum.bins : nullptr,
                                    .result_sites = (double)site_count(volume.spectrum.lattice.n),
                                    .log2_factor = run_take(run, sizeof(double)),
                                    .restoration = run_take(run, sizeof(struct restoration)) };
    struct synthesis synthesis =
        synthesis_of(&volume, (struct gain){ .kind = matches ? GAIN_TWO_PROFILES : GAIN_PROFILE });

    synthesis.gain.profiles[0] =
        profile_of(run, &volume, &volume, -weight, matches ? task->space.voxel_volume : 1, &profile);
    if (matches) {
        struct analysis reference = analyse(run, task, PART_REFERENCE, &task->reference_space);

        synthesis.gain.profiles[1] =
            profile_of(run, &reference, &volume, weight, task->reference_space.voxel_volume, &profile);
        run_give(run, reference.spectrum.bins);
    }
    synthesis.restoration = profile.restoration;
    synthesis.keeps_mean = matches;
    emit_components(run, task, &volume, synthesis, nullptr);
}

static const struct recipe recipe = { .prepare = prepare, .compute = compute };

const struct operation whiten_operation = {
    .name = "whiten",
    .summary = "Flattens the radial power spectrum.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { params, mirror_params, IN_SPACE_PARAMS },
    .channels = (const struct channel[]){ { "whitened", CHANNEL_SIGNED, true,
                                            "The whitened volume, of mean 0 and variance near 1." },
                                          END_OF_TABLE },
    .recipe = &recipe,
};

const struct operation match_operation = {
    .name = "match",
    .summary = "Gives the volume the radial power spectrum of the reference, which may have another size and "
               "spacing.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_REFERENCE] = PART_REQUIRED },
    .params = { params, mirror_params, IN_SPACE_PARAMS },
    .channels =
        (const struct channel[]){
            { "matched", CHANNEL_INTENSITY, true, "The matched volume, with its own mean." }, END_OF_TABLE },
    .recipe = &recipe,
};
