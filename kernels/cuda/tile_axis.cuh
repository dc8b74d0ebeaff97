/* An axis as a kernel sees it. With N = 0 all comes from the plan. The lengths that scanners and microscopes
 * favour are also compiled in, which saves instructions and registers; then only the twiddles come from the
 * plan. */
#pragma once

#include "kernels/cuda/butterflies.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/fused_fft.h"

static_assert(THREADS == FUSED_WARPS * WARP, "the planner counts on it");
static_assert(THREADS >= 2 * TILE_MAX_WIDTH, "each line of a tile has two threads or more");

#define FUSED_KERNEL(resident_blocks) __global__ void __launch_bounds__(THREADS, resident_blocks)

/* Returns launch(N), with N usable as a constant: the length if that is compiled in, else 0. */
template <typename Launch> static cudaError_t with_length(int32_t length, Launch launch)
{
    switch (length) {
    case 64:
        return launch(constant<64>());
    case 128:
        return launch(constant<128>());
    case 192:
        return launch(constant<192>());
    case 240:
        return launch(constant<240>());
    case 256:
        return launch(constant<256>());
    case 512:
        return launch(constant<512>());
    default:
        return launch(constant<0>());
    }
}

/* Returns launch(N, Cosines), both usable as constants. */
template <typename Launch> static cudaError_t with_variant(int32_t length, bool cosines, Launch launch)
{
    return with_length(
        length, [&](auto n) { return cosines ? launch(n, constant<true>()) : launch(n, constant<false>()); });
}

/* Two 16-bit fields in one load. */
template <typename Pair> static __device__ __forceinline__ Pair read_pair(const Pair *from)
{
    unsigned bits = __ldg(reinterpret_cast<const unsigned *>(from));

    return { uint16_t(bits), uint16_t(bits >> 16) };
}

struct places {
    uint32_t up, down;
};

struct butterfly {
    uint32_t place;
    const cfloat *twiddles;
};

template <int Radix> struct planned_stage {
    static constexpr int RADIX = Radix % FFT_CONVOLVE;
    static constexpr bool CONVOLVES = Radix > FFT_CONVOLVE;
    const fft_stage &plan;
    const int32_t count = plan.count, stride = plan.stride;
    const bool has_twiddles = CONVOLVES || (Radix != 1 && plan.twiddles);

    __device__ butterfly operator[](int index) const
    {
        const fft_butterfly entry = read_pair(plan.butterflies + index);

        return { entry.place, plan.twiddles + entry.twiddles };
    }
};

#define RADIX_CASE(radix)                                  \
    case radix:                                            \
        if constexpr (Least <= (radix) && (radix) <= Most) \
            visit(planned_stage<radix>{ stage });          \
        break;
#define FOUR_RADIX_CASES(first) \
    RADIX_CASE(first) RADIX_CASE(first + 1) RADIX_CASE(first + 2) RADIX_CASE(first + 3)

template <int Least, int Most, typename Visit>
static __device__ __forceinline__ void with_radix(const fft_stage &stage, Visit visit)
{
    switch (stage.radix) {
        RADIX_CASE(FFT_CLEAR)
        FOUR_RADIX_CASES(1)
        FOUR_RADIX_CASES(5)
        FOUR_RADIX_CASES(9)
        FOUR_RADIX_CASES(13)
        RADIX_CASE(17)
        RADIX_CASE(19)
        RADIX_CASE(23)
        RADIX_CASE(29)
        RADIX_CASE(31)
        FOUR_RADIX_CASES(FFT_CONVOLVE + 2)
        FOUR_RADIX_CASES(FFT_CONVOLVE + 6)
        FOUR_RADIX_CASES(FFT_CONVOLVE + 10)
        RADIX_CASE(FFT_CONVOLVE + 14)
        RADIX_CASE(FFT_CONVOLVE + 15)
        RADIX_CASE(FFT_CONVOLVE + 16)
    }
}

template <int N, tile_kind Kind> struct tile_axis {
    static constexpr bool IS_FIXED = true;
    static constexpr int32_t n = N, width = tile_layout_of(N, Kind).width,
                             tile_size = tile_layout_of(N, Kind).size;
    static constexpr int32_t log2_width = divisor_of(width).shift, STAGES = radices_of(N).count;
    const fft_axis &plan;

    static_assert(largest_prime_factor(N) <= FFT_MAX_RADIX && STAGES > 1 &&
                      !(holds_rows(Kind) && width < BANK_BINS),
                  "the plan has no stages but these, and their butterflies are in order");

    static __device__ int thread()
    {
        assume(threadIdx.x < THREADS);
        return threadIdx.x;
    }

    static __host__ __device__ constexpr uint32_t place(uint32_t position)
    {
        constexpr tile_layout layout = tile_layout_of(N, Kind);

        return place_of(layout, position);
    }

    static __device__ uint32_t output_place(uint32_t k)
    {
        constexpr radices all = radices_of(N);

        assume(k < N);
        return place(reversed_digits(all, &k));
    }

    __device__ places input(int j) const
    {
        return { place(j), place(opposite_index(j, N)) };
    }

    __device__ places output(int k) const
    {
        return { output_place(k), output_place(opposite_index(k, N)) };
    }

    static __host__ __device__ constexpr int32_t span_of(int index)
    {
        return (index ? span_of(index - 1) : N) / radices_of(N).of[index];
    }

    template <int Index> struct stage {
        static constexpr int32_t RADIX = radices_of(N).of[Index], SPAN = span_of(Index);
        static constexpr int32_t count = N / RADIX, stride = place(SPAN);
        static constexpr bool has_twiddles = SPAN > 1, CONVOLVES = false;
        const fft_axis &plan;

        __device__ butterfly operator[](uint32_t index) const
        {
            assume(index < count);
            return { SPAN > 1 ? place(first_leg(index, RADIX, SPAN)) : output_place(index),
                     plan.stages[Index].twiddles + index % SPAN * twiddle_row(RADIX) };
        }
    };

    template <typename Visit> __device__ __forceinline__ void first_stage(Visit visit) const
    {
        visit(stage<0>{ plan });
    }

    template <typename Visit> __device__ __forceinline__ void last_stage(Visit visit) const
    {
        visit(stage<STAGES - 1>{ plan });
    }

    template <typename Visit>
    __device__ __forceinline__ void each_stage(bool skips_first, bool skips_last, Visit visit) const
    {
        repeat<STAGES>([&](auto index) {
            constexpr int INDEX = decltype(index)::value;

            if (!(INDEX == 0 && skips_first) && !(INDEX == STAGES - 1 && skips_last))
                visit(stage<INDEX>{ plan });
        });
    }
};

template <tile_kind Kind> struct tile_axis<0, Kind> {
    static constexpr bool IS_FIXED = false;
    const fft_axis &plan;
    const int32_t &n = plan.n, &width = plan.width, &log2_width = plan.log2_width,
                  &tile_size = plan.tile_size;

    /* threadIdx.x, read anew. What the compiler takes for a constant it computes early and keeps, and here a
     * butterfly has no register to spare for that: spilling made a sweep a third slower. */
    static __device__ __forceinline__ int thread()
    {
        int index = threadIdx.x;

#ifdef __CUDA_ARCH__
        asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
#endif
        return index;
    }

    __device__ places input(int j) const
    {
        const fft_places entry = read_pair(plan.inputs + j);

        return { entry.up, entry.down };
    }

    __device__ places output(int k) const
    {
        const fft_places entry = read_pair(plan.outputs + k);

        return { entry.up, entry.down };
    }

    template <typename Visit> __device__ __forceinline__ void first_stage(Visit visit) const
    {
        with_radix<1, FFT_MAX_RADIX>(plan.stages[0], visit);
    }

    template <typename Visit> __device__ __forceinline__ void last_stage(Visit visit) const
    {
        with_radix<1, FFT_MAX_RADIX>(plan.stages[plan.stage_count - 1], visit);
    }

    template <typename Visit>
    __device__ __forceinline__ void each_stage(bool skips_first, bool skips_last, Visit visit) const
    {
#pragma unroll 1
        for (int index = skips_first; index < plan.stage_count - skips_last; index++)
            with_radix<FFT_CLEAR, FFT_CONVOLVE + FFT_MAX_RADIX>(plan.stages[index], visit);
    }
};

/* Calls visit(i) for i = first, first + step and so on below `end`, where `first` is below `step`. */
template <typename Axis, int Unroll = 1, typename Visit>
static __device__ __forceinline__ void each_index(int first, int end, int step, Visit visit)
{
    if constexpr (Axis::IS_FIXED) {
        assume(first >= 0 && first < step);
        UNROLL
        for (int start = 0; start < end; start += step)
            if (start + step <= end || first < end - start)
                visit(start + first);
    } else {
#pragma unroll Unroll
        for (int i = first; i < end; i += step)
            visit(i);
    }
}

static inline size_t shared_bytes_of(const fft_axis axes[TILE_KINDS], tile_kind kind)
{
    return fused_shared_bytes(kind, axes[kind].n, axes[kind].width, axes[kind].tile_size);
}
