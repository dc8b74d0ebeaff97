/* In a chain, one step's inverse transform and the next one's forward transform may cancel. The second
 * spectrum is then the first times its multiplier, and the volume between them is never made. */
#include "graph/planning.h"

/* Working values may grow or shrink by this much before their squares come near the ends of float32. */
constexpr double MOST_GROWTH = 1e6;

static bool is_read_only_by(const struct planner *p, const struct value *value, const struct node *one,
                            const struct node *other)
{
    for (const struct reader *reader = notes_on(p, value)->readers; reader; reader = reader->next)
        if (reader->node != one && reader->node != other)
            return false;
    return !notes_on(p, value)->is_sunk;
}

/* A step that measures its input would see the rounding of the volume between, so it must be given that
 * volume. */
static bool is_only_multiplied(const struct planner *p, const struct value *value)
{
    for (const struct reader *reader = notes_on(p, value)->readers; reader; reader = reader->next) {
        const struct node *node = reader->node;

        if (node->kind == NODE_FEATURE
                ? ((const struct feature_node *)node->sweep.args)->feature.kind >= FEATURE_CONGRUENCY
                : node->kind != NODE_INVERSE && node->kind != NODE_BANDS && node->kind != NODE_FORWARD)
            return false;
    }
    return !notes_on(p, value)->is_sunk;
}

/* The mirror image of a sum of sines is another function, and so is the repetition of a cropped volume. */
static bool keeps_its_boundary(const struct inverse_node *inverse, const struct lattice *before,
                               const struct lattice *after)
{
    const bool has_sines =
        before->skewed || inverse->power[0] % 2 || inverse->power[1] % 2 || inverse->power[2] % 2;

    return !memcmp(before->n, after->n, sizeof after->n) && before->cosines == after->cosines &&
           !(before->cosines && has_sines);
}

/* Near enough, from radii along the lattice's diagonal, down to that of the longest wave along any axis. A
 * gain from a profile is bounded where it is made. */
static double peak_gain(const struct gain *gain, const struct lattice *lattice)
{
    struct radius at = cosine_at(lattice, lattice->n[0], lattice->n[1], lattice->n[2]).radius;
    float least_r2 = INFINITY;
    double peak = 0;

    if (gain->kind >= GAIN_PROFILE)
        return 1;
    for (int axis = 0; axis < 3; axis++)
        if (lattice->n[axis] > 1)
            least_r2 = fminf(least_r2, fmaxf(cosine_along(lattice, axis, 1).radius.r2, FLT_MIN));
    for (; isfinite(at.r2) && at.r2 >= least_r2; at = (struct radius){ 0.64f * at.r2, 0.64f * at.f2 })
        peak = fmax(peak, fabsf(gain_at(gain, gain->kind, at)));
    return peak;
}

/* The fast order makes such a component along with the features, and the lean order must do the same. */
static bool comes_with_features(const struct planner *p, const struct node *inverse)
{
    const struct value *bands = INPUT(inverse, ((const struct inverse_node *)inverse->sweep.args)->bands);

    return bands && takes_features(p, bands);
}

bool may_cancel(const struct planner *p, const struct node *forward)
{
    const struct forward_node *args = forward->sweep.args;
    const struct value *volume = INPUT(forward, args->samples.data),
                       *level = INPUT(forward, args->samples.level);
    const struct value *spectrum = node_output(forward);
    const struct node *node = volume->maker;
    const struct inverse_node *inverse = node->sweep.args;

    return level && node->kind == NODE_INVERSE && awaits_lowering(p, node) && !comes_with_features(p, node) &&
           is_read_only_by(p, volume, forward, level->maker) && is_only_multiplied(p, spectrum) &&
           is_only_multiplied(p, level) &&
           keeps_its_boundary(inverse, &INPUT(node, inverse->spectrum)->lattice, &spectrum->lattice);
}

bool cancels(struct planner *p, const struct node *forward)
{
    if (!may_cancel(p, forward))
        return false;

    const struct forward_node *args = forward->sweep.args;
    const struct value *spectrum = node_output(forward), *level = INPUT(forward, args->samples.level);
    const struct node *node = INPUT(forward, args->samples.data)->maker;
    const struct inverse_node *inverse = node->sweep.args;
    const struct value *before = INPUT(node, inverse->spectrum);
    struct bins *base = need_bins(p, before), *bins = &notes_on(p, spectrum)->bins;
    const double growth = base->growth * peak_gain(&inverse->gain, &base->lattice);

    if (!(growth <= MOST_GROWTH && growth >= 1 / MOST_GROWTH))
        return false;
    for (const struct binding *binding = node->bindings; binding; binding = binding->next)
        if (binding->input != before)
            need(p, binding->input);
    if (base->pending)
        apply_pending(p, base);
    *bins = (struct bins){ .lattice = spectrum->lattice,
                           .transform = base->transform,
                           .pending = node,
                           .base = base,
                           .growth = growth };
    bins->lattice.pitch = base->lattice.pitch;
    memcpy((void *)bins->turns, (const void *)base->turns, sizeof bins->turns);
    p->progress[node->number] = p->progress[forward->number] = LOWERED;

    struct pass_level_on_args *on =
        add_pass(p, pass_level_on, 0, ONE_SITE, .keeps_mean = inverse->keeps_mean, .growth = growth,
                 .least_size = ((const struct survey_args *)level->maker->sweep.args)->least_size);

    refer(p, &on->restoration, need(p, INPUT(node, inverse->restoration)));
    refer(p, &on->level, produce(p, level));
    refer(p, &on->report, p->report);
    return true;
}

void apply_pending(struct planner *p, struct bins *bins)
{
    const struct inverse_node *inverse = bins->pending->sweep.args;
    const struct product product = { .node = bins->pending, .gain = &inverse->gain };
    const struct monomial monomial = monomial_of(inverse->power, 0, 1);
    const struct extent extent = bins_extent(&bins->lattice);
    struct multiply_args *args;

    complete(p, bins->base);
    bins->buffer = new_bins(p, &bins->lattice);
    if (bins->lattice.cosines) {
        struct multiply_cosines_args *cosines =
            add_pass(p, multiply_cosines, inverse->gain.kind, extent, .flips = { 1, 1 });

        refer(p, &cosines->addend, bins->base->buffer);
        args = &cosines->of;
    } else {
        args = add_pass(p, multiply, inverse->gain.kind, extent);
    }
    refer_multiply(p, args, bins->base, &product, bins->buffer);
    args->monomial = monomial;
    args->counts_patches = monomial.order > 0 && takes_patch_count(p);
    bins->pending = nullptr;
}
