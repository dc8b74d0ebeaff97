/* Launches the sweeps of the fused transform. */
#pragma once

#include "kernels/cuda/loops.h"
#include "kernels/fused_fft.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DECLARE_FUSED(name)                                                                   \
    cudaError_t cuda_##name(struct cuda_queue *queue, const struct fft_axis axes[TILE_KINDS], \
                            const struct name##_args *args);
FUSED_SWEEPS(DECLARE_FUSED)

#ifdef __cplusplus
}
#endif
