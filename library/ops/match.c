/* match: gives a volume the sharpness of a reference, by the ratio of their radial spectra. */
#include "ops/equalize.h"

constexpr int SHELLS_PER_BAND = 4;
constexpr int NYQUIST_BAND = BANDS_PER_CYCLE / 2;
constexpr int CORNER_BAND = BANDS_PER_CYCLE * 7 / 8; /* just over sqrt(3) / 2 cycles */
constexpr double MOST_SPACING_RATIO = 100;

static const struct param params[] = {
    { .name = "intensity",
      CHOICES("volume", "reference"),
      ARGUMENT(takes_intensity),
      .preset = "volume",
      .help = "Whose scale and offset the result has. reference gives it that one's mean and deviation." },
    END_OF_TABLE,
};

/* The voxel that bands are counted in is the coarser of the two. */
static double band_width(const struct task *task)
{
    return 1 / (BANDS_PER_CYCLE * fmax(finest_spacing(&task->space), finest_spacing(&task->reference_space)));
}

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    const double own = finest_spacing(&task->space), other = finest_spacing(&task->reference_space);
    const double shell_width = band_width(task) / SHELLS_PER_BAND;

    if (fmax(own / other, other / own) > MOST_SPACING_RATIO)
        return fail(err, ERR_BAD_VOLUME,
                    "the volume's spacing is %g and the reference's %g, too unlike to compare their detail; "
                    "mend the header that has the wrong spacing or unit",
                    own, other);
    task->keeps_smooth_part = true;
    task->in_input_units = !task->args.takes_intensity;
    /* Of one size, neither is the other with padding, and a flat background is more likely part of both. */
    task->minds_padding[PART_REFERENCE] =
        memcmp(task->space.n, task->reference_space.n, sizeof task->space.n) != 0;
    task->minds_padding[PART_VOLUME] = task->minds_padding[PART_REFERENCE] && !task->has[PART_MASK];
    return narrow_shells(task, PART_VOLUME, &task->space, shell_width, err) &&
           narrow_shells(task, PART_REFERENCE, &task->reference_space, shell_width, err);
}

static struct measured_spectrum in_bands(const struct task *task, const struct measure *measure)
{
    return (struct measured_spectrum){ .sums = measure->shells.sums,
                                       .shells = measure->shells.shells,
                                       .bands_per_shell = measure->shell_width / band_width(task),
                                       .sites = measure->sites,
                                       .level = measure->level };
}

static struct gain gain_between(struct run *run, const struct task *task, const struct measure *volume,
                                const struct measure *reference)
{
    /* A coarser reference says nothing of what lies past its Nyquist frequency. */
    const bool is_coarser = finest_spacing(&task->reference_space) > 1.01 * finest_spacing(&task->space);
    const struct extent bands = { 1 + (is_coarser ? NYQUIST_BAND : CORNER_BAND), 1, 1 };
    const bool is_rounded = task->volumes[PART_VOLUME].type < SAMPLE_F16 && !task->has[PART_MASK];
    struct band_ratio_args ratio = { .volume = in_bands(task, volume),
                                     .reference = in_bands(task, reference),
                                     .integers = is_rounded ? volume->part_level : nullptr,
                                     .ratios = run_take(run, sizeof(struct band_ratio) * bands.nx) };
    struct transfer_args transfer = { ratio.ratios, bands.nx, run_take(run, sizeof(struct knot) * bands.nx) };

    run_band_ratio(run, 0, bands, &ratio);
    run_transfer(run, 0, bands, &transfer);
    return (
        struct gain){ .kind = GAIN_PROFILE,
                      .profile = { .knots = transfer.knots,
                                   .last_shell = (float)(bands.nx - 1),
                                   .to_shells = (float)(1 / (task->space.mean_spacing * band_width(task))),
                                   .weight = (float)task->args.strength } };
}

static void compute(struct run *run, const struct task *task)
{
    struct measure volume, reference = measure_reference(run, task, task->args.takes_intensity);
    struct analysis analysis = analyse_and_measure(run, task, true, &volume);
    struct synthesis synthesis = synthesis_of(&analysis, gain_between(run, task, &volume, &reference));

    synthesis.keeps_mean = true;
    if (task->args.takes_intensity)
        emit_rescaled(run, &analysis, synthesis.gain, &volume.region,
                      (struct goal){ .level = reference.part_level, .like = reference.moments, .power = 1 });
    else
        emit_components(run, task, &analysis, synthesis, nullptr);
}

const struct operation match_operation = {
    .name = "match",
    .summary = "Gives the volume the sharpness of the reference, which may have another size and spacing. A "
               "mask says where the volume is measured.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_REFERENCE] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { strength_params, params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = (const struct channel[]){ { "matched", CHANNEL_INTENSITY, true, "The matched volume." },
                                          END_OF_TABLE },
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute },
};
