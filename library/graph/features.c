/* The features of a set of bands. The fast order makes all that are needed in one sweep, if it can straight
 * from the fused transform. The lean order adds each band to running sums, so that its memory does not grow
 * with the number of scales. */
#include "graph/planning.h"

struct banding {
    const struct node *node;
    const struct bands_node *args;
    const struct reader *readers;
    struct bins *bins;
    struct buffer *level, *threshold;
    enum feature_kind last_kind;
    bool needs_even; /* directions alone have no use for it */
};

static struct feature feature_of_node(const struct node *node)
{
    return node->kind == NODE_FEATURE
               ? ((const struct feature_node *)node->sweep.args)->feature
               : (struct feature){ FEATURE_COMPONENT,
                                   ((const struct inverse_node *)node->sweep.args)->component };
}

bool takes_features(const struct planner *p, const struct value *bands)
{
    for (const struct reader *reader = notes_on(p, bands)->readers; reader; reader = reader->next)
        if (reader->node->kind == NODE_FEATURE)
            return true;
    return false;
}

static struct banding banding_of(struct planner *p, const struct value *bands)
{
    struct banding b = { .node = bands->maker,
                         .args = bands->maker->sweep.args,
                         .readers = notes_on(p, bands)->readers };

    for (const struct reader *reader = b.readers; reader; reader = reader->next) {
        const struct node *node = reader->node;
        const struct feature feature = feature_of_node(node);

        b.last_kind = feature.kind > b.last_kind ? feature.kind : b.last_kind;
        b.needs_even |= feature.component == 0 || b.args->scales > 1;
        if (node->kind == NODE_FEATURE) {
            const struct feature_context *context = &((const struct feature_node *)node->sweep.args)->context;
            struct buffer *threshold = need(p, INPUT(node, context->threshold));

            b.threshold = threshold ? threshold : b.threshold;
            b.level = need(p, INPUT(node, context->level));
        }
    }
    b.bins = need_bins(p, INPUT(b.node, b.args->spectrum));
    return b;
}

static void refer_context(struct planner *p, struct feature_context *context, const struct banding *b)
{
    context->scales = b->args->scales;
    refer(p, &context->level, b->level);
    refer(p, &context->threshold, b->threshold);
}

static void refer_list(struct planner *p, struct feature_list *list, const struct banding *b)
{
    refer_context(p, &list->context, b);
    for (const struct reader *reader = b->readers; reader; reader = reader->next) {
        if (!awaits_lowering(p, reader->node))
            continue;
        list->features[list->count] = feature_of_node(reader->node);
        refer(p, &list->results[list->count++], produce(p, node_output(reader->node)));
    }
}

/* The components from `first` on, as yet without volumes. */
static struct product band_product(const struct banding *b, int scale, int first)
{
    struct product product = { .node = b->node, .gain = &b->args->gains[scale], .crop = b->args->crop };

    for (int component = first; component < BAND_COMPONENTS; component++, product.count++)
        if (component > 0)
            product.components[product.count].power[component - 1] = 1;
    return product;
}

/* Where the even component is not needed, odd_x stands in for it, so that no pass reads what was never
 * written. */
static void make_band(struct planner *p, const struct banding *b, int scale,
                      struct buffer *components[BAND_COMPONENTS])
{
    const int first = b->needs_even ? 0 : 1;
    struct product product = band_product(b, scale, first);

    for (int i = 0; i < product.count; i++)
        components[first + i] = product.components[i].volume = new_volume(p, product.crop.n);
    components[0] = components[first];
    synthesise(p, b->bins, &product);
}

static bool fuses_features(const struct banding *b)
{
    return fuses_multiplier(b->bins) && b->bins->transform->fused->has_bands &&
           b->args->scales <= FUSED_MAX_BANDS &&
           !memcmp(b->bins->lattice.n, b->args->crop.n, sizeof b->args->crop.n);
}

/* No band is ever whole in space. */
static void lower_fused(struct planner *p, const struct banding *b)
{
    struct product bands[FUSED_MAX_BANDS];

    for (int scale = 0; scale < b->args->scales; scale++)
        bands[scale] = band_product(b, scale, 0);

    const struct planes planes = invert_along_z(p, b->bins, bands, b->args->scales);

    refer_list(p, &invert_planes(p, b->bins, &planes, true, false)->features, b);
}

static void lower_fast(struct planner *p, const struct banding *b)
{
    struct buffer *bands[MAX_SCALES][BAND_COMPONENTS];

    for (int scale = 0; scale < b->args->scales; scale++)
        make_band(p, b, scale, bands[scale]);

    struct features_args *args = add_pass(p, features, 0, extent_of(b->args->crop.n));

    for (int scale = 0; scale < b->args->scales; scale++)
        for (int component = 0; component < BAND_COMPONENTS; component++)
            refer(p, &args->bands[scale][component], bands[scale][component]);
    refer_list(p, &args->list, b);
}

static void add_band_to_sums(struct planner *p, const struct banding *b, int flags,
                             struct buffer *const band[], struct buffer *const sums[])
{
    struct band_add_args *args = add_pass(p, band_add, flags, extent_of(b->args->crop.n));

    for (int sum = 0; sum < BAND_SUMS; sum++) {
        if (sum < BAND_COMPONENTS)
            refer(p, &args->band[sum], band[sum]);
        refer(p, &args->sums[sum], sums[sum]);
    }
}

/* The first band's components are the first sums. A sum that no feature has a use for may be any volume. */
static void sum_bands(struct planner *p, const struct banding *b, struct buffer *sums[BAND_SUMS])
{
    const int kept = b->last_kind >= FEATURE_SYMMETRY ? BAND_SUMS
                     : b->args->scales > 1            ? SUM_EVEN_SIZE
                                                      : BAND_COMPONENTS;
    const int sizes = kept == BAND_SUMS ? BAND_ADD_SIZES : 0;

    make_band(p, b, 0, sums);
    for (int sum = BAND_COMPONENTS; sum < BAND_SUMS; sum++)
        sums[sum] = sum < kept ? new_volume(p, b->args->crop.n) : sums[0];
    if (kept > BAND_COMPONENTS)
        add_band_to_sums(p, b, sizes | BAND_ADD_FIRST, sums, sums);
    for (int scale = 1; scale < b->args->scales; scale++) {
        struct buffer *band[BAND_COMPONENTS];

        make_band(p, b, scale, band);
        add_band_to_sums(p, b, sizes, band, sums);
    }
}

static void lower_lean(struct planner *p, const struct banding *b, const struct node *node,
                       struct buffer *sums[BAND_SUMS])
{
    const struct feature feature = feature_of_node(node);

    if (!sums[0])
        sum_bands(p, b, sums);

    struct feature_args *args =
        add_pass(p, feature, feature.kind, extent_of(b->args->crop.n), .component = feature.component);

    refer_context(p, &args->context, b);
    for (int sum = 0; sum < BAND_SUMS; sum++)
        refer(p, &args->sums[sum], sums[sum]);
    refer(p, &args->result, produce(p, node_output(node)));
}

void lower_feature(struct planner *p, const struct node *node, const struct value *bands)
{
    const struct banding b = banding_of(p, bands);

    if (p->schedule->is_lean)
        lower_lean(p, &b, node, notes_on(p, bands)->sums);
    else if (fuses_features(&b))
        lower_fused(p, &b);
    else
        lower_fast(p, &b);
    p->progress[b.node->number] = LOWERED;
}
