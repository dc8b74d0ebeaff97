/* Adds up the tallies of a block's threads, and of blocks, in a fixed order. */
#pragma once

#include "kernels/cuda/launch.cuh"

static __device__ __forceinline__ tally *warp_tallies()
{
    __shared__ tally warps[THREADS / WARP];

    return warps;
}

static __device__ __forceinline__ tally tally_of_lanes(tally mine, int threads)
{
    for (int distance = threads / 2; distance > 0; distance /= 2) {
        auto from_above = [=](double value) { return __shfl_down_sync(WHOLE_WARP, value, distance); };

        mine = merge_tallies(mine,
                             { { from_above(mine.sum[0]), from_above(mine.sum[1]), from_above(mine.sum[2]) },
                               from_above(mine.low),
                               from_above(mine.high) });
    }
    return mine;
}

static __device__ __forceinline__ void post_warp_tally(tally of_first_lane)
{
    if (threadIdx.x % WARP == 0)
        warp_tallies()[threadIdx.x / WARP] = of_first_lane;
}

/* Every thread posts its tally. After a barrier, posted_tally() gives their total in thread 0. */
static __device__ __forceinline__ void post_tally(tally mine)
{
    post_warp_tally(tally_of_lanes(mine, WARP));
}

static __device__ __forceinline__ tally posted_tally()
{
    return threadIdx.x < WARP ? tally_of_lanes(warp_tallies()[threadIdx.x % (THREADS / WARP)], THREADS / WARP)
                              : empty_tally();
}

/* By one whole block; valid in thread 0. */
static __device__ __forceinline__ tally tally_of_blocks(const tally *tallies, unsigned count)
{
    tally total = empty_tally();

#pragma unroll 4
    for (unsigned block = threadIdx.x; block < count; block += THREADS)
        total = merge_tallies(total, tallies[block]);
    post_tally(total);
    __syncthreads();
    return posted_tally();
}
