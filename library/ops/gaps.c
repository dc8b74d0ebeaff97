/* Means of the data down a pyramid, and from there up again into the gaps (kernels/passes/gaps.h). */
#include "ops/gaps.h"

constexpr int RELAXATIONS = 4; /* in each layer */

static void reads_layer(struct graph *g, struct layer *layer, struct volume_value volume)
{
    memcpy(layer->n, volume.samples.n, sizeof layer->n);
    reads(g, &layer->values, volume);
}

static struct volume_value coarsened(struct graph *g, struct volume_value fine)
{
    const int32_t *n = fine.samples.n, half[3] = { (n[0] + 1) / 2, (n[1] + 1) / 2, (n[2] + 1) / 2 };
    struct coarsen_args *coarsen = record_pass(g, coarsen, 0, extent_of(half));

    reads_layer(g, &coarsen->fine, fine);
    return writes_volume(g, &coarsen->coarse.values, half);
}

static struct volume_value filled_layer(struct graph *g, struct volume_value layer)
{
    const int32_t *n = layer.samples.n;
    const struct volume_value coarse = coarsened(g, layer);
    const struct volume_value whole = site_count(coarse.samples.n) > 1 ? filled_layer(g, coarse) : coarse;
    struct refine_args *refine = record_pass(g, refine, 0, extent_of(n));

    reads_layer(g, &refine->fine, layer);
    reads_layer(g, &refine->coarse, whole);

    struct volume_value filled = writes_volume(g, &refine->filled, n);

    for (int turn = 0; turn < RELAXATIONS; turn++) {
        struct relax_args *relax = record_pass(g, relax, 0, extent_of(n));

        reads_layer(g, &relax->data, layer);
        reads(g, &relax->from, filled);
        filled = writes_volume(g, &relax->to, n);
    }
    return filled;
}

struct volume_value with_gaps_filled(struct graph *g, struct volume_value volume)
{
    const struct samples *samples = &volume.samples;
    const int variant = samples->type - SAMPLE_F16;
    struct find_gaps_args *find = record_pass(g, find_gaps, variant, extent_of(samples->n));

    reads_samples(g, &find->samples, volume);

    const struct table_value gaps = writes_table(g, (const void *)&find->gaps, site_count(samples->n));
    const struct volume_value filled = filled_layer(g, writes_volume(g, &find->values, samples->n));
    struct fill_gaps_args *fill = record_pass(g, fill_gaps, variant, extent_of(samples->n));

    reads_samples(g, &fill->samples, volume);
    reads(g, &fill->filled, filled);

    struct volume_value whole = writes_samples(g, (const void *)&fill->whole, samples->n,
                                               samples->type == SAMPLE_F64 ? SAMPLE_F64 : SAMPLE_F32);

    whole.samples.slope = samples->slope;
    whole.samples.intercept = samples->intercept;
    whole.gaps = gaps;
    return whole;
}
