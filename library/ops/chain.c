/* Records a task's steps, each on the results of the one before. Where those have several channels, each
 * channel is a frame for the next. */
#include <stdio.h>

#include "ops/parts.h"

void step_announce(struct graph *g, const struct step *step, struct scalar_value number, const char *name)
{
    const size_t size = strlen(step->prefix) + strlen(name) + 1;
    char *whole = region_take(g->region, size, nullptr);

    snprintf(whole, size, "%s%s", step->prefix, name);
    announce(number, whole);
}

static struct volume_value blanked(struct graph *g, struct volume_value volume, struct table_value gaps)
{
    struct blank_args *blank = record_pass(g, blank, 0, extent_of(volume.samples.n));

    volume = changes_volume(g, &blank->result, volume);
    reads(g, &blank->gaps, gaps);
    return volume;
}

static struct volume_value narrowed(struct graph *g, struct volume_value volume)
{
    struct narrow_args *narrow = record_pass(g, narrow, 0, extent_of(volume.samples.n));

    reads(g, &narrow->values, volume);
    return writes_samples(g, (const void *)&narrow->halves, volume.samples.n, SAMPLE_F16);
}

/* `before` is channel `branch` of the `branches` that the steps so far make of a frame. */
static void record_from(struct graph *g, const struct task *task, size_t index, struct volume_value before,
                        size_t branch, size_t branches)
{
    const struct step *step = &task->steps[index];
    const struct inputs in = inputs_of(g, task, index, before, branch == 0);
    const size_t offset = branch * task->work.frames * task->work.frame_stride;
    struct outputs out = { .table_offset = offset };

    step->operation->recipe->record(g, step, &in, &out);
    for (size_t i = 0; !step->wants_table && i < step->output_count; i++) {
        struct volume_value volume = out.channels[i];

        if (in.volume.gaps.value && step->operation->domain == DOMAIN_SPACE) {
            volume = blanked(g, volume, in.volume.gaps);
            volume.gaps = in.volume.gaps;
        }
        if (index + 1 < task->step_count)
            record_from(g, task, index + 1, volume, i * branches + branch, branches * step->output_count);
        else
            emit(g, task->args.float16 ? narrowed(g, volume) : volume, offset + i * task->channel_stride);
    }
    if (in.mask.value) /* a bad one is refused, whether or not these outputs need it */
        require(g, in.mask.level);
}

void task_record(struct graph *g, const void *task)
{
    record_from(g, task, 0, (struct volume_value){}, 0, 1);
}
