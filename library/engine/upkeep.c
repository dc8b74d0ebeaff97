/* What a context holds between jobs: plans, device memory and pinned host memory. */
#include "base/parallel.h"
#include "base/volume.h"
#include "engine/call.h"
#include "engine/plans.h"

struct freqnorm_state freqnorm_state_of(struct freqnorm_context *context)
{
    if (!context)
        return (struct freqnorm_state){ .engine = "", .summary = "" };

    struct freqnorm_state state = { .engine = context->engines[0].backend->name,
                                    .summary = context->summary,
                                    .threads = parallel_threads(context->threads),
                                    .device_count = context->gpu_count };

    for (size_t i = 0; i < context->engine_count; i++) {
        struct engine *engine = &context->engines[i];

        pthread_mutex_lock(&engine->lock);
        state.waiting += engine->waiting;
        if (i < context->gpu_count)
            state.devices[i] =
                (struct freqnorm_device){ engine->number,     engine->name,       engine->total_bytes,
                                          engine->held_bytes, engine->used_bytes, engine->running,
                                          engine->waiting };
        pthread_mutex_unlock(&engine->lock);
    }
    return state;
}

bool freqnorm_warm(struct freqnorm_context *context, const size_t n[3], struct error *err)
{
    BEGIN_CALL_WITH(context, err);
    if (!freqnorm_healthy(context, err) || !REQUIRE_POINTER(n, err))
        return false;

    struct engine *engine = &context->engines[0];

    if (voxel_count(n) == 0)
        return fail(err, ERR_BAD_REQUEST, "%zux%zux%zu has no voxels", n[0], n[1], n[2]);
    if (size_max(n[0], size_max(n[1], n[2])) > MAX_AXIS_LENGTH)
        return fail(err, ERR_TOO_LARGE, "%zux%zux%zu is too large for %s", n[0], n[1], n[2], engine->name);

    struct plan *plan = plan_borrow(engine, (int32_t[]){ (int32_t)n[0], (int32_t)n[1], (int32_t)n[2] }, err);

    if (plan)
        plan_return(engine, plan);
    return plan != nullptr;
}

void freqnorm_trim(struct freqnorm_context *context)
{
    BEGIN_CALL(context);
    for (size_t i = 0; context && i < context->engine_count && !context->health.failed; i++) {
        struct engine *engine = &context->engines[i];

        plans_trim(engine, 0);
        engine_watch(engine);
        engine->backend->trim(engine);
        engine_unwatch(engine);
    }
}

/* Memory that is pinned through one GPU is pinned for all. */
static struct engine *working_gpu(struct freqnorm_context *context)
{
    return context && context->gpu_count > 0 && !context->health.failed ? &context->engines[0] : nullptr;
}

bool freqnorm_pin(struct freqnorm_context *context, void *memory, size_t bytes)
{
    struct engine *gpu = working_gpu(context);

    BEGIN_CALL(context);
    return gpu && gpu->backend->gpu->pin(gpu, memory, bytes);
}

void freqnorm_unpin(struct freqnorm_context *context, void *memory)
{
    struct engine *gpu = working_gpu(context);

    BEGIN_CALL(context);
    if (gpu)
        gpu->backend->gpu->unpin(gpu, memory);
}
