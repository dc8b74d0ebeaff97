/* Transforms by an engine's library, with passes around them, or by the fused sweeps where a plan has them.
 */
#include "engine/transform.h"

#include "engine/run_state.h"

static cfloat *take_bins(struct run *run, const struct lattice *lattice)
{
    return run_take(run, size_mul(site_count((int32_t[]){ lattice->pitch, lattice->n[1], lattice->n[2] }),
                                  sizeof(cfloat)));
}

struct spectrum run_take_spectrum(struct run *run, const int32_t n[3])
{
    struct spectrum spectrum = { .plan = run_plan_for(run, n), .lattice.half = n[0] / 2 + 1 };

    spectrum.lattice.pitch = spectrum.plan->pitch;
    for (int axis = 0; axis < 3; axis++) {
        spectrum.lattice.n[axis] = n[axis];
        spectrum.lattice.per_n[axis] = 1.0f / (float)n[axis];
    }
    spectrum.bins = take_bins(run, &spectrum.lattice);
    return spectrum;
}

/* With a multiplier of 1. */
static struct columns_args columns_in_place(struct run *run, const struct spectrum *spectrum, cfloat *bins,
                                            bool inverse)
{
    struct columns_group group = {
        .input = bins, .count = 1, .outputs = { bins }, .monomials[0].coefficient.re = 1
    };

    return (struct columns_args){ .lattice = spectrum->lattice,
                                  .inverse = inverse,
                                  .report = run->report,
                                  .group_count = 1,
                                  .groups = { group } };
}

static void fused_forward(struct run *run, const struct spectrum *spectrum, const float *volume,
                          const struct level *level)
{
    struct columns_args columns = columns_in_place(run, spectrum, spectrum->bins, false);

    if (!run_is_live(run))
        return;
    run->backend->rows_forward(
        run->lane, spectrum->plan,
        &(struct rows_forward_args){ spectrum->lattice, volume, level, spectrum->bins });
    for (columns.axis = 1; columns.axis < 3; columns.axis++)
        if (spectrum->lattice.n[columns.axis] > 1)
            run->backend->columns(run->lane, spectrum->plan, &columns);
}

void run_forward(struct run *run, const struct spectrum *spectrum, const float *working)
{
    if (spectrum->plan->fused) {
        fused_forward(run, spectrum, working, NULL);
        return;
    }

    void *work = run_take(run, spectrum->plan->work_bytes);

    if (run_is_live(run))
        run->backend->forward(run->lane, spectrum->plan, working, spectrum->bins, work);
    run_give(run, work);
}

void run_forward_samples(struct run *run, const struct spectrum *spectrum, const struct samples *samples)
{
    if (spectrum->plan->fused && samples->type == SAMPLE_F32) {
        fused_forward(run, spectrum, (const float *)samples->data, samples->level);
        return;
    }

    struct condition_args condition = { *samples, run_take_volume(run, samples->n) };

    run_condition(run, samples->type, extent_of(samples->n), &condition);
    run_forward(run, spectrum, condition.working);
    run_give(run, condition.working);
}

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
                                      .product = take_bins(run, &spectrum->lattice) };

    multiply.counts_patches = multiply.monomial.order > 0 && run_counts_patches(run);
    run_multiply(run, gain->kind, bins_extent(spectrum), &multiply);
    return multiply.product;
}

/* Destroys `bins`. */
static void invert(struct run *run, const struct spectrum *spectrum, cfloat *bins, float *working)
{
    const struct plan *plan = spectrum->plan;
    void *work = run_take(run, plan->work_bytes);
    struct columns_args columns = columns_in_place(run, spectrum, bins, true);

    if (run_is_live(run) && plan->fused) {
        for (columns.axis = 2; columns.axis > 0; columns.axis--)
            run->backend->columns(run->lane, plan, &columns);
        run->backend->rows_inverse(run->lane, plan,
                                   &(struct rows_inverse_args){ .lattice = spectrum->lattice,
                                                                .count = 1,
                                                                .spectra = { bins },
                                                                .volumes = { working },
                                                                .report = run->report });
    } else if (run_is_live(run)) {
        run->backend->inverse(run->lane, plan, bins, working, work);
    }
    run_give(run, work);
}

static void synthesise_in_steps(struct run *run, const struct spectrum *spectrum,
                                const struct synthesis *synthesis, const struct component *component)
{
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
 * transform do. Along y the first of them then works in place, after the others have read it. */
static void share_along_z(struct run *run, const struct lattice *lattice, const struct component *components,
                          int count, struct columns_args *along_z, struct columns_args *along_y,
                          const cfloat **spectra)
{
    struct columns_group *shared = &along_z->groups[0];

    for (int i = count - 1; i >= 0; i--) {
        struct monomial monomial = monomial_of(components[i].power, lattice);
        int kin = 0;

        while (kin < shared->count && (shared->monomials[kin].order != monomial.order ||
                                       shared->monomials[kin].power[2] != monomial.power[2]))
            kin++;

        struct columns_group *group = &along_y->groups[kin];

        memmove(group->outputs + 1, group->outputs, sizeof(cfloat *) * group->count);
        memmove(group->monomials + 1, group->monomials, sizeof *group->monomials * group->count);
        spectra[i] = group->outputs[0] = take_bins(run, lattice);
        group->monomials[0] = monomial;
        if (group->count++ == 0) {
            group->input = shared->outputs[kin] = group->outputs[0];
            shared->monomials[kin] = monomial;
            along_y->group_count = ++shared->count;
        }
        along_z->counts_patches |= monomial.order > 0 && run_counts_patches(run);
    }
}

static void synthesise_fused(struct run *run, const struct spectrum *spectrum,
                             const struct synthesis *synthesis, const struct component *components, int count)
{
    const struct lattice *lattice = &spectrum->lattice;
    bool cropped = is_cropped(spectrum, synthesis);
    struct columns_args along_y = { .lattice = *lattice, .axis = 1, .inverse = true };
    struct columns_args along_z = { .lattice = *lattice,
                                    .axis = 2,
                                    .inverse = true,
                                    .gain = synthesis->gain,
                                    .report = run->report,
                                    .group_count = 1,
                                    .groups[0].input = spectrum->bins };
    struct rows_inverse_args rows = { .lattice = *lattice,
                                      .count = count,
                                      .report = run->report,
                                      .restoration = cropped ? NULL : synthesis->restoration,
                                      .keeps_mean = synthesis->keeps_mean };

    share_along_z(run, lattice, components, count, &along_z, &along_y, rows.spectra);
    for (int i = 0; i < count; i++)
        rows.volumes[i] = cropped ? run_take_volume(run, lattice->n) : components[i].volume;
    if (run_is_live(run)) {
        run->backend->columns(run->lane, spectrum->plan, &along_z);
        run->backend->columns(run->lane, spectrum->plan, &along_y);
        run->backend->rows_inverse(run->lane, spectrum->plan, &rows);
    }
    for (int i = 0; i < count; i++) {
        run_give(run, rows.spectra[i]);
        if (cropped) {
            deliver(run, spectrum, synthesis, rows.volumes[i], components[i].volume);
            run_give(run, rows.volumes[i]);
        }
    }
}

void run_synthesis(struct run *run, const struct spectrum *spectrum, const struct synthesis *synthesis)
{
    bool fuses = spectrum->plan->fused && !spectrum->lattice.skewed;
    int together = fuses && !run->lean ? synthesis->count : 1;

    for (int i = 0; i < synthesis->count; i += together) {
        if (fuses)
            synthesise_fused(run, spectrum, synthesis, &synthesis->components[i], together);
        else
            synthesise_in_steps(run, spectrum, synthesis, &synthesis->components[i]);
    }
}
