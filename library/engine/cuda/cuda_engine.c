/* The GPU's backend: a stream for each lane, and one pool of device memory if the device has pools. */
#include <unistd.h>

#include "common/clock.h"
#include "engine/cuda/cuda_state.h"
#include "kernels/cuda/fused.h"

/* A short job is waited for on the spot. A longer one leaves the core to the transfers of other jobs. */
constexpr double SPIN_SECONDS = 500e-6;
constexpr double PEAK_SECONDS = 60;

static void note(struct lane *lane, cudaError_t status)
{
    lane->watched_since = clock_seconds();
    if (stream_of(lane)->status == cudaSuccess)
        stream_of(lane)->status = status;
}

/* An error that stays after it has been read has ruined the context, and with it the process. */
bool cuda_context_survives(struct engine *engine, struct error *err)
{
    cudaGetLastError();

    cudaError_t afterwards = cudaStreamQuery(device_of(engine)->table_stream);

    if (afterwards != cudaSuccess && afterwards != cudaErrorNotReady)
        engines_fail(engine->owner, cudaGetErrorString(afterwards));
    return freqnorm_healthy(engine->owner, err);
}

bool cuda_explain(struct engine *engine, cudaError_t status, struct error *err)
{
    if (status == cudaSuccess)
        return true;
    if (!cuda_context_survives(engine, err))
        return false;
    if (status == cudaErrorMemoryAllocation)
        return fail(err, ERR_DEVICE_FULL,
                    "other programs hold the GPU memory that this job needs; try again later");
    return fail(err, ERR_INTERNAL, "CUDA says: %s", cudaGetErrorString(status));
}

static void note_held_bytes(struct engine *engine)
{
    uint64_t bytes = 0;

    cudaMemPoolGetAttribute(device_of(engine)->pool, cudaMemPoolAttrReservedMemCurrent, &bytes);
    engine->held_bytes = bytes;
}

static void trim(struct engine *engine)
{
    if (!device_of(engine)->pool)
        return;
    cudaSetDevice(engine->number);
    cudaDeviceSynchronize(); /* the pool counts memory as free only once it has seen the release done */
    cudaMemPoolTrimTo(device_of(engine)->pool, 0);
    note_held_bytes(engine);
}

static cudaError_t allocate_pooled(struct lane *lane, size_t bytes, void **memory)
{
    cudaError_t status =
        cudaMallocFromPoolAsync(memory, bytes, device_of(lane->engine)->pool, stream_of(lane)->queue.stream);

    if (status == cudaErrorMemoryAllocation)
        trim(lane->engine);
    note_held_bytes(lane->engine);
    return status;
}

static cudaError_t allocate_unpooled(struct lane *lane, size_t bytes, void **memory)
{
    cudaError_t status = cudaMalloc(memory, bytes);

    stream_of(lane)->unpooled_bytes = status == cudaSuccess ? bytes : 0;
    lane->engine->held_bytes += stream_of(lane)->unpooled_bytes;
    return status;
}

[[nodiscard]] static bool allocate(struct lane *lane, size_t bytes, void **memory, struct error *err)
{
    cudaError_t status = cudaSetDevice(lane->engine->number);

    lane->watched_since = clock_seconds();
    if (status == cudaSuccess)
        status = (device_of(lane->engine)->pool ? allocate_pooled : allocate_unpooled)(lane, bytes, memory);
    lane->watched_since = 0;
    return cuda_explain(lane->engine, status, err);
}

/* cudaFree() waits for the whole device, so a failed one is left alone. */
static void release_unpooled(struct lane *lane, void *memory)
{
    lane->watched_since = clock_seconds();
    if (freqnorm_healthy(lane->engine->owner, nullptr))
        cudaFree(memory);
    lane->watched_since = 0;
    lane->engine->held_bytes -= stream_of(lane)->unpooled_bytes;
}

/* Now and then the pool shrinks to its recent peak, so small jobs do not keep a large one's memory for ever.
 */
static void release(struct lane *lane, void *memory)
{
    struct device *device = lane->engine->state;
    uint64_t peak = 0, none = 0;

    if (!device->pool) {
        release_unpooled(lane, memory);
        return;
    }
    cudaFreeAsync(memory, stream_of(lane)->queue.stream);
    if (clock_seconds() < device->trim_due)
        return;
    device->trim_due = clock_seconds() + PEAK_SECONDS;
    cudaMemPoolGetAttribute(device->pool, cudaMemPoolAttrUsedMemHigh, &peak);
    cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrUsedMemHigh, &none);
    cudaMemPoolTrimTo(device->pool, peak);
    note_held_bytes(lane->engine);
}

static void copy(struct lane *lane, void *to, const void *from, size_t bytes)
{
    note(lane, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(lane)->queue.stream));
}

/* Polls, because a wait inside CUDA would never return from a hung device. */
[[nodiscard]] static bool finish(struct lane *lane, struct error *err)
{
    struct stream *stream = stream_of(lane);
    double start = clock_seconds();
    cudaError_t status;

    copy(lane, stream->report, lane->report, sizeof *lane->report);
    while ((status = cudaStreamQuery(stream->queue.stream)) == cudaErrorNotReady) {
        if (clock_seconds() - start < SPIN_SECONDS)
            continue;
        if (!freqnorm_healthy(lane->engine->owner, err))
            return false;
        usleep(20);
    }
    note(lane, status);
    status = stream->status;
    stream->status = cudaSuccess;
    lane->watched_since = 0;
    lane->reported = *stream->report;
    return cuda_explain(lane->engine, status, err);
}

static void sweep(struct lane *lane, const struct sweep *sweep)
{
    note(lane, cuda_sweep(&stream_of(lane)->queue, sweep));
}

static int32_t shell_groups(const struct engine *engine, const struct shells_args *args)
{
    return cuda_shell_groups(args, stream_of(&engine->lanes[0])->queue.multiprocessors);
}

static void shells(struct lane *lane, const struct shells_args *args)
{
    note(lane, cuda_shells(&stream_of(lane)->queue, args));
}

static void forward(struct lane *lane, const struct plan *plan, const float *volume, cfloat *spectrum,
                    void *work)
{
    note(lane, cufft_transform_forward(plan, stream_of(lane)->queue.stream, volume, spectrum, work));
}

static void inverse(struct lane *lane, const struct plan *plan, cfloat *spectrum, float *volume, void *work)
{
    note(lane, cufft_transform_inverse(plan, stream_of(lane)->queue.stream, spectrum, volume, work));
}

#define LAUNCH_FUSED(name)                                                         \
    case FUSED_##name:                                                             \
        note(lane, cuda_##name(&stream_of(lane)->queue, plan->fused->axes, args)); \
        break;

static void sweep_fused(struct lane *lane, const struct plan *plan, enum fused_sweep sweep, const void *args)
{
    switch (sweep) {
        FUSED_SWEEPS(LAUNCH_FUSED)
    }
}

void cuda_touch(struct lane *lane, void *memory)
{
    sweep(lane, &(struct sweep){
                    PASS_narrow, 0, { 1, 1, 1 }, &(struct narrow_args){ memory, memory }, lane->report });
}

#if FREQNORM_FAULTS
static void break_device(struct lane *lane)
{
    cuda_touch(lane, nullptr); /* an illegal address */
}
#endif

const struct backend cuda_backend = {
    .name = "cuda",
    .library = "cufft",
    .gpu = &cuda_gpu_calls,
    .stop = cuda_engine_stop,
    .trim = trim,
    .plan_make = cuda_plan_make,
    .plan_free = cuda_plan_free,
    .allocate = allocate,
    .release = release,
    .upload = copy,
    .download = copy,

    .finish = finish,
    .sweep = sweep,
    .shell_groups = shell_groups,
    .shells = shells,
    .forward = forward,
    .inverse = inverse,
    .fused = sweep_fused,
#if FREQNORM_FAULTS
    .break_device = break_device,
#endif
};
