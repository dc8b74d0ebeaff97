/* The two sweeps of a fused inverse transform. */
#include "graph/planning.h"

bool fuses_multiplier(const struct bins *bins)
{
    return bins->transform->fused && !bins->lattice.skewed;
}

/* Components that agree in order and in their power of z share one transform along z, as x and y of a Riesz
 * transform do. Returns the sweep's output for this one, which it adds if need be. */
static int output_along_z(struct planner *p, struct z_inverse_args *along_z, const struct monomial *monomial)
{
    for (int i = 0; i < along_z->count; i++)
        if (along_z->monomials[i].order == monomial->order &&
            along_z->monomials[i].power[2] == monomial->power[2])
            return i;
    if (monomial->order > 0 && takes_patch_count(p))
        along_z->counts_patches_in = along_z->count;
    along_z->monomials[along_z->count] = *monomial;
    return along_z->count++;
}

/* The sweep can apply a pending gain, but not a monomial, and only on a lattice of its own. */
static bool can_take_pending(const struct bins *bins)
{
    const int32_t *power = ((const struct inverse_node *)bins->pending->sweep.args)->power;
    bool can = power[0] + power[1] + power[2] == 0;

    for (int i = 0; i < 9; i++)
        can &= bins->lattice.mix[i / 3][i % 3] == bins->base->lattice.mix[i / 3][i % 3];
    return can;
}

struct planes invert_along_z(struct planner *p, struct bins *bins, const struct product bands[], int count)
{
    if (bins->pending && !can_take_pending(bins))
        apply_pending(p, bins);

    struct planes planes = { .inputs.count = count * bands->count };
    struct z_inverse_args *args =
        add_fused(p, z_inverse, bins->transform, .bands = count, .counts_patches_in = -1);
    struct buffer *outputs[FUSED_MAX_BANDS][FUSED_MAX_OUTPUTS] = {};

    refer_lattice(p, &args->lattice, bins);
    refer_z_source(p, &args->source, bins->pending ? bins->base : bins);
    refer(p, &args->report, p->report);
    if (bins->pending)
        refer_as_in(p, &args->earlier_gain, bins->pending,
                    &((const struct inverse_node *)bins->pending->sweep.args)->gain,
                    sizeof args->earlier_gain);
    for (int band = 0; band < count; band++)
        refer_as_in(p, &args->gains[band], bands[band].node, bands[band].gain, sizeof args->gains[band]);
    for (int i = 0; i < bands->count; i++) {
        const int32_t *power = bands->components[i].power;
        const int32_t sine_axes = bins->lattice.cosines ? power[0] % 2 + power[1] % 2 + power[2] % 2 : 0;

        planes.inputs.monomials[i] = monomial_of(power, sine_axes, 1 / (double)site_count(bins->lattice.n));

        const int output = output_along_z(p, args, &planes.inputs.monomials[i]);

        for (int band = 0; band < count; band++) {
            if (!outputs[band][output])
                refer(p, &args->outputs[band][output], outputs[band][output] = new_bins(p, &bins->lattice));
            planes.buffers[band * bands->count + i] = outputs[band][output];
        }
    }
    return planes;
}

struct planes_inverse_args *invert_planes(struct planner *p, const struct bins *bins,
                                          const struct planes *planes, bool to_features, bool in_place)
{
    const int32_t count = planes->inputs.count;
    struct planes_inverse_args *args =
        add_fused(p, planes_inverse, bins->transform, .inputs = planes->inputs,
                  .relay = fused_inverse_relay(bins->transform->fused, count, to_features, in_place));
    const size_t ring_bins = (size_t)count * bins->lattice.pitch * bins->lattice.n[1] *
                             args->relay.slots.value * args->relay.slices;

    refer_lattice(p, &args->lattice, bins);
    refer(p, &args->report, p->report);
    refer(p, &args->ring, in_place ? planes->buffers[0] : new_buffer(p, sizeof(cfloat) * ring_bins));
    for (int i = 0; i < count; i++)
        refer(p, &args->inputs.of[i], planes->buffers[i]);
    return args;
}

void invert(struct planner *p, const struct bins *like, struct buffer *bins, struct buffer *working)
{
    const struct monomial one = { .coefficient.re = 1 };
    struct bins plain = { .buffer = bins, .lattice = like->lattice, .transform = like->transform };

    if (!like->transform->fused) {
        add_fft(p, ACTION_INVERSE, like->transform, working, bins);
        return;
    }
    plain.lattice.cosines = false;

    struct z_inverse_args *along_z =
        add_fused(p, z_inverse, like->transform, .lattice = plain.lattice, .bands = 1, .count = 1,
                  .monomials = { one }, .counts_patches_in = -1);

    refer_z_source(p, &along_z->source, &plain);
    refer(p, &along_z->outputs[0][0], bins);
    refer(p, &along_z->report, p->report);

    struct planes_inverse_args *planes = invert_planes(
        p, &plain, &(struct planes){ .inputs = { .count = 1, .monomials = { one } }, .buffers = { bins } },
        false, true);

    refer(p, &planes->volumes[0], working);
}
