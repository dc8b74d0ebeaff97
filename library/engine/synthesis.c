/* Back to space: in steps around a library's transform, or by the fused sweeps, which multiply as they go. */
#include "engine/run_state.h"

/* A sum of cosines and sines has a factor of i for each axis of sines. */
static struct monomial monomial_of(const int32_t power[3], const struct lattice *lattice, int32_t sine_axes)
{
    static const double factorial[] = { 1, 1, 2, 6, 24 };
    static const cfloat powers_of_minus_i[] = { { 1, 0 }, { 0, -1 }, { -1, 0 }, { 0, 1 } };
    int32_t order = power[0] + power[1] + power[2];
    double size = sqrt(factorial[order] / (factorial[power[0]] * factorial[power[1]] * factorial[power[2]]));

    return (struct monomial){ { power[0], power[1], power[2] },
                              order,
                              scaled(powers_of_minus_i[(order + 4 - sine_axes) % 4],
                                     (float)(size / (double)site_count(lattice->n))) };
}

/* At right angles. */
static int32_t sine_axes_of(const int32_t power[3], const struct lattice *lattice)
{
    return lattice->cosines ? power[0] % 2 + power[1] % 2 + power[2] % 2 : 0;
}

/* Whether the inverse transform cannot write the result itself. */
static bool is_moved(const struct spectrum *spectrum, const struct synthesis *synthesis)
{
    return synthesis->adds || memcmp(spectrum->lattice.n, synthesis->n, sizeof synthesis->n) != 0;
}

/* `sines` is nullptr unless `working` is in folded order. */
static void deliver(struct run *run, const struct spectrum *spectrum, const struct synthesis *synthesis,
                    const int32_t *sines, const float *working, float *volume)
{
    struct deliver_args args = { .working = working,
                                 .restoration = synthesis->restoration,
                                 .keeps_mean = synthesis->keeps_mean,
                                 .result = volume };

    memcpy(args.n, spectrum->lattice.n, sizeof args.n);
    memcpy(args.margin, synthesis->margin, sizeof args.margin);
    if (sines)
        memcpy(args.sines, sines, sizeof args.sines);
    run_deliver(run,
                (synthesis->restoration ? DELIVER_RESTORED : 0) | (sines ? DELIVER_UNFOLDED : 0) |
                    (synthesis->adds ? DELIVER_ADDED : 0),
                extent_of(synthesis->n), &args);
}

static struct multiply_args multiplication(struct run *run, const struct spectrum *spectrum,
                                           const struct synthesis *synthesis, int32_t sine_axes)
{
    struct multiply_args multiply = { .lattice = spectrum->lattice,
                                      .gain = synthesis->gain,
                                      .monomial = monomial_of(synthesis->components->power,
                                                              &spectrum->lattice, sine_axes),
                                      .spectrum = spectrum->bins,
                                      .product = run_take_bins(run, &spectrum->lattice) };

    multiply.counts_patches = multiply.monomial.order > 0 && run_counts_patches(run);
    return multiply;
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

/* The plain inverse FFT, whatever the spectrum holds. Destroys `bins`. */
static void invert(struct run *run, const struct spectrum *like, cfloat *bins, float *working)
{
    const struct monomial one = { .coefficient.re = 1 };
    struct spectrum plain = *like, *spectrum = &plain;
    void *work = run_take(run, spectrum->plan->work_bytes);

    plain.lattice.cosines = false;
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

static void synthesise_bins(struct run *run, const struct spectrum *spectrum,
                            const struct synthesis *synthesis)
{
    const struct component *component = synthesis->components;
    bool moved = is_moved(spectrum, synthesis);
    struct multiply_args multiply = multiplication(run, spectrum, synthesis, 0);
    float *working = moved ? run_take_volume(run, spectrum->lattice.n) : component->volume;

    run_multiply(run, multiply.gain.kind, bins_extent(spectrum), &multiply);
    invert(run, spectrum, multiply.product, working);
    if (moved || synthesis->restoration)
        deliver(run, spectrum, synthesis, nullptr, working, component->volume);
    run_give(run, multiply.product);
    if (moved)
        run_give(run, working);
}

static bool leans(const struct lattice *lattice, int axis)
{
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;

    return lattice->mix[axis][next] != 0 || lattice->mix[next][axis] != 0 || lattice->mix[axis][last] != 0 ||
           lattice->mix[last][axis] != 0;
}

/* By the multiplier's part that is odd along the axes of `sines` and even along the others: its mean, with
 * those signs, over the flips of the axes that lean. The first of them is spared, for flipping all gives a
 * known sign. */
static void multiply_by_part(struct run *run, const struct spectrum *spectrum, struct multiply_args multiply,
                             const int32_t sines[3])
{
    const struct lattice *lattice = &spectrum->lattice;
    const int ys = leans(lattice, 0) && leans(lattice, 1) ? 2 : 1, zs = leans(lattice, 2) ? 2 : 1;
    struct multiply_cosines_args args = { .of = multiply, .addend = spectrum->bins };

    for (int32_t flip = 0; flip < ys * zs; flip++) {
        const int32_t flip_y = flip % ys, flip_z = flip / ys;

        args.flips[0] = 1 - 2 * flip_y;
        args.flips[1] = 1 - 2 * flip_z;
        args.of.monomial.coefficient =
            scaled(multiply.monomial.coefficient,
                   sine_sign(sines[1], flip_y) * sine_sign(sines[2], flip_z) / (float)(ys * zs));
        run_multiply_cosines(run, multiply.gain.kind, bins_extent(spectrum), &args);
        args.addend = multiply.product;
        args.adds = 1;
        args.of.counts_patches = false;
    }
}

/* The part of the result that is a sum of sines along the axes of `sines`, and of cosines along the others.
 */
static void synthesise_parity(struct run *run, const struct spectrum *spectrum,
                              const struct synthesis *synthesis, const int32_t sines[3])
{
    struct multiply_args multiply = multiplication(run, spectrum, synthesis, sines[0] + sines[1] + sines[2]);
    float *working = run_take_volume(run, synthesis->n);

    multiply_by_part(run, spectrum, multiply, sines);
    run_from_cosines(
        run, 0, quadrant_extent(&spectrum->lattice),
        &(struct from_cosines_args){ spectrum->lattice, multiply.product, { sines[0], sines[1], sines[2] } });
    invert(run, spectrum, multiply.product, working);
    deliver(run, spectrum, synthesis, sines, working, synthesis->components->volume);
    run_give(run, multiply.product);
    run_give(run, working);
}

/* A multiplier is as odd in all as its order. Along an axis at right angles to the others it is as odd as its
 * power, so that only skewed voxels have more than one part. */
static void synthesise_cosines(struct run *run, const struct spectrum *spectrum, struct synthesis synthesis)
{
    const int32_t *power = synthesis.components->power;

    for (int axes = 0; axes < 8; axes++) {
        const int32_t sines[3] = { axes & 1, axes >> 1 & 1, axes >> 2 };
        bool occurs = (sines[0] + sines[1] + sines[2]) % 2 == (power[0] + power[1] + power[2]) % 2;

        for (int axis = 0; axis < 3; axis++)
            occurs &= sines[axis] == power[axis] % 2 || leans(&spectrum->lattice, axis);
        if (occurs) {
            synthesise_parity(run, spectrum, &synthesis, sines);
            synthesis.adds = true;
            synthesis.keeps_mean = false;
        }
    }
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
        const int32_t *power = bands->components[i].power;

        parts.monomials[i] = monomial_of(power, &spectrum->lattice, sine_axes_of(power, &spectrum->lattice));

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
    bool moved = is_moved(spectrum, synthesis);
    struct planes_inverse_args planes = { .parts = run_along_z(run, spectrum, synthesis, 1),
                                          .restoration = moved ? nullptr : synthesis->restoration,
                                          .keeps_mean = synthesis->keeps_mean };

    for (int i = 0; i < synthesis->count; i++)
        planes.volumes[i] =
            moved ? run_take_volume(run, spectrum->lattice.n) : synthesis->components[i].volume;
    invert_planes(run, spectrum, planes, run->lean);
    for (int i = 0; i < synthesis->count; i++)
        run_give(run, planes.parts.inputs[i]); /* one that is shared is gone the second time */
    for (int i = 0; moved && i < synthesis->count; i++) {
        deliver(run, spectrum, synthesis, nullptr, planes.volumes[i], synthesis->components[i].volume);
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
        else if (spectrum->lattice.cosines)
            synthesise_cosines(run, spectrum, one);
        else
            synthesise_bins(run, spectrum, &one);
    }
}

bool run_fuses_features(const struct spectrum *spectrum, const struct synthesis *band, int scales)
{
    return fuses_multiplier(spectrum) && spectrum->plan->fused->has_bands && !is_moved(spectrum, band) &&
           scales <= FUSED_MAX_BANDS;
}

void run_features_of_parts(struct run *run, const struct spectrum *spectrum, const struct plane_parts *parts,
                           const struct feature_list *features)
{
    invert_planes(run, spectrum, (struct planes_inverse_args){ .parts = *parts, .features = *features },
                  false);
}
