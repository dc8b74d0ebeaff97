/* Back to space: in steps around a library's transform, or by the fused sweeps, which multiply as they go. */
#include "engine/run_state.h"

static struct monomial monomial_of(const int32_t power[3], const struct lattice *lattice)
{
    static const double factorial[] = { 1, 1, 2, 6, 24 };
    static const cfloat powers_of_minus_i[] = { { 1, 0 }, { 0, -1 }, { -1, 0 }, { 0, 1 }, { 1, 0 } };
    int32_t order = power[0] + power[1] + power[2];
    double size = sqrt(factorial[order] / (factorial[power[0]] * factorial[power[1]] * factorial[power[2]]));

    return (
        struct monomial){ { power[0], power[1], power[2] },
                          order,
                          scaled(powers_of_minus_i[order], (float)(size / (double)site_count(lattice->n))) };
}

static bool is_cropped(const struct spectrum *spectrum, const struct synthesis *synthesis)
{
    return memcmp(spectrum->lattice.n, synthesis->n, sizeof synthesis->n) != 0;
}

static void deliver(struct run *run, const struct spectrum *spectrum, const struct synthesis *synthesis,
                    const float *working, float *volume)
{
    struct deliver_args args = { .working = working,
                                 .row_stride = spectrum->lattice.n[0],
                                 .slice_stride = (size_t)spectrum->lattice.n[0] * spectrum->lattice.n[1],
                                 .restoration = synthesis->restoration,
                                 .keeps_mean = synthesis->keeps_mean,
                                 .result = volume };
    const int32_t *margin = synthesis->margin;

    args.start = margin[2] * args.slice_stride + margin[1] * args.row_stride + margin[0];
    run_deliver(run, synthesis->restoration != nullptr, extent_of(synthesis->n), &args);
}

static cfloat *multiplied(struct run *run, const struct spectrum *spectrum, const struct gain *gain,
                          const int32_t power[3])
{
    struct multiply_args multiply = { .lattice = spectrum->lattice,
                                      .gain = *gain,
                                      .monomial = monomial_of(power, &spectrum->lattice),
                                      .spectrum = spectrum->bins,
                                      .product = run_take_bins(run, &spectrum->lattice) };

    multiply.counts_patches = multiply.monomial.order > 0 && run_counts_patches(run);
    run_multiply(run, gain->kind, bins_extent(spectrum), &multiply);
    return multiply.product;
}

/* Fills in the rest of `args`. A single part may be its own ring, and is then destroyed. */
static void invert_planes(struct run *run, const struct spectrum *spectrum, struct planes_inverse_args args,
                          bool in_place)
{
    const struct lattice *lattice = &spectrum->lattice;

    args.lattice = *lattice;
    args.report = run->report;
    args.relay =
        fused_inverse_relay(spectrum->plan->fused, args.parts.count, args.features.count > 0, in_place);

    int32_t slices = args.relay.slots.value * args.relay.slices;

    args.ring = in_place
                    ? (cfloat *)args.parts.inputs[0]
                    : run_take(run, sizeof(cfloat) * args.parts.count * bin_index(lattice, 0, 0, slices));
    run_fused(run, spectrum, FUSED_planes_inverse, &args);
    if (!in_place)
        run_give(run, args.ring);
}

/* Destroys `bins`. */
static void invert(struct run *run, const struct spectrum *spectrum, cfloat *bins, float *working)
{
    const struct monomial one = { .coefficient.re = 1 };
    void *work = run_take(run, spectrum->plan->work_bytes);

    if (spectrum->plan->fused) {
        run_fused(run, spectrum, FUSED_z_inverse,
                  &(struct z_inverse_args){ .lattice = spectrum->lattice,
                                            .source.bins = bins,
                                            .bands = 1,
                                            .count = 1,
                                            .monomials = { one },
                                            .outputs = { { bins } },
                                            .counts_patches_in = -1,
                                            .report = run->report });
        invert_planes(
            run, spectrum,
            (struct planes_inverse_args){ .parts = { 1, { bins }, { one } }, .volumes = { working } }, true);
    } else if (run_is_live(run)) {
        run->backend->inverse(run->lane, spectrum->plan, bins, working, work);
    }
    run_give(run, work);
}

static void synthesise_in_steps(struct run *run, const struct spectrum *spectrum,
                                const struct synthesis *synthesis)
{
    const struct component *component = synthesis->components;
    bool cropped = is_cropped(spectrum, synthesis);
    cfloat *product = multiplied(run, spectrum, &synthesis->gain, component->power);
    float *working = cropped ? run_take_volume(run, spectrum->lattice.n) : component->volume;

    invert(run, spectrum, product, working);
    if (cropped || synthesis->restoration)
        deliver(run, spectrum, synthesis, working, component->volume);
    run_give(run, product);
    if (cropped)
        run_give(run, working);
}

/* Components that agree in order and in their power of z share one transform along z, as x and y of a Riesz
 * transform do. Returns the sweep's output for this one, which it adds if need be. */
static int output_along_z(struct run *run, struct z_inverse_args *along_z, const struct monomial *monomial)
{
    for (int i = 0; i < along_z->count; i++)
        if (along_z->monomials[i].order == monomial->order &&
            along_z->monomials[i].power[2] == monomial->power[2])
            return i;
    if (monomial->order > 0 && run_counts_patches(run))
        along_z->counts_patches_in = along_z->count;
    along_z->monomials[along_z->count] = *monomial;
    for (int band = 0; band < along_z->bands; band++)
        along_z->outputs[band][along_z->count] = run_take_bins(run, &along_z->lattice);
    return along_z->count++;
}

struct plane_parts run_along_z(struct run *run, const struct spectrum *spectrum,
                               const struct synthesis bands[], int count)
{
    struct plane_parts parts = { .count = count * bands->count };
    struct z_inverse_args along_z = { .lattice = spectrum->lattice,
                                      .source = z_source_of(spectrum),
                                      .bands = count,
                                      .counts_patches_in = -1,
                                      .report = run->report };

    for (int i = 0; i < bands->count; i++) {
        parts.monomials[i] = monomial_of(bands->components[i].power, &spectrum->lattice);

        int output = output_along_z(run, &along_z, &parts.monomials[i]);

        for (int band = 0; band < count; band++)
            parts.inputs[band * bands->count + i] = along_z.outputs[band][output];
    }
    for (int band = 0; band < count; band++)
        along_z.gains[band] = bands[band].gain;
    run_fused(run, spectrum, FUSED_z_inverse, &along_z);
    return parts;
}

static void synthesise_fused(struct run *run, const struct spectrum *spectrum,
                             const struct synthesis *synthesis)
{
    bool cropped = is_cropped(spectrum, synthesis);
    struct planes_inverse_args planes = { .parts = run_along_z(run, spectrum, synthesis, 1),
                                          .restoration = cropped ? nullptr : synthesis->restoration,
                                          .keeps_mean = synthesis->keeps_mean };

    for (int i = 0; i < synthesis->count; i++)
        planes.volumes[i] =
            cropped ? run_take_volume(run, spectrum->lattice.n) : synthesis->components[i].volume;
    invert_planes(run, spectrum, planes, run->lean);
    for (int i = 0; i < synthesis->count; i++)
        run_give(run, planes.parts.inputs[i]); /* one that is shared is gone the second time */
    for (int i = 0; cropped && i < synthesis->count; i++) {
        deliver(run, spectrum, synthesis, planes.volumes[i], synthesis->components[i].volume);
        run_give(run, planes.volumes[i]);
    }
}

static bool fuses_multiplier(const struct spectrum *spectrum)
{
    return spectrum->plan->fused && !spectrum->lattice.skewed;
}

void run_synthesis(struct run *run, const struct spectrum *spectrum, const struct synthesis *synthesis)
{
    struct synthesis one = *synthesis;

    if (fuses_multiplier(spectrum) && !run->lean) {
        synthesise_fused(run, spectrum, synthesis);
        return;
    }
    one.count = 1;
    for (int i = 0; i < synthesis->count; i++) {
        one.components[0] = synthesis->components[i];
        if (fuses_multiplier(spectrum))
            synthesise_fused(run, spectrum, &one);
        else
            synthesise_in_steps(run, spectrum, &one);
    }
}

bool run_fuses_features(const struct spectrum *spectrum, const struct synthesis *band, int scales)
{
    return fuses_multiplier(spectrum) && spectrum->plan->fused->has_bands && !is_cropped(spectrum, band) &&
           scales <= FUSED_MAX_BANDS;
}

void run_first_part(struct run *run, const struct spectrum *spectrum, const struct plane_parts *parts,
                    float *working)
{
    struct planes_inverse_args planes = { .parts = *parts, .volumes = { working } };

    planes.parts.count = 1;
    invert_planes(run, spectrum, planes, false);
}

void run_features_of_parts(struct run *run, const struct spectrum *spectrum, const struct plane_parts *parts,
                           const struct feature_list *features)
{
    invert_planes(run, spectrum, (struct planes_inverse_args){ .parts = *parts, .features = *features },
                  false);
}
