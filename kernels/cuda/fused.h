/* Launches the sweeps of the fused transform. */
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/fused_fft.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cuda_rows_forward(cudaStream_t stream, const struct fft_axis *axis,
                              const struct rows_forward_args *args);
cudaError_t cuda_rows_inverse(cudaStream_t stream, const struct fft_axis *axis,
                              const struct rows_inverse_args *args);
cudaError_t cuda_columns(cudaStream_t stream, const struct fft_axis *axis, const struct columns_args *args);

#ifdef __cplusplus
}
#endif
