/* match: gives a volume the sharpness of a reference, by the ratio of their radial spectra. */
#include "ops/equalize.h"

constexpr int SHELLS_PER_BAND = 4;
constexpr int NYQUIST_BAND = BANDS_PER_CYCLE / 2;
constexpr int CORNER_BAND = BANDS_PER_CYCLE * 7 / 8; /* just over sqrt(3) / 2 cycles */
constexpr double MOST_SPACING_RATIO = 100;

struct match {
    double strength;
    int takes_intensity;
};

static const struct param params[] = {
    STRENGTH_PARAM(struct match),
    { .name = "intensity",
      CHOICES("volume", "reference"),
      OWN(struct match, takes_intensity),
      .preset = "volume",
      .help = "Whose scale and offset the result has. reference gives it that one's mean and deviation." },
    END_OF_TABLE,
};

/* The voxel that bands are counted in is the coarser of the two. */
static double band_width(const struct step *step)
{
    return 1 / (BANDS_PER_CYCLE * fmax(finest_spacing(&step->space), finest_spacing(&step->reference_space)));
}

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    const double own = finest_spacing(&step->space), other = finest_spacing(&step->reference_space);
    const double shell_width = band_width(step) / SHELLS_PER_BAND;

    if (fmax(own / other, other / own) > MOST_SPACING_RATIO)
        return fail(err, ERR_BAD_VOLUME,
                    "the volume's spacing is %g and the reference's %g, too unlike to compare their detail; "
                    "mend the header that has the wrong spacing or unit",
                    own, other);
    step->in_input_units = !((const struct match *)step->own)->takes_intensity;
    /* Of one size, neither is the other with padding, and a flat background is more likely part of both. */
    step->minds_padding[PART_REFERENCE] =
        memcmp(step->space.n, step->reference_space.n, sizeof step->space.n) != 0;
    step->minds_padding[PART_VOLUME] = step->minds_padding[PART_REFERENCE] && !step->has[PART_MASK];
    return narrow_shells(step, PART_VOLUME, &step->space, shell_width, err) &&
           narrow_shells(step, PART_REFERENCE, &step->reference_space, shell_width, err);
}

static void reads_measure(struct graph *g, const struct step *step, struct measured_spectrum *spectrum,
                          const struct measure *measure)
{
    *spectrum = (struct measured_spectrum){ .shells = measure->shells.count,
                                            .bands_per_shell = measure->shells.width / band_width(step),
                                            .sites = measure->sites };
    reads(g, &spectrum->sums, measure->shells.sums);
    reads(g, &spectrum->level, measure->level);
}

static struct gain_value gain_between(struct graph *g, const struct step *step, const struct inputs *in,
                                      const struct measure *volume, const struct measure *reference)
{
    /* A coarser reference says nothing of what lies past its Nyquist frequency. */
    const bool is_coarser = finest_spacing(&step->reference_space) > 1.01 * finest_spacing(&step->space);
    const struct extent bands = { 1 + (is_coarser ? NYQUIST_BAND : CORNER_BAND), 1, 1 };
    struct band_ratio_args *ratio = record_pass(g, band_ratio, 0, bands);
    struct transfer_args *transfer = record_pass(g, transfer, 0, bands, .bands = bands.nx);

    reads_measure(g, step, &ratio->reference, reference);
    reads_measure(g, step, &ratio->volume, volume);
    if (in->volume.samples.type < SAMPLE_F16 && !in->mask.value)
        reads(g, &ratio->integers, in->volume.level);
    reads(g, &transfer->ratios,
          writes_table(g, (const void *)&ratio->ratios, sizeof(struct band_ratio) * bands.nx));
    return (struct gain_value){
        { .kind = GAIN_PROFILE,
          .profile = { .last_shell = (float)(bands.nx - 1),
                       .to_shells = (float)(1 / (step->space.mean_spacing * band_width(step))),
                       .weight = (float)((const struct match *)step->own)->strength } },
        writes_table(g, (const void *)&transfer->knots, sizeof(struct knot) * bands.nx)
    };
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);
    const struct region_value ours = region_of(g, in->volume, step->padding[PART_VOLUME], in->mask);
    const struct region_value theirs =
        region_of(g, in->reference, step->padding[PART_REFERENCE], (struct volume_value){});
    const struct measure volume = is_whole(&ours) && uses_cosines(step->edges)
                                      ? measure_of(g, &analysis)
                                      : measure_region(g, in->volume, &ours, &step->space);
    const struct measure reference = measure_region(g, in->reference, &theirs, &step->reference_space);
    const struct gain_value gain = gain_between(g, step, in, &volume, &reference);

    if (((const struct match *)step->own)->takes_intensity)
        out->channels[0] = rescaled(
            g, as_working_values(g, &analysis, gain, true), &ours,
            (struct goal_value){ in->reference.level, region_moments(g, in->reference, &theirs), 1 });
    else
        out->channels[0] = with_mean(g, &analysis, gain);
}

const struct operation match_operation = {
    .name = "match",
    .formulas = 1,
    .summary = "Gives the volume the sharpness of the reference, which may have another size and spacing. A "
               "mask says where the volume is measured.",
    .domain = DOMAIN_SPACE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_REFERENCE] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { params, mirror_params, IN_SPACE_PARAMS, geometry_params },
    .channels = (const struct channel[]){ { "matched", CHANNEL_INTENSITY, true, "The matched volume." },
                                          END_OF_TABLE },
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record },
};
