/* Opens a GPU's streams and memory pools, and closes them. */
#include <stdio.h>
#include <stdlib.h>

#include "common/size.h"
#include "engine/cuda/cuda_state.h"
#include "graph/fused_plan.h"

void cuda_engine_stop(struct engine *engine)
{
    struct device *device = engine->state;

    cudaSetDevice(engine->number);
    for (struct stream *stream = device->streams; stream < device->streams + MAX_LANES; stream++) {
        if (stream->own)
            cudaStreamDestroy(stream->own);
        cudaFree(stream->queue.scratch);
        cudaFreeHost(stream->report);
    }
    if (device->pool)
        cudaMemPoolDestroy(device->pool);
    if (device->table_stream)
        cudaStreamDestroy(device->table_stream);
    if (device->table_pool)
        cudaMemPoolDestroy(device->table_pool);
    cufft_free(device->cufft);
    free(device);
}

#define TRY(call)                    \
    do {                             \
        cudaError_t status = (call); \
        if (status != cudaSuccess)   \
            return status;           \
    } while (0)

/* Ends with a kernel, so that a card that cannot take ours stops the start. */
static cudaError_t open_stream(struct lane *lane, const struct cudaDeviceProp *card)
{
    struct stream *stream = stream_of(lane);
    struct cuda_queue *queue = &stream->queue;

    queue->multiprocessors = card->multiProcessorCount;
    queue->most_shared_bytes = (int)card->sharedMemPerBlockOptin - STATIC_SHARED_BYTES;
    queue->launches_early = cuda_kernels_await();
    TRY(cudaStreamCreateWithFlags(&stream->own, cudaStreamNonBlocking));
    queue->stream = stream->own;
    TRY(cudaMallocHost((void **)&stream->report, sizeof *stream->report));
    TRY(cudaMalloc((void **)&queue->scratch, sizeof *queue->scratch));
    TRY(cudaMemsetAsync(queue->scratch, 0, sizeof *queue->scratch, queue->stream));
    lane->report = &queue->scratch->report;
    cuda_touch(lane, queue->scratch);
    lane->watched_since = 0;
    TRY(stream->status);
    return cudaStreamSynchronize(queue->stream);
}

static cudaError_t open_pool(cudaMemPool_t *pool, int number)
{
    struct cudaMemPoolProps properties = { .allocType = cudaMemAllocationTypePinned,
                                           .location = { .type = cudaMemLocationTypeDevice, .id = number } };
    uint64_t keep_all = UINT64_MAX;

    TRY(cudaMemPoolCreate(pool, &properties));
    return cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
}

static cudaError_t open_pools(struct device *device, int number)
{
    int supported;
    void *tables;

    TRY(cudaStreamCreateWithFlags(&device->table_stream, cudaStreamNonBlocking));
    TRY(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, number));
    if (!supported || (FREQNORM_FAULTS && getenv("FREQNORM_TEST_NO_POOLS")))
        return cudaSuccess;
    TRY(open_pool(&device->pool, number));
    TRY(open_pool(&device->table_pool, number));
    /* Growing a pool takes milliseconds, which no plan should wait for. */
    TRY(cudaMallocFromPoolAsync(&tables, FUSED_TABLE_BYTES, device->table_pool, device->table_stream));
    return cudaFreeAsync(tables, device->table_stream);
}

static cudaError_t open_device(struct engine *engine, const struct freqnorm_settings *settings)
{
    struct device *device = engine->state;
    struct cudaDeviceProp card;

    device->cufft = cufft_create();
    if (!device->cufft)
        return cudaErrorMemoryAllocation;
    TRY(cudaSetDevice(engine->number));
    TRY(cudaGetDeviceProperties(&card, engine->number));
    TRY(open_pools(device, engine->number));
    snprintf(engine->name, sizeof engine->name, "%s", card.name);
    engine->total_bytes = card.totalGlobalMem;
    engine->limit_bytes =
        size_min(card.totalGlobalMem,
                 settings->device_memory_bytes ? (size_t)settings->device_memory_bytes : SIZE_MAX);
    device->card.multiprocessors = card.multiProcessorCount;
    device->card.cache_bytes = card.l2CacheSize;
    device->card.shared_bytes =
        settings->fft == FREQNORM_FFT_CUFFT ? 0 : card.sharedMemPerBlockOptin - STATIC_SHARED_BYTES;
    for (unsigned i = 0; i < engine->lane_count; i++) {
        engine->lanes[i].state = &device->streams[i];
        TRY(open_stream(&engine->lanes[i], &card));
    }
    return cudaSuccess;
}

bool cuda_engine_start(struct engine *engine, int number, const struct freqnorm_settings *settings,
                       struct error *err)
{
    engine->backend = &cuda_backend;
    engine->number = number;
    engine->state = calloc(1, sizeof(struct device));

    cudaError_t status = engine->state ? open_device(engine, settings) : cudaErrorMemoryAllocation;

    if (status == cudaSuccess)
        return true;
    if (engine->state)
        cuda_engine_stop(engine);
    return fail(err, ERR_DEVICE_FAILED,
                "GPU %d does not work: %s. Check nvidia-smi, or start with --engine cpu", number,
                cudaGetErrorString(status));
}
