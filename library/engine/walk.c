/* Turns each action into a call of the backend. */
#include "engine/walk.h"

#include "base/parallel.h"
#include "kernels/cpu/loops.h"

/* A source of one frame serves every frame. */
static size_t frame_of(const struct volume *source, const struct walk *walk)
{
    return source->frames > 1 ? walk->frame : 0;
}

static const void *address_of(const struct buffer *buffer, const struct walk *walk)
{
    const struct volume *source = buffer->source;

    switch (buffer->home) {
    case HOME_ENGINE:
        return walk->engine_memory + buffer->offset;
    case HOME_STAGING:
        return walk->staging + buffer->offset;
    case HOME_RESULT:
        return walk->result + buffer->offset;
    case HOME_REPORT:
        return (unsigned char *)walk->lane->report + buffer->offset;
    case HOME_SOURCE:
        return source->data + (ptrdiff_t)(source->has_slice_offsets
                                              ? 0
                                              : frame_of(source, walk) * source->frame_stride_bytes);
    default:
        return source->slice_offsets + frame_of(source, walk) * source->n[2];
    }
}

/* Slices that follow each other go in one copy. */
static void copy_slices(struct lane *lane, const struct gather_args *layout)
{
    const size_t slice_bytes = layout->stride[0] * layout->n[0] * layout->n[1];
    unsigned char *to = layout->to;
    size_t start = 0, length = 0;

    for (int32_t z = 0; z < layout->n[2]; z++) {
        size_t offset = layout->slice_offsets ? layout->slice_offsets[z] : z * layout->stride[2];

        if (length > 0 && offset != start + length) {
            lane->engine->backend->upload(lane, to, layout->from + (ptrdiff_t)start, length);
            to += length;
            length = 0;
        }
        start = length > 0 ? start : offset;
        length += slice_bytes;
    }
    lane->engine->backend->upload(lane, to, layout->from + (ptrdiff_t)start, length);
}

static void act(const struct action *action, struct lane *lane)
{
    const struct backend *backend = lane->engine->backend;
    const struct plan *plan = action->transform ? action->transform->plan : nullptr;
    const struct fft_args *fft = action->args;
    const struct copy_args *copy = action->args;
    struct sweep sweep = action->sweep;

    switch (action->kind) {
    case ACTION_PASS:
        sweep.report = lane->report;
        backend->sweep(lane, &sweep);
        break;
    case ACTION_HOST_PASS:
        sweep.report = &(struct report){};
        cpu_sweep(&sweep, parallel_for, lane->engine->threads);
        break;
    case ACTION_FUSED:
        backend->fused(lane, plan, action->fused_sweep, action->args);
        break;
    case ACTION_SHELLS:
        backend->shells(lane, action->args);
        break;
    case ACTION_FORWARD:
        backend->forward(lane, plan, fft->volume, fft->bins, fft->work);
        break;
    case ACTION_INVERSE:
        backend->inverse(lane, plan, fft->bins, fft->volume, fft->work);
        break;
    case ACTION_COPY:
        backend->download(lane, copy->to, copy->from, copy->bytes);
        break;
    case ACTION_COPY_SLICES:
        copy_slices(lane, action->args);
        break;
    }
}

static bool applies(enum occasion occasion, const struct walk *walk)
{
    return occasion == ALWAYS || occasion == walk->occasion;
}

void walk_schedule(const struct schedule *schedule, const struct walk *walk)
{
    for (const struct action *action = schedule->actions; action; action = action->next) {
        if (!applies(action->occasion, walk))
            continue;
        if (walk->goes_on && !walk->goes_on(walk->context))
            return;
        for (const struct reference *reference = action->references; reference; reference = reference->next) {
            const void *address =
                applies(reference->occasion, walk) ? address_of(reference->buffer, walk) : nullptr;

            memcpy((char *)action->args + reference->field, (const void *)&address, sizeof address);
        }
        act(action, walk->lane);
    }
}
