/* Launches the sweeps of the fused transform. */
#pragma once

#include "kernels/cuda/loops.h"
#include "kernels/fused_fft.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cuda_rows_forward(const struct cuda_queue *queue, const struct fft_axis *axis,
                              const struct rows_forward_args *args);
cudaError_t cuda_rows_inverse(const struct cuda_queue *queue, const struct fft_axis *axis,
                              const struct rows_inverse_args *args);
cudaError_t cuda_columns(const struct cuda_queue *queue, const struct fft_axis *axis,
                         const struct columns_args *args);

#ifdef __cplusplus
}
#endif
