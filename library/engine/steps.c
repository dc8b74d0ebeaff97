/* A recipe's steps on memory, passes and results. */
#include "engine/steps.h"

#include "engine/run_state.h"

/* Below this many bytes of arena a frame is over before asking after the client could pay. */
constexpr size_t WORTH_INTERRUPTING_BYTES = (size_t)16 << 20;

bool run_is_live(struct run *run)
{
    run->steps++;
    /* Only the CPU works as it goes. A GPU has the whole frame queued within microseconds. */
    if (run->lane && !run->interrupted && !run->backend->has_fast_order &&
        run->lean_bytes > WORTH_INTERRUPTING_BYTES)
        run->interrupted = run->patience->abandoned && run->patience->abandoned(run->patience->context);
    if (run->lane && !run->backend->has_fast_order && run->work->stops_at_gaps &&
        run->lane->report->nonfinite != run->lane->reported.nonfinite)
        return false;
    return run->lane && !run->interrupted;
}

bool run_is_lean(const struct run *run)
{
    return run->lean;
}

void *run_take(struct run *run, size_t bytes)
{
    /* As a number, because in a rehearsal it points at nothing. */
    return (void *)(run->memory + arena_take(&run->arena, bytes)); // NOLINT(performance-no-int-to-ptr)
}

void run_give(struct run *run, const void *memory)
{
    if (memory)
        arena_give(&run->arena, (uintptr_t)memory - run->memory);
}

struct report *run_report(struct run *run)
{
    return run->report;
}

bool run_counts_patches(struct run *run)
{
    bool first = !run->patches_counted;

    run->patches_counted = true;
    return first;
}

void run_sweep(struct run *run, enum pass pass, int variant, struct extent extent, const void *args)
{
    if (run_is_live(run))
        run->backend->sweep(run->lane, &(struct sweep){ pass, variant, extent, args, run->report });
}

/* nullptr in a rehearsal. */
static unsigned char *place_in_result(const struct run *run, size_t channel)
{
    return run->lane
               ? run->result + channel * run->work->channel_stride + run->frame * run->work->frame_stride
               : nullptr;
}

static bool narrows(const struct run *run)
{
    return run->work->element_bytes == sizeof(uint16_t);
}

static void *result_memory(struct run *run, size_t channel)
{
    return run_uses_device(run) ? run_take(run, size_mul(voxel_count(run->work->n), run->work->element_bytes))
                                : place_in_result(run, channel);
}

void *run_result(struct run *run, size_t channel)
{
    return narrows(run) ? run_take(run, size_mul(voxel_count(run->work->n), sizeof(float)))
                        : result_memory(run, channel);
}

void run_emit(struct run *run, size_t channel, void *computed)
{
    const size_t *n = run->work->n;

    if (narrows(run)) {
        struct narrow_args narrow = { computed, result_memory(run, channel) };

        run_narrow(run, 0, (struct extent){ (int32_t)n[0], (int32_t)n[1], (int32_t)n[2] }, &narrow);
        run_give(run, computed);
        computed = narrow.halves;
    }
    if (run_uses_device(run) && run_is_live(run))
        run->backend->download(run->lane, place_in_result(run, channel), computed,
                               voxel_count(n) * run->work->element_bytes);
    run_give(run, computed);
}

void run_fetch(struct run *run, size_t offset, const void *from, size_t bytes)
{
    if (run_is_live(run))
        run->backend->download(run->lane, place_in_result(run, 0) + offset, from, bytes);
}
