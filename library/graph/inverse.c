/* Back to space: in passes around a plain inverse FFT, or by the fused sweeps, which multiply as they go. */
#include "graph/planning.h"

/* A sum of cosines and sines has a factor of i for each axis of sines. */
struct monomial monomial_of(const int32_t power[3], int32_t sine_axes, double scale)
{
    static const double factorial[] = { 1, 1, 2, 6, 24 };
    static const cfloat powers_of_minus_i[] = { { 1, 0 }, { 0, -1 }, { -1, 0 }, { 0, 1 } };
    int32_t order = power[0] + power[1] + power[2];
    double size = sqrt(factorial[order] / (factorial[power[0]] * factorial[power[1]] * factorial[power[2]]));

    return (struct monomial){ { power[0], power[1], power[2] },
                              order,
                              scaled(powers_of_minus_i[(order + 4 - sine_axes) % 4], (float)(size * scale)) };
}

void refer_multiply(struct planner *p, struct multiply_args *args, const struct bins *bins,
                    const struct product *product, struct buffer *to)
{
    refer_lattice(p, &args->lattice, bins);
    refer_as_in(p, &args->gain, product->node, product->gain, sizeof args->gain);
    refer(p, &args->spectrum, bins->buffer);
    refer(p, &args->product, to);
}

static bool is_cropped(const struct bins *bins, const struct product *product)
{
    return memcmp(bins->lattice.n, product->crop.n, sizeof product->crop.n) != 0;
}

/* `sines` is nullptr unless `working` is in folded order. */
static void deliver(struct planner *p, const struct bins *bins, const struct product *product,
                    const int32_t *sines, struct buffer *working, struct buffer *volume)
{
    const int flags = (product->restoration ? DELIVER_RESTORED : 0) | (sines ? DELIVER_UNFOLDED : 0) |
                      (product->adds ? DELIVER_ADDED : 0);
    struct deliver_args *args =
        add_pass(p, deliver, flags, extent_of(product->crop.n), .keeps_mean = product->keeps_mean);

    memcpy(args->n, bins->lattice.n, sizeof args->n);
    memcpy(args->margin, product->crop.margin, sizeof args->margin);
    if (sines)
        memcpy(args->sines, sines, sizeof args->sines);
    refer(p, &args->working, working);
    refer(p, &args->restoration, product->restoration);
    refer(p, &args->result, volume);
}

static void synthesise_bins(struct planner *p, const struct bins *bins, const struct product *product)
{
    struct buffer *volume = product->components->volume, *multiplied = new_bins(p, &bins->lattice);
    /* A volume that is delivered anyway is kept from cuFFT, so that it may lie in the result. */
    const bool spares_volume =
        product->restoration && !bins->transform->fused && p->target->holds_the_result && !p->target->is_host;
    struct buffer *working =
        is_cropped(bins, product) || spares_volume ? new_volume(p, bins->lattice.n) : volume;
    struct multiply_args *args = add_pass(
        p, multiply, product->gain->kind, bins_extent(&bins->lattice),
        .monomial = monomial_of(product->components->power, 0, 1 / (double)site_count(bins->lattice.n)));

    args->counts_patches = args->monomial.order > 0 && takes_patch_count(p);
    refer_multiply(p, args, bins, product, multiplied);
    invert(p, bins, multiplied, working);
    if (working != volume || product->restoration)
        deliver(p, bins, product, nullptr, working, volume);
}

static bool leans(const struct lattice *lattice, int axis)
{
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;

    return lattice->mix[axis][next] != 0 || lattice->mix[next][axis] != 0 || lattice->mix[axis][last] != 0 ||
           lattice->mix[last][axis] != 0;
}

/* By the share of the multiplier that is odd along the axes of `sines` and even along the others: its mean,
 * with those signs, over the flips of the axes that lean. The first of them is spared, for flipping all gives
 * a known sign. */
static struct buffer *multiplied_cosines(struct planner *p, const struct bins *bins,
                                         const struct product *product, const int32_t sines[3])
{
    const struct lattice *lattice = &bins->lattice;
    const int ys = leans(lattice, 0) && leans(lattice, 1) ? 2 : 1, zs = leans(lattice, 2) ? 2 : 1;
    struct buffer *multiplied = new_bins(p, lattice);

    for (int32_t flip = 0; flip < ys * zs; flip++) {
        const int32_t flip_y = flip % ys, flip_z = flip / ys;
        const double scale = sine_sign(sines[1], flip_y) * sine_sign(sines[2], flip_z) /
                             ((double)site_count(lattice->n) * ys * zs);
        struct multiply_cosines_args *args = add_pass(
            p, multiply_cosines, product->gain->kind, bins_extent(lattice),
            .of.monomial = monomial_of(product->components->power, sines[0] + sines[1] + sines[2], scale),
            .flips = { 1 - 2 * flip_y, 1 - 2 * flip_z }, .adds = flip > 0);

        args->of.counts_patches = args->of.monomial.order > 0 && takes_patch_count(p);
        refer_multiply(p, &args->of, bins, product, multiplied);
        refer(p, &args->addend, flip > 0 ? multiplied : bins->buffer);
    }
    return multiplied;
}

/* The share of the result that is a sum of sines along the axes of `sines`, and of cosines along the others.
 */
static void synthesise_parity(struct planner *p, const struct bins *bins, const struct product *product,
                              const int32_t sines[3])
{
    struct buffer *multiplied = multiplied_cosines(p, bins, product, sines),
                  *working = new_volume(p, bins->lattice.n);
    struct from_cosines_args *args = add_pass(p, from_cosines, 0, quadrant_extent(&bins->lattice),
                                              .sines = { sines[0], sines[1], sines[2] });

    refer_lattice(p, &args->lattice, bins);
    refer(p, &args->spectrum, multiplied);
    invert(p, bins, multiplied, working);
    deliver(p, bins, product, sines, working, product->components->volume);
}

/* A multiplier is as odd in all as its order. Along an axis at right angles to the others it is as odd as its
 * power, so that only skewed voxels have more than one parity. */
static void synthesise_cosines(struct planner *p, const struct bins *bins, struct product product)
{
    const int32_t *power = product.components->power;

    for (int axes = 0; axes < 8; axes++) {
        const int32_t sines[3] = { axes & 1, axes >> 1 & 1, axes >> 2 };
        bool occurs = (sines[0] + sines[1] + sines[2]) % 2 == (power[0] + power[1] + power[2]) % 2;

        for (int axis = 0; axis < 3; axis++)
            occurs &= sines[axis] == power[axis] % 2 || leans(&bins->lattice, axis);
        if (occurs) {
            synthesise_parity(p, bins, &product, sines);
            product.adds = true;
            product.keeps_mean = false;
        }
    }
}

static void synthesise_fused(struct planner *p, struct bins *bins, const struct product *product)
{
    const bool cropped = is_cropped(bins, product);
    const struct planes planes = invert_along_z(p, bins, product, 1);
    struct planes_inverse_args *args = invert_planes(p, bins, &planes, false, p->schedule->is_lean);
    struct buffer *whole[FUSED_MAX_OUTPUTS];

    args->keeps_mean = product->keeps_mean;
    refer(p, &args->restoration, cropped ? nullptr : product->restoration);
    for (int i = 0; i < product->count; i++)
        refer(p, &args->volumes[i],
              whole[i] = cropped ? new_volume(p, bins->lattice.n) : product->components[i].volume);
    for (int i = 0; cropped && i < product->count; i++)
        deliver(p, bins, product, nullptr, whole[i], product->components[i].volume);
}

void synthesise(struct planner *p, struct bins *bins, const struct product *product)
{
    struct product one = *product;

    if (fuses_multiplier(bins) && !p->schedule->is_lean) {
        synthesise_fused(p, bins, product);
        return;
    }
    if (!fuses_multiplier(bins))
        complete(p, bins);
    one.count = 1;
    for (int i = 0; i < product->count; i++) {
        one.components[0] = product->components[i];
        if (fuses_multiplier(bins))
            synthesise_fused(p, bins, &one);
        else if (bins->lattice.cosines)
            synthesise_cosines(p, bins, one);
        else
            synthesise_bins(p, bins, &one);
    }
}

static bool same_gain(const struct gain *a, const struct gain *b)
{
    // NOLINTBEGIN(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): unequal bits only cost a
    // sweep
    return a->kind == b->kind && a->kind < GAIN_PROFILE && a->laplacian_decay == b->laplacian_decay &&
           !memcmp(&a->log_gabor, &b->log_gabor, sizeof a->log_gabor) &&
           !memcmp(&a->filter, &b->filter, sizeof a->filter);
    // NOLINTEND(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
}

/* Whether two inverses of one spectrum differ in their monomials alone. */
static bool are_alike(const struct node *one, const struct node *other)
{
    const struct inverse_node *a = one->sweep.args, *b = other->sweep.args;

    return same_gain(&a->gain, &b->gain) && !memcmp(&a->crop, &b->crop, sizeof a->crop) &&
           a->keeps_mean == b->keeps_mean && INPUT(one, a->restoration) == INPUT(other, b->restoration);
}

/* Whether a later step may yet do without its volume. */
static bool may_be_spared(const struct planner *p, const struct node *inverse)
{
    for (const struct reader *reader = notes_on(p, node_output(inverse))->readers; reader;
         reader = reader->next)
        if (reader->node->kind == NODE_FORWARD && may_cancel(p, reader->node))
            return true;
    return false;
}

static void add_component(struct planner *p, struct product *product, const struct node *node)
{
    memcpy(product->components[product->count].power, ((const struct inverse_node *)node->sweep.args)->power,
           sizeof(int32_t[3]));
    product->components[product->count++].volume = produce(p, node_output(node));
}

/* The fast order takes the like inverses along, for they share sweeps. */
void lower_inverse(struct planner *p, const struct node *node)
{
    const struct inverse_node *args = node->sweep.args;
    const struct value *spectrum = INPUT(node, args->spectrum), *bands = INPUT(node, args->bands);

    if (bands && takes_features(p, bands)) {
        lower_feature(p, node, bands);
        return;
    }

    struct bins *bins = need_bins(p, spectrum);

    for (const struct binding *binding = node->bindings; binding; binding = binding->next)
        if (binding->input != spectrum)
            need(p, binding->input);

    struct product product = { .node = node,
                               .gain = &args->gain,
                               .crop = args->crop,
                               .restoration = need(p, INPUT(node, args->restoration)),
                               .keeps_mean = args->keeps_mean };

    add_component(p, &product, node);
    for (const struct reader *reader = notes_on(p, spectrum)->readers; reader; reader = reader->next)
        if (!p->schedule->is_lean && product.count < FUSED_MAX_OUTPUTS &&
            reader->node->kind == NODE_INVERSE && awaits_lowering(p, reader->node) &&
            are_alike(node, reader->node) && !may_be_spared(p, reader->node))
            add_component(p, &product, reader->node);
    synthesise(p, bins, &product);
}
