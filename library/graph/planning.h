/* The planner at work, for the files that lower each kind of node to actions. A node is lowered when a result
 * first needs it, and a buffer lives from the first action that refers to it to the last. */
#pragma once

#include "graph/nodes.h"
#include "graph/planner.h"

struct reader {
    const struct node *node;
    struct reader *next;
};

/* A spectrum as far as it has got. */
struct bins {
    struct buffer *buffer;
    struct lattice lattice;
    const struct transform *transform;
    struct buffer *turns[3];
    /* The fused transform leaves its last sweep to whatever takes the spectrum next. */
    bool lacks_z;
    struct buffer *level_to_apply; /* see struct z_source */
    /* In a chain: it is `base` times the multiplier of this inverse, which has not been applied. */
    const struct node *pending;
    struct bins *base;
    double growth; /* the most that such multipliers have raised the working values by */
};

/* The planner's notes on a value. */
struct notes {
    struct reader *readers; /* those that a result needs, in the order of recording */
    bool is_sunk;
    struct buffer *buffer;
    struct bins bins;
    struct buffer *sums[BAND_SUMS]; /* of bands, in the lean order */
};

enum progress : char { UNNEEDED, NEEDED, LOWERED };

struct planner {
    const struct graph *graph;
    const struct target *target;
    struct region *region;
    struct schedule *schedule;
    struct action *last_action;
    enum occasion occasion; /* of the actions that are added now */
    struct notes *notes;
    enum progress *progress; /* of each node */
    struct buffer *report;
    bool patches_are_counted;
};

static inline struct notes *notes_on(const struct planner *p, const struct value *value)
{
    return &p->notes[value->number];
}

static inline bool awaits_lowering(const struct planner *p, const struct node *node)
{
    return p->progress[node->number] == NEEDED;
}

/* planner.c. These lower what the value needs first, so call them before adding the action that reads it.
 * Both take nullptr. */
struct buffer *need(struct planner *p, const struct value *value);
struct bins *need_bins(struct planner *p, const struct value *spectrum);

/* Gives the value a buffer, and counts its node as lowered. */
struct buffer *produce(struct planner *p, const struct value *value);
void lower_pass(struct planner *p, const struct node *node);

/* True once in a schedule. */
bool takes_patch_count(struct planner *p);

/* actions.c */
struct buffer *new_buffer(struct planner *p, size_t bytes);
struct buffer *new_volume(struct planner *p, const int32_t n[3]);
struct buffer *new_bins(struct planner *p, const struct lattice *lattice);

/* Each returns the action's copy of the arguments. */
void *add_action(struct planner *p, struct action action, size_t bytes);
#define add_pass(p, name, variant_, extent_, ...)                                                        \
    ((struct name##_args *)add_action(                                                                   \
        p,                                                                                               \
        (struct action){ .kind = ACTION_PASS,                                                            \
                         .args = &(struct name##_args){ __VA_ARGS__ },                                   \
                         .sweep = { .pass = PASS_##name, .variant = (variant_), .extent = (extent_) } }, \
        sizeof(struct name##_args)))
#define add_fused(p, name, transform_, ...)                                                          \
    ((struct name##_args *)add_action(p,                                                             \
                                      (struct action){ .kind = ACTION_FUSED,                         \
                                                       .args = &(struct name##_args){ __VA_ARGS__ }, \
                                                       .fused_sweep = FUSED_##name,                  \
                                                       .transform = (transform_) },                  \
                                      sizeof(struct name##_args)))
void add_copy(struct planner *p, struct buffer *to, struct buffer *from, size_t bytes);
void add_fft(struct planner *p, enum action_kind kind, const struct transform *transform,
             struct buffer *volume, struct buffer *bins);

/* These tie a field of the last action's arguments to buffers. A buffer that is nullptr leaves nullptr. */
#define refer(p, pointer, buffer) refer_on(p, (void *)(pointer), buffer, ALWAYS)
void refer_on(struct planner *p, void *pointer, struct buffer *buffer, enum occasion occasion);
void refer_lattice(struct planner *p, struct lattice *lattice, const struct bins *bins);
void refer_z_source(struct planner *p, struct z_source *source, const struct bins *bins);

/* Copies a member of a node's arguments, whose inputs are all there, with what it points to. */
void refer_as_in(struct planner *p, void *to, const struct node *node, const void *member, size_t bytes);

/* sources.c */
void lower_source(struct planner *p, const struct node *node);

/* forward.c */
void lower_survey(struct planner *p, const struct node *node);
void lower_forward(struct planner *p, const struct node *node);
void lower_shells(struct planner *p, const struct node *node);

/* Before a pass reads or changes the bins. */
void complete(struct planner *p, struct bins *bins);

/* cancel.c: whether the forward transform undoes the inverse that made its volume. The first goes by the
 * graph alone; the second is sure, and if so lowers both away. */
bool may_cancel(const struct planner *p, const struct node *forward);
bool cancels(struct planner *p, const struct node *forward);
void apply_pending(struct planner *p, struct bins *bins);

/* inverse.c */
struct product {
    const struct node *node; /* whose arguments hold the gain */
    const struct gain *gain;
    struct crop crop;
    struct buffer *restoration; /* nullptr leaves working values */
    bool keeps_mean, adds;      /* adds: to what the volumes hold */
    int count;
    struct {
        int32_t power[3];
        struct buffer *volume;
    } components[FUSED_MAX_OUTPUTS];
};

void lower_inverse(struct planner *p, const struct node *node);
void synthesise(struct planner *p, struct bins *bins, const struct product *product);

/* Of a sum of cosines and sines, with sines along that many axes, or of bins. */
struct monomial monomial_of(const int32_t power[3], int32_t sine_axes, double scale);

/* Ties all but the monomial and the count of patches. */
void refer_multiply(struct planner *p, struct multiply_args *args, const struct bins *bins,
                    const struct product *product, struct buffer *to);

/* fused_inverse.c. Outputs of the z sweep, each on its way to be a volume. */
struct planes {
    struct plane_inputs inputs; /* without its pointers */
    struct buffer *buffers[FUSED_MAX_INPUTS];
};

bool fuses_multiplier(const struct bins *bins);
struct planes invert_along_z(struct planner *p, struct bins *bins, const struct product bands[], int count);

/* The caller ties the outputs. A single input may be its own ring, and is then destroyed. */
struct planes_inverse_args *invert_planes(struct planner *p, const struct bins *bins,
                                          const struct planes *planes, bool to_features, bool in_place);

/* The plain inverse FFT, fused or not, whatever `like` holds. Destroys `bins`. */
void invert(struct planner *p, const struct bins *like, struct buffer *bins, struct buffer *working);

/* features.c. `node` is a feature, or the inverse of a component. */
bool takes_features(const struct planner *p, const struct value *bands);
void lower_feature(struct planner *p, const struct node *node, const struct value *bands);

/* grid.c: whether it lowered this channel of the grid, along with the others. */
bool fuses_grid(struct planner *p, const struct node *node);

/* placement.c */
void place_buffers(struct schedule *schedule, struct region *region);
