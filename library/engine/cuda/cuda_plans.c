/* A GPU's plans: fused where the size allows, and else cuFFT's. */
#include <stdlib.h>

#include "common/size.h"
#include "engine/cuda/cuda_state.h"
#include "graph/fused_plan.h"

bool cuda_plans_with_cufft(const struct engine *engine, const size_t n[3])
{
    return !fused_plan_suits(n, &device_of(engine)->card);
}

void cuda_plan_free(struct engine *engine, struct plan *plan)
{
    cudaSetDevice(engine->number);
    if (!plan->fused) {
        cufft_transform_free(plan);
        return;
    }
    if (!device_of(engine)->pool)
        cudaFree(plan->state);
    else if (plan->state)
        cudaFreeAsync(plan->state, device_of(engine)->table_stream);
    free((void *)plan->fused);
}

/* The plan's `state` is its tables. It is made twice, since they hold addresses and their size is not known
 * before. */
static cudaError_t plan_fused(const struct device *device, struct plan *plan)
{
    const struct fused_card *card = &device->card;
    struct fused_plan *fused = malloc(sizeof *fused);
    unsigned char *host = malloc(FUSED_TABLE_BYTES);
    struct fft_tables tables = { host, host, 0 };
    cudaError_t status = cudaErrorMemoryAllocation;

    plan->fused = fused;
    plan->pitch = fused_pitch(plan->n[0]);
    if (fused && host) {
        fused_plan_make(plan->n, card, &tables);
        status = device->pool ? cudaMallocFromPoolAsync(&plan->state, tables.bytes, device->table_pool,
                                                        device->table_stream)
                              : cudaMalloc(&plan->state, tables.bytes);
    }
    if (status == cudaSuccess) {
        tables = (struct fft_tables){ host, plan->state, 0 };
        *fused = fused_plan_make(plan->n, card, &tables);
        status = cudaMemcpyAsync(plan->state, host, tables.bytes, cudaMemcpyDefault, device->table_stream);
    }
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(device->table_stream);
    free(host);
    return status;
}

bool cuda_plan_make(struct engine *engine, struct plan *plan, struct error *err)
{
    if (!cuda_explain(engine, cudaSetDevice(engine->number), err))
        return false;
    if (cuda_plans_with_cufft(engine, (size_t[]){ plan->n[0], plan->n[1], plan->n[2] })
            ? cufft_transform_plan(device_of(engine)->cufft, plan, err)
            : cuda_explain(engine, plan_fused(device_of(engine), plan), err))
        return true;
    if (plan->fused)
        cuda_plan_free(engine, plan);
    (void)cuda_context_survives(engine, err); /* if not, that is the cause to report */
    return false;
}
