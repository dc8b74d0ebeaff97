/* What both relays over the planes share. Along x a line has one row as its real part and the next as its
 * imaginary. */
#pragma once

#include "kernels/cuda/columns.cuh"
#include "kernels/cuda/relay.cuh"
#include "kernels/row_pairs.h"

constexpr int SLOT_LINES = 8; /* that a thread loads at a time */

static_assert(least_width(FFT_MAX_CONVOLUTION, true, TILE_X) % SLOT_LINES == 0, "slots fill a tile");

/* Shared memory holds only three tiles of 512, so they may as well have the registers. */
#define PLANES_KERNEL FUSED_KERNEL(N == 512 ? 3 : 4)

struct planes_plan {
    fft_axis axes[2]; /* x and y */
    divisor nx, pitch;
    divisor paired_bins; /* of a row, those below Nyquist */

    planes_plan(const fft_axis &x, const fft_axis &y)
        : axes{ x, y }, nx(divisor_of(x.n)), pitch(divisor_of(fused_pitch(x.n))),
          paired_bins(divisor_of((x.n + 1) / 2))
    {
    }

    /* Only square planes are compiled in. */
    int32_t side() const
    {
        return axes[0].n == axes[1].n ? axes[0].n : 0;
    }
};

template <int Value> static __device__ __forceinline__ divisor fixed_or(const divisor &planned)
{
    constexpr divisor fixed = divisor_of(Value ? Value : 1);

    return Value ? fixed : planned;
}

struct row_tile {
    int32_t in_group, first; /* its first row, in its group and in the volume */
    int32_t rows_left;       /* in the group, from there on; may be 0 or less */
};

/* One place in each of a few lines of a tile. Neighbouring threads take neighbouring places, and finding a
 * place in the tile is paid once for all the lines. */
template <bool InWholeTile> struct row_slot {
    int32_t x, length;
    int32_t line;      /* the first */
    int32_t rows_left; /* from that line's on */

    __device__ bool has(int row) const
    {
        return InWholeTile || row < rows_left;
    }

    /* Past the group's end, its last row again. */
    template <typename T> __device__ T *in_row(T *tile_rows, int row) const
    {
        T *first = tile_rows + (2 * line * length + x);

        return first + (ptrdiff_t)length * (InWholeTile ? row : min(row, rows_left - 1));
    }
};

/* A block's view of the planes of its group. */
template <int N> struct planes {
    using x_axis = tile_axis<N, TILE_X>;
    const planes_plan &plan;
    const struct relay &relay;
    const int32_t &nz;
    const int32_t number;
    const relay_turn turn = relay_turn_of(&relay, number);
    const x_axis x = { plan.axes[0] };
    const tile_axis<N, TILE_Y> y = { plan.axes[1] };

    __device__ divisor nx() const
    {
        return fixed_or<N>(plan.nx);
    }

    __device__ divisor pitch() const
    {
        return fixed_or<(N ? fused_pitch(N) : 0)>(plan.pitch);
    }

    __device__ int slices() const
    {
        return min(relay.slices, nz - turn.group * relay.slices);
    }

    __device__ row_tile rows_of(int tile, int pairs) const
    {
        const int in_group = 2 * pairs * tile;

        return { in_group, turn.group * relay.slices * y.n + in_group, slices() * y.n - in_group };
    }

    __device__ column column_of(int tile) const
    {
        return { pitch(), tile * y.width + own_line(y) };
    }

    /* Where a column starts, in a spectrum and in its group's part of one. */
    __device__ int32_t start_in_group(column column) const
    {
        return column.across * y.n * pitch().value + column.x;
    }

    __device__ int32_t start_of(column column) const
    {
        return turn.group * relay.slices * y.n * pitch().value + start_in_group(column);
    }

    static constexpr __device__ bool tiles_divide_a_plane()
    {
        if constexpr (N > 0)
            return N % (2 * x_axis::width) == 0;
        return false;
    }

    /* `Axis` is the one of x, or one that is not fixed for a loop that is not worth unrolling. */
    template <int Lines, typename Axis = x_axis, typename Visit>
    __device__ __forceinline__ void each_slot(divisor length, int rows_left, Visit visit) const
    {
        auto each = [&](auto slot) {
            each_index<Axis>(Axis::thread(), length.value * (x.width / Lines), THREADS, [&](int i) {
                const int group = quotient(i, length);

                visit(decltype(slot){ i - group * length.value, length.value, group * Lines,
                                      rows_left - 2 * Lines * group });
            });
        };

        if (rows_left >= 2 * x.width)
            each(row_slot<true>{});
        else if constexpr (!tiles_divide_a_plane())
            each(row_slot<false>{});
    }

    /* A thread's share of the m from 0 to n / 2 along y, or the first of each `Batch` of them. */
    template <int Batch = 1, typename Visit>
    __device__ __forceinline__ void each_cosine_pair(Visit visit) const
    {
        each_butterfly<Batch>(y, y.n / 2 + 1, visit);
    }

    /* All between the loads and the stores, which along y may have done the first stage or do the last. Where
     * nothing is fixed, the kernel holds this code once. */
    __device__ __forceinline__ void transform(bool along_y, bool loads_first, bool stores_last) const
    {
        if constexpr (N == 0) {
            do_stages(shared_tile(), x_axis{ plan.axes[along_y] }, along_y && loads_first,
                      along_y && stores_last);
        } else if (along_y) {
            do_stages(shared_tile(), y, loads_first, stores_last);
        } else {
            static_assert(N % 2 == 0 && x_axis::width == tile_axis<N, TILE_BANDS>::width);
            do_stages(shared_tile(), x, false, false);
        }
    }
};
