/* Finds what the results need, and lowers it to actions, result by result. */
#include "graph/planning.h"

static void mark_needed(struct planner *p, const struct value *value)
{
    if (p->progress[value->maker->number] != UNNEEDED)
        return;
    p->progress[value->maker->number] = NEEDED;
    for (const struct binding *binding = value->maker->bindings; binding; binding = binding->next)
        if (binding->input)
            mark_needed(p, binding->input);
}

static void find_readers(struct planner *p)
{
    for (const struct sink *sink = p->graph->first_sink; sink; sink = sink->next) {
        notes_on(p, sink->value)->is_sunk |= sink->is_result;
        mark_needed(p, sink->value);
    }
    for (const struct node *node = p->graph->last_node; node; node = node->previous) {
        for (const struct binding *binding = node->bindings; binding; binding = binding->next) {
            struct notes *notes = binding->input ? notes_on(p, binding->input) : nullptr;

            if (notes && awaits_lowering(p, node) && !(notes->readers && notes->readers->node == node))
                notes->readers = region_new(p->region, struct reader, .node = node, .next = notes->readers);
        }
    }
}

static void lower(struct planner *p, const struct node *node)
{
    static void (*const lowerers[])(struct planner *p, const struct node *node) = {
        [NODE_PASS] = lower_pass,       [NODE_SURVEY] = lower_survey,   [NODE_SOURCE] = lower_source,
        [NODE_FORWARD] = lower_forward, [NODE_INVERSE] = lower_inverse, [NODE_SHELLS] = lower_shells,
    };

    if (!awaits_lowering(p, node))
        return;
    if (node->kind == NODE_FEATURE)
        lower_feature(p, node, INPUT(node, ((const struct feature_node *)node->sweep.args)->bands));
    else if (node->kind != NODE_BANDS) /* those are made by their first feature */
        lowerers[node->kind](p, node);
}

struct bins *need_bins(struct planner *p, const struct value *spectrum)
{
    if (!spectrum)
        return nullptr;
    lower(p, spectrum->maker);
    return &notes_on(p, spectrum)->bins;
}

struct buffer *need(struct planner *p, const struct value *value)
{
    if (!value)
        return nullptr;

    struct notes *notes = notes_on(p, value);

    lower(p, value->maker);
    if (value->kind == VALUE_SPECTRUM) {
        complete(p, &notes->bins);
        notes->buffer = notes->bins.buffer;
    }
    return notes->buffer;
}

/* An announced number is computed straight into the report, which the host fetches anyway. */
static void announce_in_report(struct planner *p, struct buffer *buffer, const char *name)
{
    for (int slot = 0; slot < MAX_ANNOUNCED; slot++) {
        if (!p->schedule->announced[slot]) {
            p->schedule->announced[slot] = name;
            buffer->home = HOME_REPORT;
            buffer->offset = offsetof(struct report, found) + slot * sizeof(double);
            return;
        }
    }
}

struct buffer *produce(struct planner *p, const struct value *value)
{
    struct buffer *buffer = notes_on(p, value)->buffer = new_buffer(p, value->bytes);

    p->progress[value->maker->number] = LOWERED;
    if (value->announced_as)
        announce_in_report(p, buffer, value->announced_as);
    return buffer;
}

bool takes_patch_count(struct planner *p)
{
    const bool is_first = !p->patches_are_counted;

    p->patches_are_counted = true;
    return is_first;
}

static bool is_needed_later(const struct planner *p, const struct value *value, const struct node *now)
{
    const struct notes *notes = notes_on(p, value);

    for (const struct reader *reader = notes->readers; reader; reader = reader->next)
        if (reader->node != now && awaits_lowering(p, reader->node))
            return true;
    return notes->is_sunk || notes->buffer->home != HOME_ENGINE;
}

/* A spectrum that a pass writes has the lattice of the last one that it reads. */
static struct bins bins_like(const struct planner *p, const struct node *node)
{
    struct bins like = {};

    for (const struct binding *binding = node->bindings; binding; binding = binding->next)
        if (binding->access == ACCESS_LATTICE)
            like = notes_on(p, binding->input)->bins;
    return like;
}

static void give_output(struct planner *p, const struct node *node, const struct binding *binding)
{
    struct notes *notes = notes_on(p, binding->output);

    if (binding->access == ACCESS_CHANGES) {
        struct buffer *before = notes_on(p, binding->input)->buffer;

        notes->buffer = is_needed_later(p, binding->input, node) ? new_buffer(p, before->bytes) : before;
        if (notes->buffer != before)
            add_copy(p, notes->buffer, before, before->bytes);
    } else if (binding->output->kind != VALUE_SPECTRUM) {
        produce(p, binding->output);
    }
    if (binding->output->kind == VALUE_SPECTRUM) {
        notes->bins = bins_like(p, node);
        notes->bins.buffer = notes->buffer =
            binding->input ? notes->buffer : new_bins(p, &notes->bins.lattice);
    }
}

void lower_pass(struct planner *p, const struct node *node)
{
    for (const struct binding *binding = node->bindings; binding; binding = binding->next)
        need(p, binding->input);
    if (fuses_grid(p, node))
        return;
    for (const struct binding *binding = node->bindings; binding; binding = binding->next)
        if (binding->output)
            give_output(p, node, binding);
    p->progress[node->number] = LOWERED;
    refer_as_in(p,
                add_action(p, (struct action){ .kind = ACTION_PASS, .sweep = node->sweep }, node->args_bytes),
                node, node->sweep.args, node->args_bytes);
}

/* Where the engine can reach the result, a volume is computed in it. */
static void lower_sink(struct planner *p, const struct sink *sink)
{
    struct buffer *buffer = need(p, sink->value);

    if (!sink->is_result)
        return;

    const bool in_place = p->target->holds_the_result && sink->value->kind == VALUE_VOLUME &&
                          buffer->home == HOME_ENGINE && (p->target->is_host || !buffer->is_for_library);
    struct buffer *result = in_place ? buffer : new_buffer(p, sink->value->bytes);

    result->home = HOME_RESULT;
    result->offset = sink->offset;
    if (!in_place)
        add_copy(p, result, buffer, sink->value->bytes);
}

static struct schedule *schedule_in_order(const struct graph *graph, const struct target *target, bool lean)
{
    struct region *region = graph->region;
    struct planner p = { .graph = graph,
                         .target = target,
                         .region = region,
                         .schedule = region_new(region, struct schedule, .is_lean = lean),
                         .notes = region_take(region, graph->value_count * sizeof *p.notes, nullptr),
                         .progress = region_take(region, graph->node_count, nullptr) };

    p.report = new_buffer(&p, sizeof(struct report));
    p.report->home = HOME_REPORT;
    find_readers(&p);
    for (const struct sink *sink = graph->first_sink; sink; sink = sink->next)
        lower_sink(&p, sink);
    place_buffers(p.schedule, region);
    return p.schedule;
}

struct request {
    const struct graph *graph;
    const struct target *target;
    const struct schedule *schedule;
};

static void choose_order(void *context)
{
    struct request *request = context;

    request->schedule = schedule_in_order(request->graph, request->target, request->target->is_host);
    if (!request->schedule->is_lean && request->schedule->engine_bytes > request->target->memory_bytes)
        request->schedule = schedule_in_order(request->graph, request->target, true);
}

const struct schedule *plan_graph(const struct graph *graph, const struct target *target, struct error *err)
{
    struct request request = { .graph = graph, .target = target };

    return region_try(graph->region, choose_order, &request, err) ? request.schedule : nullptr;
}
