/* The forward FFT of every line of a tile in shared memory. Neighbouring threads take neighbouring lines. */
#pragma once

#include "kernels/cuda/tile_axis.cuh"

static __device__ __forceinline__ cfloat *shared_tile()
{
    return reinterpret_cast<cfloat *>(dynamic_shared);
}

static __device__ __forceinline__ cfloat as_complex(float2 value)
{
    return { value.x, value.y };
}

template <typename Axis> static __device__ __forceinline__ int own_line(const Axis &axis)
{
    return Axis::thread() & (axis.width - 1);
}

/* A thread's share of a stage's butterflies, or the first of each `Batch` of them. */
template <int Batch = 1, int Unroll = 1, typename Axis, typename Visit>
static __device__ __forceinline__ void each_butterfly(const Axis &axis, int count, Visit visit)
{
    each_index<Axis, Unroll>(Axis::thread() >> axis.log2_width, count, Batch * (THREADS >> axis.log2_width),
                             visit);
}

template <int Radix>
static __device__ __forceinline__ void load_legs(cfloat (&v)[Radix], const cfloat *legs, int stride)
{
    UNROLL
    for (int r = 0; r < Radix; r++)
        v[r] = legs[r * stride];
}

/* Only in a convolution is the first of a row not 1. */
template <bool FirstToo, int Radix>
static __device__ __forceinline__ void twiddle(cfloat (&v)[Radix], const cfloat *row)
{
    UNROLL
    for (int r = 0; r < Radix; r += 2) {
        const float4 two = __ldg(reinterpret_cast<const float4 *>(row + r));

        if (r > 0 || FirstToo)
            v[r] = times(v[r], { two.x, two.y });
        if (r + 1 < Radix)
            v[r + 1] = times(v[r + 1], { two.z, two.w });
    }
}

/* Transforms `v`, and puts it into the tile with its twiddles. */
template <typename Axis, typename Stage>
static __device__ __forceinline__ void finish_butterfly(cfloat (&v)[Stage::RADIX], cfloat *tile,
                                                        const Axis &axis, const Stage &stage,
                                                        butterfly butterfly)
{
    dft(v);
    if (stage.has_twiddles)
        twiddle<!Axis::IS_FIXED>(v, butterfly.twiddles);

    cfloat *legs = tile + own_line(axis) + butterfly.place;

    UNROLL
    for (int r = 0; r < Stage::RADIX; r++)
        legs[r * stage.stride] = v[r];
}

/* The first half of FFT_CONVOLVE. The butterfly that has the sum of a block's terms also makes X[0] of x[0],
 * and adds x[0] to every other output by way of that sum. */
template <typename Stage>
static __device__ __forceinline__ void convolve(cfloat (&v)[Stage::RADIX], cfloat *legs, const Stage &stage,
                                                butterfly &butterfly)
{
    cfloat origin = { 0, 0 };

    dft(v);
    if (butterfly.twiddles == stage.plan.twiddles) {
        origin = legs[stage.plan.origin];
        legs[stage.plan.origin] = plus(origin, v[0]);
    }
    twiddle<true>(v, butterfly.twiddles);
    v[0] = plus(v[0], origin);
    butterfly.twiddles += twiddle_row(Stage::RADIX);
}

/* The inputs of a prime above FFT_MAX_RADIX would take all of a thread's registers. So two threads share a
 * butterfly, and each sums half of its outputs as it reads the inputs. */
template <int Radix> struct half_butterfly {
    static constexpr int PAIRS = (Radix / 2 + 1) / 2;
    cfloat total = {}, cosines[PAIRS] = {}, sines[PAIRS] = {};

    template <int FirstK> __device__ __forceinline__ void gather(const cfloat *up, int stride)
    {
        const cfloat *down = up + Radix * stride;

        total = *up;
        repeat<PAIRS>([&](auto k) { cosines[k] = total; });
        repeat<Radix / 2>([&](auto j) {
            const cfloat a = *(up += stride), b = *(down -= stride), sum = plus(a, b),
                         difference = minus(a, b);

            if constexpr (FirstK == 1)
                total = plus(total, sum);
            repeat<PAIRS>([&](auto k) {
                constexpr int J = decltype(j)::value + 1, K = FirstK + decltype(k)::value;

                if constexpr (2 * K < Radix)
                    add_pair<J, K, Radix>(cosines[k], sines[k], sum, difference);
            });
        });
    }

    template <typename Emit> __device__ __forceinline__ void scatter(int first_k, Emit emit) const
    {
        if (first_k == 1)
            emit(0, total);
        repeat<PAIRS>([&](auto k) {
            const opposite_outputs outputs(cosines[k], sines[k]);

            if (2 * (PAIRS + 1 + k) < Radix || first_k == 1) {
                emit(first_k + k, outputs.up);
                emit(Radix - first_k - k, outputs.down);
            }
        });
    }
};

/* A round takes whole butterflies, which all read before any writes. */
template <typename Axis, typename Stage>
static __device__ __forceinline__ void do_large_stage(cfloat *tile, const Axis &axis, const Stage &stage)
{
    using half = half_butterfly<Stage::RADIX>;
    constexpr int ROUND = THREADS / 2;

#pragma unroll 1
    for (int start = 0; start < stage.count << axis.log2_width; start += ROUND) {
        const int thread = Axis::thread(), index = (start + thread % ROUND) >> axis.log2_width;
        const butterfly butterfly = stage[min(index, stage.count - 1)];
        cfloat *legs = tile + own_line(axis) + butterfly.place;
        half mine;

        if (index < stage.count && thread < ROUND)
            mine.template gather<1>(legs, stage.stride);
        else if (index < stage.count)
            mine.template gather<1 + half::PAIRS>(legs, stage.stride);
        __syncthreads();
        if (index >= stage.count)
            continue;

        const int first_k = thread < ROUND ? 1 : 1 + half::PAIRS;

        if (stage.has_twiddles)
            mine.scatter(first_k, [&](int k, cfloat output) {
                legs[k * stage.stride] = times(
                    output, as_complex(__ldg(reinterpret_cast<const float2 *>(butterfly.twiddles + k))));
            });
        else
            mine.scatter(first_k, [&](int k, cfloat output) { legs[k * stage.stride] = output; });
    }
}

template <typename Axis, typename Stage>
static __device__ __forceinline__ void do_stage(cfloat *tile, const Axis &axis, const Stage &stage)
{
    if constexpr (Stage::RADIX > FFT_MAX_RADIX) {
        do_large_stage(tile, axis, stage);
    } else {
        each_butterfly(axis, stage.count, [&](int index) {
            butterfly butterfly = stage[index];
            cfloat *legs = tile + own_line(axis) + butterfly.place;

            if constexpr (Stage::RADIX == FFT_CLEAR) {
                *legs = { 0, 0 };
            } else {
                cfloat v[Stage::RADIX];

                load_legs(v, legs, stage.stride);
                if constexpr (Stage::CONVOLVES)
                    convolve(v, legs, stage, butterfly);
                finish_butterfly(v, tile, axis, stage, butterfly);
            }
        });
    }
}

/* Starts and ends with a barrier. */
template <typename Axis>
static __device__ __forceinline__ void do_stages(cfloat *tile, const Axis &axis, bool skips_first,
                                                 bool skips_last)
{
    __syncthreads();
    axis.each_stage(skips_first, skips_last, [&](const auto &stage) {
        if constexpr (std::decay_t<decltype(stage)>::RADIX != 1) {
            do_stage(tile, axis, stage);
            __syncthreads();
        }
    });
}
