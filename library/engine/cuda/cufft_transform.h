/* Transforms of any size by cuFFT, which is opened when it is first needed. */
#pragma once

#include <cuda_runtime_api.h>

#include "engine/backend.h"

/* The table of its calls. nullptr if memory is short. */
struct cufft *cufft_create();
void cufft_free(struct cufft *cufft);

/* On the current device. Fails with ERR_DEVICE_FULL where the CPU might still do the job. */
[[nodiscard]] bool cufft_transform_plan(struct cufft *cufft, struct plan *plan, struct error *err);
void cufft_transform_free(struct plan *plan);

cudaError_t cufft_transform_forward(const struct plan *plan, cudaStream_t stream, const float *volume,
                                    cfloat *spectrum, void *work);
cudaError_t cufft_transform_inverse(const struct plan *plan, cudaStream_t stream, cfloat *spectrum,
                                    float *volume, void *work);
