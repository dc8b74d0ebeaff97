/* Clips, fills and surveys. The parameters of the input apply to the parts that were sent, and a step treats
 * the result of the one before as it would by default. */
#include "ops/parts.h"

#include "ops/gaps.h"

enum nonfinite default_nonfinite(const struct operation *operation)
{
    return operation->domain == DOMAIN_SPACE ? NONFINITE_KEEP : NONFINITE_ZERO;
}

static enum nonfinite nonfinite_of_sent(const struct task *task, const struct step *step)
{
    return task->args.nonfinite == PARAM_UNSET ? default_nonfinite(step->operation) : task->args.nonfinite;
}

/* Only the first step takes the volume, and only the last can default to something else. */
bool keeps_gaps(const struct task *task)
{
    return nonfinite_of_sent(task, &task->steps[0]) == NONFINITE_KEEP;
}

static struct volume_value clipped_source(struct graph *g, const struct task *task, enum part part)
{
    struct volume_value volume = source_volume(g, &task->volumes[part]);
    struct samples *samples = &volume.samples;
    const double one = (task->args.clip_range[0] - samples->intercept) / samples->slope;
    const double other = (task->args.clip_range[1] - samples->intercept) / samples->slope;

    samples->low = fmin(one, other);
    samples->high = fmax(one, other);
    return volume;
}

static struct volume_value prepared(struct graph *g, struct volume_value volume, bool fills,
                                    struct survey_args how)
{
    volume.gaps = (struct table_value){};
    if (fills && volume.samples.type >= SAMPLE_F16)
        volume = with_gaps_filled(
            g, surveyed(g, volume,
                        (struct survey_args){ .fill_with_mean = true, .is_recount = how.is_recount }));
    return surveyed(g, volume, how);
}

static struct volume_value prepared_part(struct graph *g, const struct task *task, const struct step *step,
                                         enum part part, struct survey_args how)
{
    const enum nonfinite nonfinite = nonfinite_of_sent(task, step);

    how.fill_with_mean = nonfinite == NONFINITE_MEAN;
    return prepared(g, clipped_source(g, task, part), nonfinite == NONFINITE_KEEP && task->fills_gaps, how);
}

static struct volume_value surveyed_mask(struct graph *g, const struct volume *stored, bool empty_means_all)
{
    struct volume_value mask = source_volume(g, stored);
    struct survey_mask_args *survey = record_pass(
        g, survey_mask, mask.samples.type, extent_of(mask.samples.n), .empty_means_all = empty_means_all);

    reads_samples(g, &survey->mask, mask);
    reports_in(g, &survey->report);
    mask.level = writes_scalar(g, (const void *)&survey->mask.level, sizeof(struct level));
    return mask;
}

struct inputs inputs_of(struct graph *g, const struct task *task, size_t index, struct volume_value before,
                        bool counts)
{
    const struct step *step = &task->steps[index];
    const bool gives_halves = task->args.float16 && index + 1 == task->step_count;
    const struct survey_args how = { .is_recount = index > 0,
                                     .includes_zero = step->edges.boundary == BOUNDARY_ZERO,
                                     .least_size = !step->in_input_units ? 0
                                                   : gives_halves        ? 0x1p-25
                                                                         : 0x1p-150 };
    struct inputs in = {};

    if (step->operation->recipe->ignores_voxels)
        return in;
    in.volume =
        index == 0 ? prepared_part(g, task, step, PART_VOLUME, how)
                   : prepared(g, before,
                              before.gaps.value && default_nonfinite(step->operation) == NONFINITE_KEEP, how);
    for (size_t earlier = 0; earlier < index; earlier++)
        counts &= !task->steps[earlier].has[PART_REFERENCE];
    if (step->has[PART_REFERENCE])
        in.reference =
            prepared_part(g, task, step, PART_REFERENCE, (struct survey_args){ .is_recount = !counts });
    if (step->has[PART_MASK])
        in.mask = surveyed_mask(g, &task->volumes[PART_MASK], step->operation->domain == DOMAIN_SPACE);
    return in;
}
