/* The inside of the GPU's engine, for the files of this folder. */
#pragma once

#include "engine/cuda/cuda_engine.h"
#include "kernels/cuda/loops.h"

struct stream {
    struct cuda_queue queue;
    struct report *report; /* pinned */
    cudaError_t status;    /* the first failure since finish() */
    size_t unpooled_bytes; /* that its job has from cudaMalloc() */
};

struct device {
    cudaMemPool_t pool; /* nullptr where the device has no pools, as many virtual GPUs */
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

/* False, with ERR_DEVICE_FAILED, if an error has ruined the context. */
[[nodiscard]] bool cuda_context_survives(struct error *err);

/* True for cudaSuccess. */
[[nodiscard]] bool cuda_explain(cudaError_t status, struct error *err);

/* Queues the least of kernels, on four bytes of zeros. */
void cuda_touch(struct lane *lane, void *memory);

void cuda_engine_stop(struct engine *engine);
[[nodiscard]] bool cuda_plan_make(struct engine *engine, struct plan *plan, struct error *err);
void cuda_plan_free(struct engine *engine, struct plan *plan);
