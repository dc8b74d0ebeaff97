/* Floating-point atomics would add in an order that changes from run to run. So each warp keeps shell sums of
 * its own, and these are then added in a fixed order. */
#pragma once

#include "kernels/cuda/launch.cuh"

/* A thread takes this many neighbours along x. Those of one shell are added in registers. */
constexpr int SPAN = 4;

template <int Fields> struct warp_shells {
    const shells_args &args;
    double *sums;

    __device__ int entries() const
    {
        return args.shells * Fields;
    }

    /* The warps of a block have theirs one after the other. */
    __device__ warp_shells(const shells_args &args, double *of_block)
        : args(args), sums(of_block + threadIdx.x / WARP * entries())
    {
    }

    __device__ void clear() const
    {
#pragma unroll 1
        for (int entry = threadIdx.x % WARP; entry < entries(); entry += WARP)
            sums[entry] = 0;
        __syncwarp();
    }

    /* For the threads that are `ready`. Those with the same shell take turns. */
    __device__ __forceinline__ void add(const shell_share &share, bool ready) const
    {
        const unsigned rivals = __match_any_sync(WHOLE_WARP, ready ? share.shell : -1);
        int turn = ready ? __popc(rivals & ((1u << threadIdx.x % WARP) - 1)) : -1;
        double *mine = sums + share.shell * Fields;

        for (; __any_sync(WHOLE_WARP, turn >= 0); turn--) {
            if (turn == 0) {
                UNROLL
                for (int field = 0; field < Fields; field++)
                    mine[field] += share.sum[field];
            }
            __syncwarp();
        }
    }

    /* By the whole warp. A thread without a span gives a `first` x that is past the row's end. */
    __device__ __forceinline__ void add_span(shell_row row, int32_t first,
                                             const shell_products (&products)[SPAN]) const
    {
        shell_share shares[SPAN];

        UNROLL
        for (int i = 0; i < SPAN; i++)
            shares[i] = shell_share_of(&args, row, first + i, products[i]);
        UNROLL
        for (int i = 0; i < SPAN; i++) {
            const int next = i + 1 < SPAN ? i + 1 : i;
            const bool goes_on =
                next > i && shares[next].shell == shares[i].shell && first + next < args.lattice.half;

            add(shares[i], !goes_on && first + i < args.lattice.half);
            UNROLL
            for (int field = 0; field < Fields; field++)
                if (goes_on)
                    shares[next].sum[field] += shares[i].sum[field];
        }
    }

    /* By the whole block, whose sums are in shared memory. */
    template <int MostWarps> __device__ void write_partial(const double *of_block) const
    {
        __syncthreads();
#pragma unroll 1
        for (int entry = threadIdx.x; entry < entries(); entry += blockDim.x) {
            double sum = 0;

            UNROLL
            for (unsigned warp = 0; warp < MostWarps; warp++)
                if (warp * WARP < blockDim.x)
                    sum += of_block[warp * entries() + entry];
            args.partials[(size_t)blockIdx.x * entries() + entry] = sum;
        }
    }
};
