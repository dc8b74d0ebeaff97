/* What a recipe records: values, and the nodes that make them of other values. Nothing is computed or
 * allocated here, and a value that no result needs costs nothing. Recording fails by way of the graph's
 * region. */
#pragma once

#include "base/volume.h"
#include "graph/region.h"
#include "kernels/passes.h"

/* Start with one that is zeroed but for `region`. */
struct graph {
    struct region *region;
    struct node *last_node;
    struct sink *first_sink, *last_sink;
    size_t node_count, value_count;
};

/* Values come in these four types. One whose `value` is nullptr is absent, and a pass reads that as nullptr.
 */
struct scalar_value {
    struct value *value; /* a number, or a small struct of them */
};

struct table_value {
    struct value *value; /* an array of anything */
};

struct volume_value {
    struct value *value;
    struct samples samples;    /* without its pointers, which are this value and the next two */
    struct scalar_value level; /* absent until it is surveyed, and for working values */
    struct table_value gaps;
};

struct spectrum_value {
    struct value *value;
    struct lattice lattice; /* without `pitch` and `turns`, which the planner chooses */
};

/* One frame of a stored volume, which must outlive the graph. Its data need not be there yet. */
struct volume_value source_volume(struct graph *g, const struct volume *stored);

/* With its level, found as `how` says. Its `samples` and `report` are filled in here. */
struct volume_value surveyed(struct graph *g, struct volume_value volume, struct survey_args how);

/* A pass of kernels/passes.h. It returns the arguments, which start as the initialisers say; the calls below
 * then tie each pointer among them, by its address, to a value. */
#define record_pass(g, name, variant, extent, ...)                                                     \
    ((struct name##_args *)graph_add_pass(g, PASS_##name, variant, extent, sizeof(struct name##_args), \
                                          &(struct name##_args){ __VA_ARGS__ }))
void *graph_add_pass(struct graph *g, enum pass pass, int variant, struct extent extent, size_t bytes,
                     const void *args);

#define reads(g, pointer, typed_value) graph_reads(g, (const void *)(pointer), (typed_value).value)
void graph_reads(struct graph *g, const void *pointer, struct value *value);
void reads_samples(struct graph *g, struct samples *samples, struct volume_value volume);
void reads_spectrum(struct graph *g, struct lattice *lattice, const cfloat **bins,
                    struct spectrum_value spectrum);

struct scalar_value writes_scalar(struct graph *g, const void *pointer, size_t bytes);
struct table_value writes_table(struct graph *g, const void *pointer, size_t bytes);
struct volume_value writes_volume(struct graph *g, float **pointer, const int32_t n[3]);
struct volume_value writes_samples(struct graph *g, const void *pointer, const int32_t n[3],
                                   enum sample_type type);
struct volume_value writes_complex_volume(struct graph *g, cfloat **pointer,
                                          const int32_t n[3]); /* only a result */
/* `like` is the last spectrum that the pass was given to read. */
struct spectrum_value writes_spectrum(struct graph *g, cfloat **bins, struct spectrum_value like);

/* For a pass that reads and writes through one pointer. The old value stays what it was for all others. */
struct scalar_value changes_scalar(struct graph *g, const void *pointer, struct scalar_value scalar);
struct volume_value changes_volume(struct graph *g, float **pointer, struct volume_value volume);
struct spectrum_value changes_spectrum(struct graph *g, struct lattice *lattice, cfloat **bins,
                                       struct spectrum_value spectrum);

void reports_in(struct graph *g, struct report **report);

/* The flag is set in one pass of all that have one: the one that is to count the bins that it patches. */
void may_count_patches(struct graph *g, bool *flag);

/* Makes the value a result, at that offset from the first byte of the frame's. */
#define emit(g, typed_value, offset) graph_emit(g, (typed_value).value, offset)
void graph_emit(struct graph *g, struct value *value, size_t offset);

/* Has it computed for what its pass reports, though no result needs it. */
void require(struct graph *g, struct scalar_value scalar);

/* If this double is computed at all, the run's outcome has it under that name, which must outlive the graph.
 */
void announce(struct scalar_value number, const char *name);

static inline struct extent extent_of(const int32_t n[3])
{
    return (struct extent){ n[0], n[1], n[2] };
}

constexpr struct extent ONE_SITE = { 1, 1, 1 };

static inline int32_t longest_axis(const int32_t n[3])
{
    return (int32_t)size_max(n[0], size_max(n[1], n[2]));
}

static inline size_t site_count(const int32_t n[3])
{
    return voxel_count((size_t[]){ n[0], n[1], n[2] });
}

static inline struct extent bins_extent(const struct lattice *lattice)
{
    return (struct extent){ lattice->half, lattice->n[1], lattice->n[2] };
}
