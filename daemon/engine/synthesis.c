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
    run_deliver(run, synthesis->restoration != NULL, extent_of(synthesis->n), &args);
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

void run_volume_of_rows(struct run *run, const struct spectrum *spectrum, const cfloat *rows, float *working)
{
    run_fused(run, spectrum, FUSED_rows_inverse,
              &(struct rows_inverse_args){ .lattice = spectrum->lattice,
                                           .count = 1,
                                           .spectra = { rows },
                                           .volumes = { working },
                                           .report = run->report });
}

/* Destroys `bins`. */
static void invert(struct run *run, const struct spectrum *spectrum, cfloat *bins, float *working)
{
    const struct monomial one = { .coefficient.re = 1 };
    void *work = run_take(run, spectrum->plan->work_bytes);

    if (spectrum->plan->fused) {
        run_fused(run, spectrum, FUSED_z_inverse,
                  &(struct z_inverse_args){ .lattice = spectrum->lattice,
                                            .input = bins,
                                            .count = 1,
                                            .outputs = { bins },
                                            .monomials = { one },
                                            .counts_patches_in = -1,
                                            .report = run->report });
        run_fused(run, spectrum, FUSED_y_inverse,
                  &(struct y_inverse_args){ spectrum->lattice, 1, { bins }, { bins }, { one } });
        run_volume_of_rows(run, spectrum, bins, working);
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
    along_z->outputs[along_z->count] = run_take_bins(run, &along_z->lattice);
    return along_z->count++;
}

void run_synthesis_of_rows(struct run *run, const struct spectrum *spectrum,
                           const struct synthesis *synthesis, const cfloat *rows[])
{
    struct y_inverse_args along_y = { .lattice = spectrum->lattice, .count = synthesis->count };
    struct z_inverse_args along_z = { .lattice = spectrum->lattice,
                                      .input = spectrum->bins,
                                      .forward_first = spectrum->lacks_z,
                                      .level = spectrum->lacks_z ? spectrum->survey.args.samples.level : NULL,
                                      .gain = synthesis->gain,
                                      .counts_patches_in = -1,
                                      .report = run->report };
    int readers[FUSED_MAX_OUTPUTS] = { 0 }, source[FUSED_MAX_OUTPUTS];

    for (int i = 0; i < along_y.count; i++) {
        along_y.monomials[i] = monomial_of(synthesis->components[i].power, &spectrum->lattice);
        source[i] = output_along_z(run, &along_z, &along_y.monomials[i]);
        readers[source[i]]++;
    }
    for (int i = 0; i < along_y.count; i++) {
        along_y.inputs[i] = along_z.outputs[source[i]];
        rows[i] = along_y.outputs[i] =
            readers[source[i]] == 1 ? along_z.outputs[source[i]] : run_take_bins(run, &spectrum->lattice);
    }
    run_fused(run, spectrum, FUSED_z_inverse, &along_z);
    run_fused(run, spectrum, FUSED_y_inverse, &along_y);
    for (int i = 0; i < along_z.count; i++)
        if (readers[i] > 1)
            run_give(run, along_z.outputs[i]);
}

static void synthesise_fused(struct run *run, const struct spectrum *spectrum,
                             const struct synthesis *synthesis)
{
    bool cropped = is_cropped(spectrum, synthesis);
    struct rows_inverse_args rows = { .lattice = spectrum->lattice,
                                      .count = synthesis->count,
                                      .restoration = cropped ? NULL : synthesis->restoration,
                                      .keeps_mean = synthesis->keeps_mean,
                                      .report = run->report };

    run_synthesis_of_rows(run, spectrum, synthesis, rows.spectra);
    for (int i = 0; i < rows.count; i++)
        rows.volumes[i] =
            cropped ? run_take_volume(run, spectrum->lattice.n) : synthesis->components[i].volume;
    run_fused(run, spectrum, FUSED_rows_inverse, &rows);
    for (int i = 0; i < rows.count; i++) {
        run_give(run, rows.spectra[i]);
        if (cropped) {
            deliver(run, spectrum, synthesis, rows.volumes[i], synthesis->components[i].volume);
            run_give(run, rows.volumes[i]);
        }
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

bool run_fuses_features(const struct spectrum *spectrum, const struct synthesis *synthesis, int scales)
{
    return fuses_multiplier(spectrum) && !is_cropped(spectrum, synthesis) && scales <= FUSED_MAX_BANDS;
}

void run_features_of_rows(struct run *run, const struct spectrum *spectrum, struct rows_features_args *args)
{
    args->lattice = spectrum->lattice;
    args->report = run->report;
    run_fused(run, spectrum, FUSED_rows_features, args);
}
