/* Brings one frame of a stored volume to the engine, dense and in the machine's byte order, with as few
 * copies as its layout allows. */
#include "graph/planning.h"

/* Whether the first `axes` axes are packed, x fastest. */
static bool is_packed(const struct volume *volume, int axes)
{
    size_t stride = sample_bytes(volume->type);

    for (int axis = 0; axis < axes; stride *= volume->n[axis++])
        if (volume->n[axis] > 1 && volume->stride_bytes[axis] != stride)
            return false;
    return true;
}

/* Whether a frame fills the bytes from its first voxel on, in some order of the axes. */
static bool is_dense(const struct volume *volume, size_t bytes)
{
    size_t span = sample_bytes(volume->type);

    for (int axis = 0; axis < 3; axis++)
        span = size_add(span, size_mul(volume->n[axis] - 1, volume->stride_bytes[axis]));
    return span == bytes && !volume->has_slice_offsets;
}

static struct buffer *stored_buffer(struct planner *p, const struct volume *volume, enum home home,
                                    size_t bytes)
{
    struct buffer *buffer = new_buffer(p, bytes);

    buffer->home = home;
    buffer->source = volume;
    return buffer;
}

/* From `from`, which is laid out as `volume` says. */
static void add_gather(struct planner *p, enum action_kind kind, const struct volume *volume,
                       struct buffer *from, struct buffer *to)
{
    const size_t *stride = volume->stride_bytes;
    struct gather_args layout = { .stride = { stride[0], stride[1], stride[2] },
                                  .n = { (int32_t)volume->n[0], (int32_t)volume->n[1],
                                         (int32_t)volume->n[2] },
                                  .swapped = volume->swapped,
                                  .z_before_y = !volume->has_slice_offsets && stride[2] < stride[1] };
    const struct sweep sweep = { .pass = PASS_gather,
                                 .variant = __builtin_ctzl(sample_bytes(volume->type)),
                                 .extent = layout.z_before_y
                                               ? (struct extent){ layout.n[0], layout.n[2], layout.n[1] }
                                               : extent_of(layout.n) };

    if (kind == ACTION_COPY_SLICES)
        layout.stride[0] = sample_bytes(volume->type);

    struct gather_args *gather =
        add_action(p, (struct action){ .kind = kind, .args = &layout, .sweep = sweep }, sizeof layout);

    refer(p, &gather->from, from);
    refer(p, &gather->slice_offsets,
          volume->has_slice_offsets ? stored_buffer(p, volume, HOME_SLICE_OFFSETS, 0) : nullptr);
    refer(p, &gather->to, to);
}

static void upload(struct planner *p, const struct volume *volume, struct buffer *stored,
                   struct buffer *dense)
{
    const bool in_slices = is_packed(volume, 2);

    if (!in_slices &&
        !is_dense(volume, dense->bytes)) { /* among other frames, which are to stay off the device */
        struct buffer *staged = stored_buffer(p, nullptr, HOME_STAGING, dense->bytes);

        add_gather(p, ACTION_HOST_PASS, volume, stored, staged);
        add_copy(p, dense, staged, dense->bytes);
        return;
    }

    struct buffer *uploaded = in_slices && !volume->swapped ? dense : new_buffer(p, dense->bytes);
    struct volume as_uploaded = *volume;

    if (in_slices) {
        add_gather(p, ACTION_COPY_SLICES, volume, stored, uploaded);
        as_uploaded.stride_bytes[2] = dense->bytes / volume->n[2];
        as_uploaded.has_slice_offsets = false;
    } else {
        add_copy(p, uploaded, stored, dense->bytes);
    }
    if (uploaded != dense)
        add_gather(p, ACTION_PASS, &as_uploaded, uploaded, dense);
}

void lower_source(struct planner *p, const struct node *node)
{
    const struct volume *volume = ((const struct source_node *)node->sweep.args)->stored;
    const struct value *value = node_output(node);
    struct buffer *dense = produce(p, value), *stored = stored_buffer(p, volume, HOME_SOURCE, value->bytes);

    if (!p->target->is_host && !volume->on_device)
        upload(p, volume, stored, dense);
    else if (is_packed(volume, 3) && !volume->swapped && !volume->has_slice_offsets)
        notes_on(p, value)->buffer = stored;
    else
        add_gather(p, ACTION_PASS, volume, stored, dense);
}
