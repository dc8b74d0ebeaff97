/* How the blocks of a relay tell each other of their progress. */
#pragma once

#include <cuda/atomic>

#include "kernels/cuda/launch.cuh"

using shared_count = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

/* Relays on a stream use two sets of counts in turn, and each clears the next one's. */
struct relay_counts {
    relay_progress *of_group, *of_next_relay;
    unsigned *tickets;

    explicit relay_counts(const cuda_queue *queue)
        : of_group(queue->scratch->progress[queue->relays % 2]),
          of_next_relay(queue->scratch->progress[(queue->relays + 1) % 2]), tickets(&queue->scratch->tickets)
    {
    }

    /* By the whole block, first of all. Returns its number; the last to draw leaves the tickets at 0. */
    __device__ int32_t begin() const
    {
        __shared__ unsigned ticket;

        if (threadIdx.x == 0) /* every block of the kernel before has ended, so no other relay is drawing */
            ticket = atomicInc(tickets, gridDim.x - 1);
        await_previous_kernel();
        if (blockIdx.x == 0)
            for (int group = threadIdx.x; group < RELAY_MAX_GROUPS; group += THREADS)
                of_next_relay[group] = { 0, 0 };
        __syncthreads();
        return __shfl_sync(WHOLE_WARP, ticket, 0); /* so that the compiler knows it for uniform */
    }
};

template <typename... Args>
static cudaError_t launch_relay(void (*kernel)(relay_counts, Args...), size_t blocks, size_t shared_bytes,
                                cuda_queue *queue, Args... args)
{
    cudaError_t status = launch(kernel, blocks, THREADS, shared_bytes, queue, relay_counts(queue), args...);

    queue->relays += status == cudaSuccess;
    return status;
}

static __device__ __forceinline__ bool has_reached(unsigned &count, unsigned tiles)
{
    return shared_count(count).load(cuda::memory_order_acquire) >= tiles;
}

/* By one thread, before a barrier. It spins on plain loads: each one that acquires empties the L1 cache. */
static __device__ __forceinline__ void await_count(unsigned &count, unsigned tiles)
{
    while (!has_reached(count, tiles))
        while (shared_count(count).load(cuda::memory_order_relaxed) < tiles)
            continue;
}

/* By the whole block, when it has stored its tile. */
static __device__ __forceinline__ void count_as_written(relay_progress &progress)
{
    __syncthreads();
    if (threadIdx.x == 0)
        shared_count(progress.written).fetch_add(1, cuda::memory_order_release);
}

/* After a barrier, once the tile is in shared memory. Its loads are so ordered before the next tenant's
 * stores. */
static __device__ __forceinline__ void count_as_read(relay_progress &progress)
{
    if (threadIdx.x == 0)
        shared_count(progress.read).fetch_add(1, cuda::memory_order_release);
}
