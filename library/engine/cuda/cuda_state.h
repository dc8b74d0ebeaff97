/* The inside of the GPU's engine, for the files of this folder. */
#pragma once

#include "engine/cuda/cuda_engine.h"
#include "engine/cuda/cufft_transform.h"
#include "kernels/cuda/loops.h"

struct stream {
    struct cuda_queue queue; /* on `own`, or on the stream of the job's caller */
    cudaStream_t own;
    struct report *report; /* pinned */
    cudaError_t status;    /* the first failure since finish() */
    size_t unpooled_bytes; /* that its job has from cudaMalloc() */
};

struct device {
    cudaMemPool_t pool; /* nullptr where the device has no pools, as many virtual GPUs */
    /* Plans' tables have a pool and a stream apart, so that neither jobs nor the program around us wait. */
    cudaMemPool_t table_pool;
    cudaStream_t table_stream;
    struct cufft *cufft;
    _Atomic double trim_due;
    struct fused_card card; /* with no shared memory where the settings turn the fused transform off */
    struct stream streams[MAX_LANES];
};

static inline struct device *device_of(const struct engine *engine)
{
    return engine->state;
}

static inline struct stream *stream_of(const struct lane *lane)
{
    return lane->state;
}

/* Each call that returns is a sign of life. */
extern const struct backend cuda_backend;
extern const struct gpu_calls cuda_gpu_calls;

/* False, with ERR_DEVICE_FAILED, if an error has ruined the context. */
[[nodiscard]] bool cuda_context_survives(struct engine *engine, struct error *err);

/* True for cudaSuccess. */
[[nodiscard]] bool cuda_explain(struct engine *engine, cudaError_t status, struct error *err);

/* Queues the least of kernels, on four bytes of zeros. */
void cuda_touch(struct lane *lane, void *memory);

bool cuda_plans_with_cufft(const struct engine *engine, const size_t n[3]);
void cuda_engine_stop(struct engine *engine);
[[nodiscard]] bool cuda_plan_make(struct engine *engine, struct plan *plan, struct error *err);
void cuda_plan_free(struct engine *engine, struct plan *plan);
