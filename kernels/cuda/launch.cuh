/* What the CUDA sources share: launching, and the grid-stride walk over a box. */
#pragma once

#include <algorithm>

#include "kernels/cuda/loops.h"

constexpr int WARP = 32, THREADS = 256;
constexpr unsigned WHOLE_WARP = 0xffffffff;
constexpr size_t DEFAULT_SHARED_BYTES = (48 << 10) - STATIC_SHARED_BYTES; /* a kernel must ask for more */

extern __shared__ __align__(16) unsigned char dynamic_shared[];

/* Every kernel calls this before it touches memory. From Hopper on, its blocks are set up as those of the one
 * before end, and wait here until that one's results are whole. Letting them start earlier still is slower
 * (H100, spectrum at 64^3: 17.7 us against 12.5). */
static __device__ __forceinline__ void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

template <typename... Args>
static cudaError_t launch(void (*kernel)(Args...), size_t blocks, int threads, size_t shared_bytes,
                          const cuda_queue *queue, Args... args)
{
    cudaLaunchAttribute early = { cudaLaunchAttributeProgrammaticStreamSerialization, {}, {} };
    cudaLaunchConfig_t config = { dim3(blocks),  dim3(threads), shared_bytes,
                                  queue->stream, &early,        queue->launches_early };
    void *addresses[] = { &args... };

    early.val.programmaticStreamSerializationAllowed = 1;
    /* Always the card's most: the setting is shared with the threads that run other jobs. */
    if (shared_bytes > DEFAULT_SHARED_BYTES)
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, queue->most_shared_bytes);
    return cudaLaunchKernelExC(&config, reinterpret_cast<const void *>(kernel), addresses);
}

static inline size_t divide_up(size_t count, size_t step)
{
    return (count + step - 1) / step;
}

/* A grid-stride loop that carries x, y and z along, and so divides only once. */
struct walk {
    extent box;
    size_t sites;
    site step;

    walk(extent box, size_t threads)
        : box(box), sites((size_t)box.nx * box.ny * box.nz), step(site_at(threads))
    {
    }

    __host__ __device__ site site_at(uint32_t i) const
    {
        uint32_t row = i / box.nx;

        return { int32_t(i % box.nx), int32_t(row % box.ny), int32_t(row / box.ny), i };
    }

    __device__ site first() const
    {
        assume(box.nx > 0 && box.ny > 0 && box.nz > 0);
        return site_at(blockIdx.x * blockDim.x + threadIdx.x);
    }

    __device__ site after(site s) const
    {
        int32_t x = s.x + step.x, y = s.y + step.y + (x >= box.nx), z = s.z + step.z + (y >= box.ny);

        return { x >= box.nx ? x - box.nx : x, y >= box.ny ? y - box.ny : y, z, s.i + step.i };
    }
};

static __device__ __forceinline__ void add_count(unsigned long long *total, unsigned count)
{
    if (count)
        atomicAdd(total, (unsigned long long)count);
}
