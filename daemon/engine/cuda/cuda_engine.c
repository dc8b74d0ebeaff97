/* The GPU's backend: a stream for each lane, and one pool of device memory. */
#include "engine/cuda/cuda_engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/size.h"
#include "engine/cuda/cufft_transform.h"
#include "engine/fused_plan.h"
#include "kernels/cuda/fused.h"
#include "kernels/cuda/loops.h"

/* A short job is waited for on the spot. A longer one leaves the core to the transfers of other jobs. */
static const double SPIN_SECONDS = 500e-6;
static const double PEAK_SECONDS = 60;

struct stream {
    struct cuda_queue queue;
    struct report *report; /* pinned */
    cudaError_t status;    /* the first failure since finish() */
};

struct device {
    cudaMemPool_t pool;
    _Atomic double trim_due;
    size_t fused_shared_bytes; /* 0 where the settings turn the fused transform off */
    struct stream streams[MAX_LANES];
};

struct fused_plan {
    struct fft_axis axes[FUSED_LAYOUTS];
    void *tables;
};

static struct stream *stream_of(const struct lane *lane)
{
    return lane->state;
}

/* Each call that returns is a sign of life. */
static void note(struct lane *lane, cudaError_t status)
{
    lane->watched_since = clock_seconds();
    if (stream_of(lane)->status == cudaSuccess)
        stream_of(lane)->status = status;
}

/* An error that stays after it has been read has ruined the context, and with it the process. */
static bool context_survives(struct error *err)
{
    cudaGetLastError();

    cudaError_t afterwards = cudaStreamQuery(cudaStreamLegacy);

    if (afterwards != cudaSuccess && afterwards != cudaErrorNotReady)
        engines_fail(cudaGetErrorString(afterwards));
    return engines_healthy(err);
}

static bool explain(cudaError_t status, struct error *err)
{
    if (status == cudaSuccess)
        return true;
    if (!context_survives(err))
        return false;
    if (status == cudaErrorMemoryAllocation)
        return fail(err, ERR_DEVICE_FULL,
                    "other programs hold the GPU memory that this job needs; try again later");
    return fail(err, ERR_INTERNAL, "CUDA says: %s", cudaGetErrorString(status));
}

static void note_held_bytes(struct engine *engine)
{
    uint64_t bytes = 0;

    cudaMemPoolGetAttribute(((struct device *)engine->state)->pool, cudaMemPoolAttrReservedMemCurrent,
                            &bytes);
    engine->held_bytes = bytes;
}

static void trim(struct engine *engine)
{
    cudaSetDevice(engine->number);
    cudaDeviceSynchronize(); /* the pool counts memory as free only once it has seen the release done */
    cudaMemPoolTrimTo(((struct device *)engine->state)->pool, 0);
    note_held_bytes(engine);
}

static bool allocate(struct lane *lane, size_t bytes, void **memory, struct error *err)
{
    struct engine *engine = lane->engine;
    cudaError_t status = cudaSetDevice(engine->number);

    lane->watched_since = clock_seconds();
    if (status == cudaSuccess)
        status = cudaMallocFromPoolAsync(memory, bytes, ((struct device *)engine->state)->pool,
                                         stream_of(lane)->queue.stream);
    if (status == cudaErrorMemoryAllocation)
        trim(engine);
    note_held_bytes(engine);
    lane->watched_since = 0;
    return explain(status, err);
}

/* Now and then the pool shrinks to its recent peak, so small jobs do not keep a large one's memory for ever.
 */
static void release(struct lane *lane, void *memory)
{
    struct device *device = lane->engine->state;
    uint64_t peak = 0, none = 0;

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
static bool finish(struct lane *lane, const struct report *report, struct report *fetched, struct error *err)
{
    struct stream *stream = stream_of(lane);
    double start = clock_seconds();
    cudaError_t status;

    copy(lane, stream->report, report, sizeof *report);
    while ((status = cudaStreamQuery(stream->queue.stream)) == cudaErrorNotReady) {
        if (clock_seconds() - start < SPIN_SECONDS)
            continue;
        if (!engines_healthy(err))
            return false;
        usleep(20);
    }
    note(lane, status);
    status = stream->status;
    stream->status = cudaSuccess;
    lane->watched_since = 0;
    *fetched = *stream->report;
    return explain(status, err);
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

bool cuda_plans_with_cufft(const struct engine *engine, const size_t n[3])
{
    return !fused_plan_suits(n, ((const struct device *)engine->state)->fused_shared_bytes);
}

/* Tables come from the device's default pool, in the order of a stream of their own, so no job is made to
 * wait. */
static void plan_free(struct engine *engine, struct plan *plan)
{
    struct fused_plan *fused = plan->state;

    cudaSetDevice(engine->number);
    if (!plan->fused) {
        cufft_transform_free(plan);
        return;
    }
    if (fused && fused->tables)
        cudaFreeAsync(fused->tables, cudaStreamLegacy);
    free(fused);
}

static cudaError_t plan_fused(struct plan *plan)
{
    struct fused_plan *fused = plan->state = calloc(1, sizeof *fused);
    struct fused_tables tables = { .host = malloc(FUSED_TABLE_BYTES) };
    cudaError_t status = fused && tables.host
                             ? cudaMallocAsync(&fused->tables, FUSED_TABLE_BYTES, cudaStreamLegacy)
                             : cudaErrorMemoryAllocation;

    plan->pitch = fused_plan_pitch(plan->n[0]);
    if (status == cudaSuccess) {
        tables.device = fused->tables;
        fused_plan_axes(fused->axes, plan->n, &tables);
        plan->row_tiles =
            (int32_t)size_div_up((size_t)plan->n[1] * plan->n[2], 2 * (size_t)fused->axes[LAYOUT_X].width);
        status =
            cudaMemcpyAsync(fused->tables, tables.host, tables.bytes, cudaMemcpyDefault, cudaStreamLegacy);
    }
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(cudaStreamLegacy);
    free(tables.host);
    return status;
}

static bool plan_make(struct engine *engine, struct plan *plan, struct error *err)
{
    if (!explain(cudaSetDevice(engine->number), err))
        return false;
    plan->fused = !cuda_plans_with_cufft(engine, (size_t[]){ plan->n[0], plan->n[1], plan->n[2] });
    if (plan->fused ? explain(plan_fused(plan), err) : cufft_transform_plan(plan, err))
        return true;
    if (plan->fused)
        plan_free(engine, plan);
    context_survives(err); /* if not, that is the cause to report */
    return false;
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

#define LAUNCH_FUSED(name, layout)                                          \
    case FUSED_##name: {                                                    \
        const struct name##_args *a = args;                                 \
        note(lane, cuda_##name(&stream_of(lane)->queue, &axes[layout], a)); \
        break;                                                              \
    }

static void sweep_fused(struct lane *lane, const struct plan *plan, enum fused_sweep sweep, const void *args)
{
    const struct fft_axis *axes = ((const struct fused_plan *)plan->state)->axes;

    switch (sweep) {
        FUSED_SWEEPS(LAUNCH_FUSED)
    }
}

static void clear_report(struct lane *lane, struct report *report)
{
    sweep(lane, &(struct sweep){
                    PASS_clear_report, 0, { 1, 1, 1 }, &(struct clear_report_args){ report }, report });
}

#if FREQNORM_FAULTS
static void break_device(struct lane *lane)
{
    clear_report(lane, NULL); /* an illegal address */
}
#endif

static void stop(struct engine *engine)
{
    struct device *device = engine->state;

    cudaSetDevice(engine->number);
    for (struct stream *stream = device->streams; stream < device->streams + MAX_LANES; stream++) {
        if (stream->queue.stream)
            cudaStreamDestroy(stream->queue.stream);
        cudaFree(stream->queue.scratch);
        cudaFreeHost(stream->report);
    }
    if (device->pool)
        cudaMemPoolDestroy(device->pool);
    free(device);
}

static const struct backend backend = {
    .name = "cuda",
    .library = "cufft",
    .has_fast_order = true,
    .stop = stop,
    .trim = trim,
    .plan_make = plan_make,
    .plan_free = plan_free,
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

#define TRY(call)                    \
    do {                             \
        cudaError_t status = (call); \
        if (status != cudaSuccess)   \
            return status;           \
    } while (0)

/* Ends with a kernel, so that a card that cannot run ours stops the start. */
static cudaError_t open_stream(struct lane *lane, const struct cudaDeviceProp *card)
{
    struct stream *stream = stream_of(lane);
    struct cuda_queue *queue = &stream->queue;

    queue->multiprocessors = card->multiProcessorCount;
    queue->most_shared_bytes = (int)card->sharedMemPerBlockOptin - STATIC_SHARED_BYTES;
    queue->launches_early = cuda_kernels_await();
    TRY(cudaStreamCreateWithFlags(&queue->stream, cudaStreamNonBlocking));
    TRY(cudaMallocHost((void **)&stream->report, sizeof *stream->report));
    TRY(cudaMalloc((void **)&queue->scratch, sizeof *queue->scratch));
    TRY(cudaMemsetAsync(queue->scratch, 0, sizeof *queue->scratch, queue->stream));
    clear_report(lane, stream->report);
    lane->watched_since = 0;
    TRY(stream->status);
    return cudaStreamSynchronize(queue->stream);
}

/* Growing a pool takes milliseconds, which no plan should wait for. */
static cudaError_t warm_table_pool(int number)
{
    uint64_t keep_all = UINT64_MAX;
    cudaMemPool_t pool;
    void *tables;

    TRY(cudaDeviceGetDefaultMemPool(&pool, number));
    TRY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    TRY(cudaMallocAsync(&tables, FUSED_TABLE_BYTES, cudaStreamLegacy));
    return cudaFreeAsync(tables, cudaStreamLegacy);
}

static cudaError_t open_device(struct engine *engine, const struct engine_settings *settings)
{
    struct device *device = engine->state;
    struct cudaDeviceProp card;
    struct cudaMemPoolProps pool = { .allocType = cudaMemAllocationTypePinned,
                                     .location = { .type = cudaMemLocationTypeDevice,
                                                   .id = engine->number } };
    uint64_t keep_all = UINT64_MAX;

    TRY(cudaSetDevice(engine->number));
    TRY(cudaGetDeviceProperties(&card, engine->number));
    TRY(cudaMemPoolCreate(&device->pool, &pool));
    TRY(cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    TRY(warm_table_pool(engine->number));
    snprintf(engine->name, sizeof engine->name, "%s", card.name);
    engine->total_bytes = card.totalGlobalMem;
    engine->limit_bytes =
        size_min(card.totalGlobalMem,
                 settings->device_memory_bytes ? (size_t)settings->device_memory_bytes : SIZE_MAX);
    device->fused_shared_bytes =
        settings->fft == FFT_CUFFT ? 0 : card.sharedMemPerBlockOptin - STATIC_SHARED_BYTES;
    for (unsigned i = 0; i < engine->lane_count; i++) {
        engine->lanes[i].state = &device->streams[i];
        TRY(open_stream(&engine->lanes[i], &card));
    }
    return cudaSuccess;
}

bool cuda_engine_start(struct engine *engine, int number, const struct engine_settings *settings,
                       struct error *err)
{
    engine->backend = &backend;
    engine->number = number;
    engine->state = calloc(1, sizeof(struct device));

    cudaError_t status = engine->state ? open_device(engine, settings) : cudaErrorMemoryAllocation;

    if (status == cudaSuccess)
        return true;
    if (engine->state)
        stop(engine);
    return fail(err, ERR_DEVICE_FAILED,
                "GPU %d does not work: %s. Check nvidia-smi, or start with --engine cpu", number,
                cudaGetErrorString(status));
}

bool cuda_pin(struct engine *engine, void *memory, size_t bytes)
{
    engine_watch(engine);

    bool pinned = cudaSetDevice(engine->number) == cudaSuccess &&
                  cudaHostRegister(memory, bytes, cudaHostRegisterPortable) == cudaSuccess;

    cudaGetLastError();
    engine_unwatch(engine);
    return pinned;
}

void cuda_unpin(const struct engine *engine, void *memory)
{
    cudaSetDevice(engine->number);
    cudaHostUnregister(memory);
}
