/* A GPU's plans: fused where the size allows, and else cuFFT's. */
#include <stdlib.h>

#include "base/size.h"
#include "engine/cuda/cuda_state.h"
#include "engine/cuda/cufft_transform.h"
#include "engine/fused_plan.h"

bool cuda_plans_with_cufft(const struct engine *engine, const size_t n[3])
{
    return !fused_plan_suits(n, ((const struct device *)engine->state)->fused_shared_bytes);
}

/* Tables come from the device's default pool, in the order of a stream of their own, so no job is made to
 * wait. */
void cuda_plan_free(struct engine *engine, struct plan *plan)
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

bool cuda_plan_make(struct engine *engine, struct plan *plan, struct error *err)
{
    if (!cuda_explain(cudaSetDevice(engine->number), err))
        return false;
    plan->fused = !cuda_plans_with_cufft(engine, (size_t[]){ plan->n[0], plan->n[1], plan->n[2] });
    if (plan->fused ? cuda_explain(plan_fused(plan), err) : cufft_transform_plan(plan, err))
        return true;
    if (plan->fused)
        cuda_plan_free(engine, plan);
    cuda_context_survives(err); /* if not, that is the cause to report */
    return false;
}
