/* Records nodes, and ties the pointers among their arguments to values. */
#include <assert.h>

#include "graph/nodes.h"

void *graph_add_node(struct graph *g, enum node_kind kind, size_t bytes, const void *args)
{
    void *copy = region_take(g->region, bytes, args);

    g->last_node = region_new(g->region, struct node, .kind = kind, .number = g->node_count++,
                              .sweep.args = copy, .args_bytes = bytes, .previous = g->last_node);
    return copy;
}

void *graph_add_pass(struct graph *g, enum pass pass, int variant, struct extent extent, size_t bytes,
                     const void *args)
{
    void *copy = graph_add_node(g, pass == PASS_survey ? NODE_SURVEY : NODE_PASS, bytes, args);

    g->last_node->sweep = (struct sweep){ .pass = pass, .variant = variant, .extent = extent, .args = copy };
    return copy;
}

static size_t offset_in(const struct node *node, const void *field)
{
    return (uintptr_t)field - (uintptr_t)node->sweep.args;
}

/* Other nodes may have been recorded since the one that has this field. */
static void bind(struct graph *g, const void *field, enum access access, const struct value *input,
                 struct value *output)
{
    struct node *node = g->last_node;

    while (node && offset_in(node, field) >= node->args_bytes)
        node = node->previous;
    assert(node);

    struct binding **end = &node->bindings;

    while (*end)
        end = &(*end)->next;
    *end = region_new(g->region, struct binding, .access = access, .field = offset_in(node, field),
                      .input = input, .output = output);
    if (output)
        output->maker = node;
}

static struct value *new_value(struct graph *g, struct value like)
{
    like.number = g->value_count++;
    return region_take(g->region, sizeof like, &like);
}

struct value *graph_writes(struct graph *g, const void *pointer, enum value_kind kind, size_t bytes)
{
    struct value *value = new_value(g, (struct value){ .kind = kind, .bytes = bytes });

    bind(g, pointer, ACCESS_WRITES, nullptr, value);
    return value;
}

static struct value *changes(struct graph *g, const void *pointer, const struct value *before)
{
    struct value *after = new_value(g, *before);

    bind(g, pointer, ACCESS_CHANGES, before, after);
    return after;
}

void graph_reads(struct graph *g, const void *pointer, struct value *value)
{
    if (value)
        bind(g, pointer, ACCESS_READS, value, nullptr);
}

void reads_samples(struct graph *g, struct samples *samples, struct volume_value volume)
{
    *samples = volume.samples;
    reads(g, &samples->data, volume);
    reads(g, &samples->level, volume.level);
    reads(g, &samples->gaps, volume.gaps);
}

void reads_spectrum(struct graph *g, struct lattice *lattice, const cfloat **bins,
                    struct spectrum_value spectrum)
{
    reads(g, bins, spectrum);
    bind(g, lattice, ACCESS_LATTICE, spectrum.value, nullptr);
}

struct scalar_value writes_scalar(struct graph *g, const void *pointer, size_t bytes)
{
    return (struct scalar_value){ graph_writes(g, pointer, VALUE_SCALAR, bytes) };
}

struct table_value writes_table(struct graph *g, const void *pointer, size_t bytes)
{
    return (struct table_value){ graph_writes(g, pointer, VALUE_TABLE, bytes) };
}

struct volume_value writes_samples(struct graph *g, const void *pointer, const int32_t n[3],
                                   enum sample_type type)
{
    return (struct volume_value){
        .value = graph_writes(g, pointer, VALUE_VOLUME, size_mul(site_count(n), sample_bytes(type))),
        .samples = { .type = type, .n = { n[0], n[1], n[2] }, .slope = 1, .low = -INFINITY, .high = INFINITY }
    };
}

struct volume_value writes_volume(struct graph *g, float **pointer, const int32_t n[3])
{
    return writes_samples(g, (const void *)pointer, n, SAMPLE_F32);
}

struct volume_value writes_complex_volume(struct graph *g, cfloat **pointer, const int32_t n[3])
{
    static_assert(sizeof(cfloat) == sizeof(double));
    return writes_samples(g, (const void *)pointer, n, SAMPLE_F64);
}

struct spectrum_value writes_spectrum(struct graph *g, cfloat **bins, struct spectrum_value like)
{
    like.value = graph_writes(g, (const void *)bins, VALUE_SPECTRUM, 0);
    like.value->lattice = like.lattice;
    return like;
}

struct scalar_value changes_scalar(struct graph *g, const void *pointer, struct scalar_value scalar)
{
    return (struct scalar_value){ changes(g, pointer, scalar.value) };
}

struct volume_value changes_volume(struct graph *g, float **pointer, struct volume_value volume)
{
    return (struct volume_value){ .value = changes(g, (const void *)pointer, volume.value),
                                  .samples = volume.samples };
}

struct spectrum_value changes_spectrum(struct graph *g, struct lattice *lattice, cfloat **bins,
                                       struct spectrum_value spectrum)
{
    struct spectrum_value after = { changes(g, (const void *)bins, spectrum.value), spectrum.lattice };

    bind(g, lattice, ACCESS_LATTICE, spectrum.value, nullptr);
    return after;
}

void reports_in(struct graph *g, struct report **report)
{
    bind(g, (const void *)report, ACCESS_REPORT, nullptr, nullptr);
}

void may_count_patches(struct graph *g, bool *flag)
{
    bind(g, flag, ACCESS_COUNTS_PATCHES, nullptr, nullptr);
}

struct volume_value source_volume(struct graph *g, const struct volume *stored)
{
    struct source_node *source = record_node(g, NODE_SOURCE, struct source_node, .stored = stored);
    const int32_t n[3] = { (int32_t)stored->n[0], (int32_t)stored->n[1], (int32_t)stored->n[2] };
    struct volume_value volume = writes_samples(g, (const void *)&source->samples, n, stored->type);

    volume.samples.slope = stored->slope;
    volume.samples.intercept = stored->intercept;
    return volume;
}

struct volume_value surveyed(struct graph *g, struct volume_value volume, struct survey_args how)
{
    struct survey_args *survey =
        graph_add_pass(g, PASS_survey, volume.samples.type, extent_of(volume.samples.n), sizeof how, &how);

    survey->samples = volume.samples;
    reads(g, &survey->samples.data, volume);
    reports_in(g, &survey->report);
    volume.level = writes_scalar(g, (const void *)&survey->samples.level, sizeof(struct level));
    return volume;
}

static void add_sink(struct graph *g, struct sink sink)
{
    struct sink **end = g->last_sink ? &g->last_sink->next : &g->first_sink;

    g->last_sink = *end = region_take(g->region, sizeof sink, &sink);
}

void graph_emit(struct graph *g, struct value *value, size_t offset)
{
    add_sink(g, (struct sink){ .value = value, .is_result = true, .offset = offset });
}

void require(struct graph *g, struct scalar_value scalar)
{
    add_sink(g, (struct sink){ .value = scalar.value });
}

void announce(struct scalar_value number, const char *name)
{
    number.value->announced_as = name;
}

const struct value *node_input(const struct node *node, const void *field)
{
    for (const struct binding *binding = node->bindings; binding; binding = binding->next)
        if (binding->field == offset_in(node, field) && binding->input)
            return binding->input;
    return nullptr;
}

const struct value *node_output(const struct node *node)
{
    const struct binding *binding = node->bindings;

    while (!binding->output)
        binding = binding->next;
    return binding->output;
}
