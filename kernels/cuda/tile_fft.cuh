/* The forward FFT of every line of a tile in shared memory. Neighbouring threads take neighbouring lines. */
#pragma once

#include "kernels/cuda/butterflies.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/fused_fft.h"

static_assert(THREADS == FUSED_MAX_WIDTH, "each line of a tile has a thread or more");

static __device__ __forceinline__ cfloat read_only(const cfloat *from)
{
    float2 value = __ldg(reinterpret_cast<const float2 *>(from));

    return { value.x, value.y };
}

/* threadIdx.x, read anew. What the compiler takes for a constant it computes early and keeps, and a butterfly
 * has no register to spare for that: spilling made a sweep a third slower. */
static __device__ __forceinline__ int fresh_thread_index()
{
    int index = threadIdx.x;

#ifdef __CUDA_ARCH__
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
#endif
    return index;
}

/* Two 16-bit fields in one load. */
template <typename Pair> static __device__ __forceinline__ Pair read_pair(const Pair *from)
{
    unsigned bits = __ldg(reinterpret_cast<const unsigned *>(from));

    return { uint16_t(bits), uint16_t(bits >> 16) };
}

template <int Radix>
static __device__ __forceinline__ void small_stage(cfloat *tile, const fft_axis &axis, const fft_stage &stage)
{
    const int thread = fresh_thread_index(), stride = stage.stride;
    cfloat *line = tile + (thread & (axis.width - 1));

    for (int index = thread >> axis.log2_width; index < stage.count; index += THREADS >> axis.log2_width) {
        fft_butterfly butterfly = read_pair(stage.butterflies + index);
        cfloat *legs = line + butterfly.place, v[Radix];

        UNROLL
        for (int r = 0; r < Radix; r++)
            v[r] = legs[r * stride];
        dft(v);
        if (stage.twiddles) {
            const float4 *row = reinterpret_cast<const float4 *>(stage.twiddles + butterfly.twiddles);

            UNROLL
            for (int r = 0; r < Radix; r += 2) {
                float4 two = __ldg(row + r / 2);

                if (r > 0)
                    v[r] = times(v[r], { two.x, two.y });
                if (r + 1 < Radix)
                    v[r + 1] = times(v[r + 1], { two.z, two.w });
            }
        }
        UNROLL
        for (int r = 0; r < Radix; r++)
            legs[r * stride] = v[r];
    }
}

/* FUSED_PRIME_BATCH pairs of outputs of one prime butterfly, as split_pair() takes them, and output 0. */
struct prime_sums {
    cfloat cosines[FUSED_PRIME_BATCH], sines[FUSED_PRIME_BATCH], total;

    static __device__ __forceinline__ cfloat &leg_at(cfloat *legs, int bytes)
    {
        return *reinterpret_cast<cfloat *>(reinterpret_cast<char *>(legs) + bytes);
    }

    __device__ __forceinline__ void gather(cfloat *legs, const fft_stage &stage, int first_pair)
    {
        constexpr int BATCH = FUSED_PRIME_BATCH;
        const int2 *two_legs = reinterpret_cast<const int2 *>(stage.legs);
        const float4 *two_roots = reinterpret_cast<const float4 *>(stage.roots + first_pair);
        cfloat *turned = legs + stage.radix * stage.stride, window[BATCH];

        total = legs[0];
        UNROLL
        for (int k = 0; k < BATCH; k++) {
            cosines[k] = total;
            sines[k] = { 0, 0 };
            window[k] = read_only(stage.roots + first_pair + k);
        }

        auto add_pair = [&](int leg, int phase, cfloat next_root) {
            cfloat up = leg_at(legs, leg), down = leg_at(turned, -leg), sum = plus(up, down),
                   difference = minus(up, down);

            total = plus(total, sum);
            UNROLL
            for (int k = 0; k < BATCH; k++) {
                cosines[k] = plus_scaled(cosines[k], sum, window[(phase + k) % BATCH].re);
                sines[k] = plus_scaled(sines[k], difference, window[(phase + k) % BATCH].im);
            }
            window[phase] = next_root;
        };
        auto add_pairs = [&](int count) {
            UNROLL
            for (int phase = 0; phase < BATCH; phase += 2) {
                if (phase >= count)
                    break;

                int2 leg = __ldg(two_legs + phase / 2);
                float4 roots = __ldg(two_roots + (BATCH + phase) / 2);

                add_pair(leg.x, phase, { roots.x, roots.y });
                if (phase + 1 < count)
                    add_pair(leg.y, phase + 1, { roots.z, roots.w });
            }
        };
        int left = stage.radix / 2;

#pragma unroll 1
        for (; left >= BATCH; left -= BATCH, two_legs += BATCH / 2, two_roots += BATCH / 2)
            add_pairs(BATCH);
        add_pairs(left);
    }

    __device__ __forceinline__ void scatter(cfloat *legs, const fft_stage &stage, int first_pair) const
    {
        if (first_pair == 0)
            legs[0] = total;
        UNROLL
        for (int k = 0; k < FUSED_PRIME_BATCH; k++) {
            if (first_pair + k < stage.radix / 2) {
                int leg = __ldg(stage.legs + first_pair + k);

                split_pair(cosines[k], sines[k], leg_at(legs, leg),
                           leg_at(legs + stage.radix * stage.stride, -leg));
            }
        }
    }
};

/* Several threads share a butterfly. A round takes whole butterflies, which all read before any writes. */
static __device__ __forceinline__ void prime_stage(cfloat *tile, const fft_axis &axis, const fft_stage &stage)
{
    const int thread = fresh_thread_index();
    const int sharers = (stage.radix / 2 + FUSED_PRIME_BATCH - 1) / FUSED_PRIME_BATCH;
    const int all = stage.count << axis.log2_width, per_round = min(THREADS / sharers, all);
    const int first_pair = thread / per_round * FUSED_PRIME_BATCH;

    for (int first = 0; first < all; first += per_round) {
        int mine = first + thread % per_round;
        bool busy = mine < all && first_pair < stage.radix / 2;
        cfloat *legs = tile + (mine & (axis.width - 1));
        prime_sums sums = {};

        if (busy) {
            legs += read_pair(stage.butterflies + (mine >> axis.log2_width)).place;
            sums.gather(legs, stage, first_pair);
        }
        __syncthreads();
        if (busy)
            sums.scatter(legs, stage, first_pair);
    }
    if (!stage.twiddles)
        return;

    __syncthreads();
    for (int index = 0; index < stage.count; index++) {
        fft_butterfly butterfly = read_pair(stage.butterflies + index);
        cfloat *legs = tile + butterfly.place + (thread & (axis.width - 1));

        for (int r = thread >> axis.log2_width; r < stage.radix; r += THREADS >> axis.log2_width)
            legs[r * stage.stride] =
                times(legs[r * stage.stride], read_only(stage.twiddles + butterfly.twiddles + r));
    }
}

#define SMALL_STAGE(radix)                     \
    case radix:                                \
        small_stage<radix>(tile, axis, stage); \
        break;
#define FIVE_SMALL_STAGES(first) \
    SMALL_STAGE(first)           \
    SMALL_STAGE(first + 1) SMALL_STAGE(first + 2) SMALL_STAGE(first + 3) SMALL_STAGE(first + 4)

/* Starts and ends with a barrier. The large primes need more registers, so they have kernels of their own. */
template <bool LargePrimes>
static __device__ __forceinline__ void transform_tile(cfloat *tile, const fft_axis &axis)
{
    __syncthreads();
    for (int index = 0; index < axis.stage_count; index++) {
        const fft_stage &stage = axis.stages[index];

        switch (stage.radix) {
            FIVE_SMALL_STAGES(2)
            FIVE_SMALL_STAGES(7)
            FIVE_SMALL_STAGES(12)
        default:
            if constexpr (LargePrimes)
                prime_stage(tile, axis, stage);
        }
        __syncthreads();
    }
}

#define FUSED_KERNEL __global__ void __launch_bounds__(THREADS, LargePrimes ? 2 : 4)

#define LAUNCH_TILES(kernel, blocks, shared_bytes, ...)                                                \
    launch(axis->has_large_prime ? kernel<true> : kernel<false>, blocks, THREADS, shared_bytes, queue, \
           *axis, __VA_ARGS__)

static __device__ __forceinline__ cfloat *shared_tile()
{
    return reinterpret_cast<cfloat *>(dynamic_shared);
}

static __device__ __forceinline__ cfloat conjugate(cfloat z)
{
    return { z.re, -z.im };
}
