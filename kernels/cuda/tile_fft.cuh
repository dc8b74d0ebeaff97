/* The forward FFT of every line of a tile in shared memory. Neighbouring threads take neighbouring lines. */
#pragma once

#include "kernels/cuda/butterflies.cuh"
#include "kernels/fused_fft.h"

static __device__ __forceinline__ cfloat read_only(const cfloat *from)
{
    float2 value = __ldg(reinterpret_cast<const float2 *>(from));

    return { value.x, value.y };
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
    cfloat *line = tile + (threadIdx.x & (axis.width - 1));
    const int stride = stage.stride;

    for (int index = threadIdx.x >> axis.log2_width; index < stage.count;
         index += blockDim.x >> axis.log2_width) {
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

    __device__ __forceinline__ void gather(const cfloat *legs, const fft_stage &stage, int first_pair)
    {
        constexpr int BATCH = FUSED_PRIME_BATCH;
        const int pairs = stage.radix / 2, full_turn = stage.radix * stage.stride;
        const cfloat *roots = stage.roots + first_pair;
        cfloat window[BATCH];

        total = legs[0];
        UNROLL
        for (int k = 0; k < BATCH; k++) {
            cosines[k] = total;
            sines[k] = { 0, 0 };
            window[k] = read_only(roots + k);
        }

        auto add_pair = [&](int pair, int phase) {
            int leg = __ldg(stage.legs + pair);
            cfloat up = legs[leg], down = legs[full_turn - leg], sum = plus(up, down),
                   difference = minus(up, down);

            total = plus(total, sum);
            UNROLL
            for (int k = 0; k < BATCH; k++) {
                cfloat root = window[(phase + k) % BATCH];

                cosines[k] = plus(cosines[k], scaled(sum, root.re));
                sines[k] = plus(sines[k], scaled(difference, root.im));
            }
            window[phase] = read_only(roots + pair + BATCH);
        };
        int pair = 0;

        for (; pair + BATCH <= pairs; pair += BATCH) {
            UNROLL
            for (int phase = 0; phase < BATCH; phase++)
                add_pair(pair + phase, phase);
        }
        UNROLL
        for (int phase = 0; phase < BATCH - 1; phase++)
            if (pair + phase < pairs)
                add_pair(pair + phase, phase);
    }

    __device__ __forceinline__ void scatter(cfloat *legs, const fft_stage &stage, int first_pair) const
    {
        if (first_pair == 0)
            legs[0] = total;
        UNROLL
        for (int k = 0; k < FUSED_PRIME_BATCH; k++) {
            if (first_pair + k < stage.radix / 2) {
                int leg = __ldg(stage.legs + first_pair + k);

                split_pair(cosines[k], sines[k], legs[leg], legs[stage.radix * stage.stride - leg]);
            }
        }
    }
};

/* Several threads share a butterfly. A round takes whole butterflies, which all read before any writes. */
static __device__ __forceinline__ void prime_stage(cfloat *tile, const fft_axis &axis, const fft_stage &stage)
{
    const int sharers = (stage.radix / 2 + FUSED_PRIME_BATCH - 1) / FUSED_PRIME_BATCH;
    const int all = stage.count << axis.log2_width, per_round = min((int)blockDim.x / sharers, all);
    const int first_pair = threadIdx.x / per_round * FUSED_PRIME_BATCH;

    for (int first = 0; first < all; first += per_round) {
        int mine = first + threadIdx.x % per_round;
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
        cfloat *legs = tile + butterfly.place + (threadIdx.x & (axis.width - 1));

        for (int r = threadIdx.x >> axis.log2_width; r < stage.radix; r += blockDim.x >> axis.log2_width)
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
