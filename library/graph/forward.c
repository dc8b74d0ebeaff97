/* Into frequency space: by a library's transform with passes around it, or by the fused sweeps, which survey
 * as they load and leave their last sweep to whatever takes the spectrum next. */
#include "graph/planning.h"

static const struct transform *transform_for(struct planner *p, const int32_t n[3])
{
    struct transform *transform = region_take(p->region, sizeof *transform, nullptr);

    if (!p->target->transform_for(p->target->context, n, transform, p->region->err))
        region_give_up(p->region);
    return transform;
}

static void add_turns(struct planner *p, struct bins *bins)
{
    const int32_t *n = bins->lattice.n;
    struct quarter_turns_args *args = add_pass(
        p, quarter_turns, 0, ((struct extent){ longest_axis(n) / 2 + 1, 3, 1 }), .n = { n[0], n[1], n[2] });

    for (int axis = 0; axis < 3; axis++)
        refer(p, &args->turns[axis], bins->turns[axis] = new_buffer(p, sizeof(cfloat) * (n[axis] / 2 + 1)));
}

static struct planes_forward_args *add_planes_forward(struct planner *p, const struct bins *bins,
                                                      struct buffer *volume)
{
    struct planes_forward_args *args =
        add_fused(p, planes_forward, bins->transform, .relay = fused_forward_relay(bins->transform->fused));

    refer_lattice(p, &args->lattice, bins);
    refer(p, &args->volume, volume);
    refer(p, &args->spectrum, bins->buffer);
    return args;
}

static bool survey_can_ride(const struct planner *p, const struct node *survey,
                            const struct transform *transform)
{
    const struct survey_args *args = survey->sweep.args;
    const struct samples *samples = &args->samples;

    return awaits_lowering(p, survey) && transform->fused && samples->type == SAMPLE_F32 &&
           samples->slope == 1 && samples->intercept == 0 && samples->low == -INFINITY &&
           samples->high == INFINITY && !args->fill_with_mean;
}

static void add_riding_survey(struct planner *p, struct bins *bins, const struct node *survey,
                              struct buffer *samples)
{
    struct planes_forward_args *args = add_planes_forward(p, bins, samples);

    refer_as_in(p, &args->survey.args, survey, survey->sweep.args, sizeof args->survey.args);
    refer(p, &args->survey.tallies,
          new_buffer(p, sizeof(struct tally) * args->relay.groups * args->relay.first.value));
    bins->level_to_apply = notes_on(p, node_output(survey))->buffer;
}

/* A library's FFT needs cosines' samples in folded order. The fused one folds them itself. */
static struct buffer *working_values(struct planner *p, const struct node *node, bool folded)
{
    const struct samples *samples = &((const struct forward_node *)node->sweep.args)->samples;
    struct buffer *working = new_volume(p, samples->n);
    struct condition_args *args = add_pass(p, condition, samples->type, extent_of(samples->n));

    static_assert(sizeof(struct fold_args) == sizeof *args, "the two passes have the same arguments");
    p->last_action->sweep.pass = folded ? PASS_fold : PASS_condition;
    refer_as_in(p, &args->samples, node, samples, sizeof *samples);
    refer(p, &args->working, working);
    return working;
}

static void transform_working_values(struct planner *p, struct bins *bins, struct buffer *working)
{
    if (bins->transform->fused) {
        add_planes_forward(p, bins, working);
        return;
    }
    add_fft(p, ACTION_FORWARD, bins->transform, working, bins->buffer);
    if (bins->lattice.cosines) {
        struct to_cosines_args *args = add_pass(p, to_cosines, 0, quadrant_extent(&bins->lattice));

        refer_lattice(p, &args->lattice, bins);
        refer(p, &args->spectrum, bins->buffer);
    }
}

void lower_forward(struct planner *p, const struct node *node)
{
    if (cancels(p, node))
        return;

    const struct forward_node *args = node->sweep.args;
    const struct value *spectrum = node_output(node), *level = INPUT(node, args->samples.level);
    struct buffer *samples = need(p, INPUT(node, args->samples.data));
    struct bins *bins = &notes_on(p, spectrum)->bins;

    p->progress[node->number] = LOWERED;
    *bins = (struct bins){ .lattice = spectrum->lattice,
                           .transform = transform_for(p, spectrum->lattice.n),
                           .growth = 1 };
    bins->lattice.pitch = bins->transform->pitch;
    bins->buffer = new_bins(p, &bins->lattice);
    if (bins->lattice.cosines)
        add_turns(p, bins);

    const bool rides = level && survey_can_ride(p, level->maker, bins->transform);

    p->occasion = rides ? IF_SURVEYS_GO_FIRST : ALWAYS;
    if (level && awaits_lowering(p, level->maker))
        lower_pass(p, level->maker);
    transform_working_values(
        p, bins, level ? working_values(p, node, bins->lattice.cosines && !bins->transform->fused) : samples);
    if (rides) {
        p->occasion = IF_SURVEYS_RIDE;
        add_riding_survey(p, bins, level->maker, samples);
        p->occasion = ALWAYS;
    }
    bins->lacks_z = bins->transform->fused;
    if (bins->lattice.skewed)
        complete(p, bins);
}

/* If the volume is to be transformed anyway, that may do the survey for less, or make it needless. */
void lower_survey(struct planner *p, const struct node *node)
{
    for (const struct reader *reader = notes_on(p, node_output(node))->readers; reader;
         reader = reader->next) {
        if (reader->node->kind != NODE_FORWARD || !awaits_lowering(p, reader->node))
            continue;
        if (cancels(p, reader->node))
            return;
        if (survey_can_ride(p, node, transform_for(p, node_output(reader->node)->lattice.n))) {
            lower_forward(p, reader->node);
            return;
        }
    }
    lower_pass(p, node);
}

void complete(struct planner *p, struct bins *bins)
{
    if (bins->pending)
        apply_pending(p, bins);
    if (bins->lacks_z && (bins->lattice.n[2] > 1 || bins->level_to_apply)) {
        struct z_forward_args *args =
            add_fused(p, z_forward, bins->transform, .shells.source = SHELLS_OF_BINS, .count = 1);

        refer_lattice(p, &args->shells.lattice, bins);
        refer_z_source(p, &args->sources[0], bins);
    }
    bins->lacks_z = false;
    bins->level_to_apply = nullptr;
}

struct shell_buffers {
    struct bins *spectrum, *other;
    struct buffer *sums, *partials, *folded;
};

static void refer_shells(struct planner *p, struct shells_args *args, const struct shell_buffers *buffers)
{
    refer(p, &args->spectrum, buffers->spectrum->buffer);
    refer(p, &args->other, buffers->other ? buffers->other->buffer : nullptr);
    refer(p, &args->sums, buffers->sums);
    refer(p, &args->partials, buffers->partials);
    refer(p, &args->folded, buffers->folded);
}

/* The fused sweep along z sums what it can on its way, and leaves the spectra as they are. */
void lower_shells(struct planner *p, const struct node *node)
{
    const struct shells_args *recorded = node->sweep.args;
    struct bins *bins = need_bins(p, INPUT(node, recorded->spectrum));
    struct bins *other = need_bins(p, INPUT(node, recorded->other));
    struct shell_buffers buffers = { .spectrum = bins,
                                     .other = other,
                                     .sums = produce(p, node_output(node)) };
    struct shells_args args = *recorded;

    if (bins->lattice.cosines || !bins->lacks_z || (other && !other->lacks_z)) {
        complete(p, bins);
        if (other)
            complete(p, other);
    }
    args.other = other ? (const cfloat *)other : nullptr; /* only to tell a pair */
    args.lattice = shell_lattice(bins->lattice);
    args.extent = radial_extent(&args.lattice);
    memcpy(args.stored_n, bins->lattice.n, sizeof args.stored_n);

    const int32_t tiles =
        bins->lacks_z && !other ? fused_shell_tiles(bins->transform->fused, shell_sum_bytes(&args)) : 0;

    args.source = !bins->lacks_z ? SHELLS_OF_BINS : tiles ? SHELLS_OF_PARTIALS : SHELLS_OF_FOLDED;
    args.groups = tiles ? tiles : p->target->shell_groups(p->target->context, &args);
    buffers.partials = new_buffer(p, shell_sum_bytes(&args) * args.groups);
    if (args.source == SHELLS_OF_FOLDED)
        buffers.folded =
            new_buffer(p, sizeof(float) * (other ? SHELL_PRODUCTS : 1) * folded_product_size(&args.lattice));
    if (bins->lacks_z) {
        struct z_forward_args *along_z =
            add_fused(p, z_forward, bins->transform, .shells = args, .count = other ? 2 : 1);

        refer_shells(p, &along_z->shells, &buffers);
        refer_z_source(p, &along_z->sources[0], bins);
        refer_z_source(p, &along_z->sources[1], other ? other : bins);
    }
    refer_shells(p, add_action(p, (struct action){ .kind = ACTION_SHELLS, .args = &args }, sizeof args),
                 &buffers);
}
