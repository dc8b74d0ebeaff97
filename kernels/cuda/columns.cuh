/* A tile of columns, along y or z. Its first stage loads from device memory and its last stores there, so a
 * length of two stages passes through shared memory once. */
#pragma once

#include "kernels/cosines.h"
#include "kernels/cuda/tile_fft.cuh"

/* For the L2 cache: data that is wanted again soon stays, and the rest is the first to leave. Along z it also
 * fetches the neighbouring tiles' bins (H100, riesz at 512^3: from 872 to 769 us for that sweep). */
enum class reuse { soon, never, by_neighbours };

template <reuse Reuse> static __device__ __forceinline__ cfloat load_bin(const cfloat *from)
{
    const float2 *address = reinterpret_cast<const float2 *>(from);

#if __CUDA_ARCH__ >= 800
    if constexpr (Reuse == reuse::by_neighbours) {
        cfloat bin;

        asm volatile("ld.global.cg.L2::256B.v2.f32 {%0, %1}, [%2];"
                     : "=f"(bin.re), "=f"(bin.im)
                     : "l"(__cvta_generic_to_global(from))
                     : "memory");
        return bin;
    }
#endif
    return as_complex(Reuse == reuse::never ? __ldcs(address) : __ldcg(address));
}

template <reuse Reuse> static __device__ __forceinline__ void store_bin(cfloat *to, cfloat bin)
{
    if constexpr (Reuse == reuse::soon)
        *to = bin;
    else
        __stcs(reinterpret_cast<float2 *>(to), float2{ bin.re, bin.im });
}

/* The column of a thread's line. Columns are numbered by x, spare bins included, and then by the third axis.
 * Past the last a thread moves nothing; its part of the tile is transformed, and never read. */
struct column {
    int32_t across, x;

    __device__ column(divisor pitch, int number)
        : across(quotient(number, pitch)), x(number - across * pitch.value)
    {
    }
};

/* Leg r of butterfly j, whose first would be at `legs` if the column were not to be taken in folded order. */
template <bool Folded, typename Bin>
static __device__ __forceinline__ Bin *leg_of(Bin *first, Bin *legs, int32_t stride, int32_t n, int32_t count,
                                              int j, int r)
{
    return Folded ? first + unfolded_index(j + r * count, n) * stride
                  : legs + (ptrdiff_t)(count * stride) * r;
}

/* The first stage, of change(bin, its index). Short butterflies go several at a time, to have as many loads
 * in flight as long ones. */
template <reuse Reuse, bool Folded, typename Axis, typename Change>
static __device__ __forceinline__ void load_column(cfloat *tile, const Axis &axis, const cfloat *first,
                                                   int32_t stride, Change change)
{
    axis.first_stage([&](const auto &stage) {
        constexpr int RADIX = std::decay_t<decltype(stage)>::RADIX, BATCH = FFT_MAX_RADIX / RADIX;
        const int32_t count = stage.count, step = THREADS >> axis.log2_width;

        each_butterfly<BATCH>(axis, count, [&](int start) {
            cfloat v[BATCH][RADIX] = {};
            const cfloat *legs = first + start * stride;

            UNROLL
            for (int b = 0, j = start; b < BATCH; b++, j += step, legs += step * stride) {
                UNROLL
                for (int r = 0; r < RADIX; r++)
                    if (b == 0 || j < count)
                        v[b][r] = load_bin<Reuse>(leg_of<Folded>(first, legs, stride, axis.n, count, j, r));
            }
            UNROLL
            for (int b = 0, j = start; b < BATCH; b++, j += step) {
                if (b > 0 && j >= count)
                    break;
                UNROLL
                for (int r = 0; r < RADIX; r++)
                    v[b][r] = change(v[b][r], j + r * count);
                finish_butterfly(v[b], tile, axis, stage, stage[j]);
            }
        });
    });
}

/* The last stage, which stores change(bin, its index). */
template <reuse Reuse, bool Folded, typename Axis, typename Change>
static __device__ __forceinline__ void store_column(cfloat *tile, const Axis &axis, cfloat *first,
                                                    int32_t stride, Change change)
{
    axis.last_stage([&](const auto &stage) {
        constexpr int RADIX = std::decay_t<decltype(stage)>::RADIX;
        const cfloat *line = tile + own_line(axis);

        each_butterfly<1, (RADIX < 3 ? 4 : 1)>(axis, stage.count, [&](int k) {
            cfloat *legs = first + k * stride, v[RADIX];

            load_legs(v, line + stage[k].place, stage.stride);
            dft(v);
            UNROLL
            for (int r = 0; r < RADIX; r++)
                store_bin<Reuse>(leg_of<Folded>(first, legs, stride, axis.n, stage.count, k, r),
                                 change(v[r], k + r * stage.count));
        });
    });
}

static __device__ __forceinline__ float factor_along(const lattice &lattice, const monomial &monomial,
                                                     int axis, int index)
{
    wavevector w = wavevector_along(&lattice, axis, index);

    return axis_factor(&monomial, &w, axis);
}

static __device__ __forceinline__ cfloat turn_of(const lattice &lattice, int axis, int m)
{
    return as_complex(__ldg(reinterpret_cast<const float2 *>(lattice.turns[axis] + m)));
}

/* The sign of a sum of sines, at a place of the folded order. */
static __device__ __forceinline__ float folded_sign(bool is_sine, int place, int n)
{
    return is_sine && 2 * place >= n ? -1.0f : 1.0f;
}

/* bins_of_cosines() for the inverse sweeps, which take and give conjugates. */
static __device__ __forceinline__ opposites conjugate_bins_of_cosines(cfloat up, cfloat down, cfloat turn,
                                                                      bool is_sine)
{
    const opposites bins = bins_of_cosines(up, down, turn, is_sine);

    return { bins.down, bins.up };
}
