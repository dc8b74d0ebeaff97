/* What both sweeps along z share: the way into a tile, and the walk over pairs of opposite frequencies. */
#pragma once

#include "kernels/cuda/columns.cuh"

struct z_plan {
    fft_axis axis;
    divisor pitch;
    int32_t columns; /* of the spectrum, which is also the stride along z */

    z_plan(const fft_axis &axis, const lattice &lattice)
        : axis(axis), pitch(divisor_of(lattice.pitch)), columns(lattice.pitch * lattice.n[1])
    {
    }

    size_t tiles() const
    {
        return divide_up(columns, axis.width);
    }
};

struct __align__(16) bin_pair {
    cfloat of[2];
};

struct opposite_bins {
    bin_pair up, down;
};

/* A thread's two neighbouring lines. */
struct line_pair {
    int32_t line;

    __device__ bin_pair &at(cfloat *tile, int place) const
    {
        return *reinterpret_cast<bin_pair *>(tile + line + place);
    }

    __device__ opposite_bins read(cfloat *tile, places places) const
    {
        return { at(tile, places.up), at(tile, places.down) };
    }

    /* DC and Nyquist are their own opposites, and end up as `up`. */
    __device__ void write(cfloat *tile, places places, const opposite_bins &bins) const
    {
        at(tile, places.down) = bins.down;
        at(tile, places.up) = bins.up;
    }
};

template <int N, bool Cosines> struct z_tile {
    using z_axis = tile_axis<N, TILE_Z>;
    const z_plan &plan;
    const int32_t number;
    const z_axis z = { plan.axis };

    __device__ int first_column() const
    {
        return number * z.width;
    }

    /* The first forward stage. A riding survey ends here, with the step from samples less the pivot to
     * working values. The difference is a constant, so far all in the column of x = y = 0. */
    __device__ __forceinline__ void load_planes(cfloat *tile, const lattice &lattice,
                                                const z_source &source) const
    {
        const int column = first_column() + own_line(z);
        const level *level = source.level;
        const double scale = level ? level->to_working : 1;
        float excess = 0;

        if (level && column == 0)
            excess = (float)((level->stored_mean - level->pivot) * lattice.n[0] * lattice.n[1]);
        if (column < plan.columns)
            load_column<reuse::by_neighbours, Cosines>(
                tile, z, source.bins + column, plan.columns,
                [&](cfloat bin, int) { return scaled({ bin.re - excess, bin.im }, (float)scale); });
    }

    __device__ line_pair own_lines() const
    {
        return { 2 * z_axis::thread() & (z.width - 1) };
    }

    /* What a transformed tile holds of k and -k, or as cosines of k and n - k. */
    __device__ opposite_bins read_spectrum(cfloat *tile, const lattice &lattice, int k, bool holds_bins) const
    {
        opposite_bins bins = own_lines().read(tile, z.output(k));

        if (Cosines && holds_bins) {
            const cfloat turn = turn_of(lattice, 2, k);

            UNROLL
            for (int i = 0; i < 2; i++) {
                const opposites cosines = cosines_of_bins(bins.up.of[i], bins.down.of[i], turn);

                bins.up.of[i] = cosines.up;
                bins.down.of[i] = cosines.down;
            }
        }
        return bins;
    }

    /* The thread's share of the frequencies from 0 to n / 2, each of which stands for its opposite too. */
    template <bool Unrolled = true, typename Visit>
    __device__ __forceinline__ void each_frequency(Visit visit) const
    {
        if (first_column() + own_lines().line < plan.columns)
            each_index<tile_axis<Unrolled ? N : 0, TILE_Z>, Unrolled ? 2 : 1>(
                2 * z_axis::thread() >> z.log2_width, z.n / 2 + 1, 2 * THREADS >> z.log2_width, visit);
    }
};
