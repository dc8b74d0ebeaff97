/* Brings one frame of a stored volume into engine memory, dense and in the machine's byte order, with as few
 * copies as its layout allows. */
#include "base/parallel.h"
#include "engine/run_state.h"
#include "kernels/cpu/loops.h"

/* Whether the first `axes` axes are packed, x fastest. */
static bool is_packed(const struct volume *volume, int axes)
{
    size_t stride = sample_bytes(volume->type);

    for (int axis = 0; axis < axes; stride *= volume->n[axis++])
        if (volume->n[axis] > 1 && volume->stride_bytes[axis] != stride)
            return false;
    return true;
}

/* From a frame's first byte to its last; SIZE_MAX if a stride is negative. */
static size_t span_bytes(const struct volume *volume)
{
    size_t span = sample_bytes(volume->type);

    for (int axis = 0; axis < 3; axis++)
        span = size_add(span, size_mul(volume->n[axis] - 1, volume->stride_bytes[axis]));
    return span;
}

/* A rehearsal comes before decoding, when a volume has neither `data` nor `slice_offsets`. */
static struct gather_args frame_layout(const struct run *run, const struct volume *volume)
{
    size_t frame = volume->frames > 1 ? run->frame : 0;
    struct gather_args layout = { .swapped = volume->swapped };

    for (int axis = 0; axis < 3; axis++) {
        layout.n[axis] = (int32_t)volume->n[axis];
        layout.stride[axis] = volume->stride_bytes[axis];
    }
    layout.z_before_y = !volume->has_slice_offsets && layout.stride[2] < layout.stride[1];
    if (run->lane) {
        layout.from =
            volume->data + (ptrdiff_t)(volume->has_slice_offsets ? 0 : frame * volume->frame_stride_bytes);
        layout.slice_offsets =
            volume->has_slice_offsets ? volume->slice_offsets + frame * volume->n[2] : nullptr;
    }
    return layout;
}

static struct sweep gather_sweep(const struct gather_args *gather, enum sample_type type,
                                 struct report *report)
{
    const int32_t *n = gather->n;
    struct extent extent = gather->z_before_y ? (struct extent){ n[0], n[2], n[1] } : extent_of(n);

    return (struct sweep){ PASS_gather, __builtin_ctzl(sample_bytes(type)), extent, gather, report };
}

static void *gathered(struct run *run, struct gather_args gather, enum sample_type type, size_t bytes)
{
    struct sweep sweep = gather_sweep(&gather, type, nullptr);

    gather.to = run_take(run, bytes);
    run_sweep(run, sweep.pass, sweep.variant, sweep.extent, &gather);
    return gather.to;
}

/* Slices that follow each other go in one copy. */
static void upload_slices(struct run *run, unsigned char *to, const struct gather_args *layout,
                          size_t slice_bytes)
{
    size_t start = 0, length = 0;

    for (int32_t z = 0; z < layout->n[2]; z++) {
        size_t offset = layout->slice_offsets ? layout->slice_offsets[z] : z * layout->stride[2];

        if (length > 0 && offset != start + length) {
            run->backend->upload(run->lane, to, layout->from + (ptrdiff_t)start, length);
            to += length;
            length = 0;
        }
        start = length > 0 ? start : offset;
        length += slice_bytes;
    }
    run->backend->upload(run->lane, to, layout->from + (ptrdiff_t)start, length);
}

static const void *on_device(struct run *run, const struct volume *volume, struct gather_args layout,
                             size_t bytes)
{
    unsigned char *uploaded = run_take(run, bytes);
    bool needs_gather = layout.swapped;

    if (is_packed(volume, 2)) {
        size_t slice_bytes = bytes / volume->n[2];

        if (run_is_live(run))
            upload_slices(run, uploaded, &layout, slice_bytes);
        layout.stride[2] = slice_bytes;
    } else if (!volume->has_slice_offsets &&
               span_bytes(volume) == bytes) { /* dense, in another order of axes */
        if (run_is_live(run))
            run->backend->upload(run->lane, uploaded, layout.from, bytes);
        needs_gather = true;
    } else { /* interleaved with other frames, which are to stay off the device */
        if (run_is_live(run)) {
            struct sweep sweep = gather_sweep(&layout, volume->type, &(struct report){});

            layout.to = run->staging + run->staged_bytes;
            cpu_sweep(&sweep, parallel_for, run->engine->threads);
            run->backend->upload(run->lane, uploaded, layout.to, bytes);
        }
        run->staged_bytes += size_round_up(bytes, ARENA_ALIGNMENT);
        needs_gather = false;
    }
    if (!needs_gather)
        return uploaded;

    layout.from = uploaded;
    layout.slice_offsets = nullptr;

    const void *dense = gathered(run, layout, volume->type, bytes);

    run_give(run, uploaded);
    return dense;
}

struct samples run_samples(struct run *run, const struct volume *volume)
{
    struct gather_args layout = frame_layout(run, volume);
    size_t bytes = size_mul(voxel_count(volume->n), sample_bytes(volume->type));
    struct samples samples = { .type = volume->type,
                               .slope = volume->slope,
                               .intercept = volume->intercept,
                               .low = -INFINITY,
                               .high = INFINITY };

    memcpy(samples.n, layout.n, sizeof samples.n);
    samples.level = run_take(run, sizeof *samples.level);
    if (run_uses_device(run))
        samples.data = on_device(run, volume, layout, bytes);
    else if (is_packed(volume, 3) && !volume->swapped && !volume->has_slice_offsets)
        samples.data = layout.from;
    else
        samples.data = gathered(run, layout, volume->type, bytes);
    return samples;
}
