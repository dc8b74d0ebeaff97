/* Stacks of images: a file holds them as slices, and a job takes them as frames of one slice each. */
#include <string.h>

#include "formats/codec.h"

/* The slices become the fastest of the axes that count frames. */
[[nodiscard]] static bool slices_to_frames(struct volume *volume, struct layout *layout, struct error *err)
{
    struct frame_group slices = { volume->n[2], volume->stride_bytes[2] }, *groups = layout->frame_groups;

    if (slices.count * volume->frames > MAX_FRAMES)
        return fail(err, ERR_TOO_LARGE, "the stack has %zu images; the most is %zu",
                    slices.count * volume->frames, MAX_FRAMES);
    volume->geometry.is_stack = true;
    volume->geometry.stack_slices = slices.count;
    if (slices.count == 1)
        return true;

    if (layout->frame_group_count > 0 && groups[0].stride_bytes == slices.count * slices.stride_bytes) {
        groups[0] = (struct frame_group){ slices.count * groups[0].count, slices.stride_bytes };
    } else {
        memmove(groups + 1, groups,
                layout->frame_group_count++ * sizeof *groups); /* z was one of the file's axes */
        groups[0] = slices;
    }
    volume->frames *= slices.count;
    volume->frame_stride_bytes = slices.stride_bytes;
    volume->n[2] = 1;
    volume->stride_bytes[2] = volume->stride_bytes[1] * volume->n[1];
    return true;
}

/* The slowest axis that counts frames becomes z, unless it counts colours or a TIFF file's channels. */
static void frames_to_slices(struct volume *volume, struct layout *layout)
{
    struct tiff_placement *tiff = &volume->geometry.tiff;
    int slowest_in_tiff = tiff->frame_axis_count - 1;

    if (volume->n[2] > 1 || layout->frame_group_count == 0)
        return;
    struct frame_group *group = &layout->frame_groups[layout->frame_group_count - 1];

    if (group->stride_bytes < volume->stride_bytes[0] ||
        (slowest_in_tiff >= 0 && tiff->frame_axes[slowest_in_tiff].counts_channels))
        return;
    /* A group may have merged that axis with faster ones. */
    volume->n[2] = slowest_in_tiff >= 0 ? tiff->frame_axes[--tiff->frame_axis_count].length : group->count;
    volume->frames /= volume->n[2];
    group->count /= volume->n[2];
    volume->stride_bytes[2] = group->count * group->stride_bytes;
    layout->frame_group_count -= group->count == 1;
}

bool stack_arrange(struct reading *reading, struct error *err)
{
    struct volume *volume = &reading->volume;
    enum stacking stacking = reading->options.stacking;
    bool marked = reading->marked_as_stack || reading->options.named_as_stack;

    if (stacking == STACK_NONE)
        frames_to_slices(volume, &reading->layout);
    if (stacking == STACK_SLICES || (stacking == STACK_IF_MARKED && marked))
        return slices_to_frames(volume, &reading->layout, err);
    return true;
}

struct result stack_as_slices(const struct result *result)
{
    struct result stored = *result;
    size_t slices = result->geometry.stack_slices;

    if (result->geometry.is_stack && result->frames % slices == 0) {
        stored.n[2] = slices;
        stored.frames /= slices;
    }
    stored.geometry.is_stack = false;
    return stored;
}
