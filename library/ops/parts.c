/* What happens to a part's samples before they are transformed. */
#include "ops/parts.h"

constexpr int RELAXATIONS =
    4; /* in each layer of the pyramid; even, so that the last ends where the first began */

struct survey_args survey_of_samples(struct run *run, const struct task *task, const struct samples *samples)
{
    const enum nonfinite nonfinite = task->args.nonfinite;

    return (struct survey_args){ .samples = *samples,
                                 .fill_with_mean = nonfinite == NONFINITE_MEAN ||
                                                   (nonfinite == NONFINITE_KEEP && task->fills_gaps),
                                 .includes_zero = task->args.boundary == BOUNDARY_ZERO,
                                 .least_size = !task->in_input_units ? 0
                                               : task->args.float16  ? 0x1p-25
                                                                     : 0x1p-150,
                                 .report = run_report(run) };
}

static void survey(struct run *run, const struct task *task, const struct samples *samples)
{
    struct survey_args args = survey_of_samples(run, task, samples);

    run_survey(run, samples->type, extent_of(samples->n), &args);
}

/* The layer's values with no gaps, in memory of their own. */
static float *filled_layer(struct run *run, struct layer layer)
{
    const struct extent extent = extent_of(layer.n);
    struct layer coarse = { .n = { (layer.n[0] + 1) / 2, (layer.n[1] + 1) / 2, (layer.n[2] + 1) / 2 } };
    float *filled = run_take_volume(run, layer.n);

    coarse.values = run_take_volume(run, coarse.n);
    run_coarsen(run, 0, extent_of(coarse.n), &(struct coarsen_args){ layer, coarse });
    if (site_count(coarse.n) > 1) {
        float *whole = filled_layer(run, coarse);

        run_give(run, coarse.values);
        coarse.values = whole;
    }
    run_refine(run, 0, extent, &(struct refine_args){ layer, coarse, filled });
    run_give(run, coarse.values);

    float *turns[2] = { filled, run_take_volume(run, layer.n) };

    for (int step = 0; step < RELAXATIONS; step++)
        run_relax(run, 0, extent, &(struct relax_args){ layer, turns[step % 2], turns[1 - step % 2] });
    run_give(run, turns[1]);
    return filled;
}

static void fill_gaps(struct run *run, const struct task *task, struct samples *samples)
{
    const struct extent extent = extent_of(samples->n);
    const int variant = samples->type - SAMPLE_F16;
    const enum sample_type type = samples->type == SAMPLE_F64 ? SAMPLE_F64 : SAMPLE_F32;
    uint8_t *gaps = run_take(run, site_count(samples->n));
    struct layer layer = { { extent.nx, extent.ny, extent.nz }, run_take_volume(run, samples->n) };

    survey(run, task, samples);
    run_find_gaps(run, variant, extent, &(struct find_gaps_args){ *samples, layer.values, gaps });

    struct fill_gaps_args fill = { .samples = *samples, .filled = filled_layer(run, layer) };

    run_give(run, layer.values);
    fill.whole = run_take(run, size_mul(site_count(samples->n), sample_bytes(type)));
    run_fill_gaps(run, variant, extent, &fill);
    run_give(run, fill.filled);
    run_give(run, samples->data);
    samples->data = fill.whole;
    samples->type = type;
    samples->gaps = gaps;
}

struct samples part_samples(struct run *run, const struct task *task, enum part part)
{
    struct samples samples = run_samples(run, &task->volumes[part]);

    if (part == PART_MASK)
        return samples;

    const double one = (task->args.clip_range[0] - samples.intercept) / samples.slope;
    const double other = (task->args.clip_range[1] - samples.intercept) / samples.slope;

    samples.low = fmin(one, other);
    samples.high = fmax(one, other);
    if (task->fills_gaps && samples.type >= SAMPLE_F16)
        fill_gaps(run, task, &samples);
    return samples;
}

struct samples surveyed_part(struct run *run, const struct task *task, enum part part)
{
    struct samples samples = part_samples(run, task, part);

    if (part == PART_MASK)
        run_survey_mask(run, samples.type, extent_of(samples.n),
                        &(struct survey_mask_args){ samples, run_report(run) });
    else
        survey(run, task, &samples);
    return samples;
}
