/* The sweeps of the fused transform: how a tile is loaded and stored. An inverse is the conjugate of the
 * forward transform of the conjugate. */
#include "kernels/cuda/fused.h"

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tile_fft.cuh"
#include "kernels/row_pairs.h"

#define FUSED_KERNEL __global__ void __launch_bounds__(FUSED_MAX_THREADS, LargePrimes ? 3 : 4)

static __device__ __forceinline__ cfloat *shared_tile()
{
    return reinterpret_cast<cfloat *>(dynamic_shared);
}

static __device__ __forceinline__ cfloat conjugate(cfloat z)
{
    return { z.re, -z.im };
}

static __device__ __forceinline__ int quotient(int number, uint32_t reciprocal)
{
    return number * reciprocal >> FUSED_RECIPROCAL_BITS;
}

/* A tile of rows is 2 * width of them: line c has row 2c as its real part and row 2c + 1 as its imaginary. */
struct row_tiling {
    int32_t rows, tiles;
    uint32_t n_reciprocal, pitch_reciprocal;

    row_tiling(const fft_axis *axis, const lattice *lattice)
        : rows(lattice->n[1] * lattice->n[2]), tiles(divide_up(rows, 2 * axis->width)),
          n_reciprocal(fused_reciprocal(axis->n)), pitch_reciprocal(fused_reciprocal(lattice->pitch))
    {
    }

    /* From the last to the first: the sweeps before and after go upwards, so each starts in the L2 cache. */
    __device__ int first_row(const fft_axis &axis, int block) const
    {
        return (tiles - 1 - block) * 2 * axis.width;
    }
};

/* One place in each of a few lines of a tile. Neighbouring threads take neighbouring places, and finding a
 * place in the tile is paid once for all the lines. */
template <bool InWholeTile> struct row_slot {
    int32_t x, length;
    int32_t line;      /* the first */
    int32_t rows_left; /* of the volume, from that line's on */

    __device__ bool has(int row) const
    {
        return InWholeTile || row < rows_left;
    }

    /* Past the volume's end, its last row again. */
    template <typename T> __device__ T *in_row(T *tile_rows, int row) const
    {
        T *first = tile_rows + (2 * line * length + x);

        return first + (ptrdiff_t)length * (InWholeTile ? row : min(row, rows_left - 1));
    }
};

template <int Lines, typename Visit>
static __device__ __forceinline__ void for_each_slot(const fft_axis &axis, int length, uint32_t reciprocal,
                                                     int rows_left, Visit visit)
{
#pragma unroll 1
    for (int i = threadIdx.x; i < length * (axis.width / Lines); i += blockDim.x) {
        int group = quotient(i, reciprocal);

        if (rows_left >= 2 * axis.width)
            visit(row_slot<true>{ i - group * length, length, group * Lines, 0 });
        else
            visit(
                row_slot<false>{ i - group * length, length, group * Lines, rows_left - 2 * Lines * group });
    }
}

constexpr int REAL_LINES = 8, BIN_LINES = 4; /* 64 bytes in flight for each thread */

static __device__ __forceinline__ int input_place(const fft_axis &axis, int j)
{
    return j * axis.row_pitch + quotient(j, axis.span_reciprocal) * axis.skew;
}

template <bool LargePrimes>
FUSED_KERNEL rows_forward_kernel(const __grid_constant__ fft_axis axis,
                                 const __grid_constant__ rows_forward_args args, const row_tiling tiling)
{
    const int first_row = tiling.first_row(axis, blockIdx.x), rows_left = tiling.rows - first_row;
    const float *in = args.volume + (size_t)first_row * axis.n;

    await_previous_kernel();
    for_each_slot<REAL_LINES>(axis, axis.n, tiling.n_reciprocal, rows_left, [&](auto slot) {
        cfloat *lines = shared_tile() + input_place(axis, slot.x) + slot.line;
        float values[2 * REAL_LINES];

        UNROLL
        for (int row = 0; row < 2 * REAL_LINES; row++)
            values[row] = *slot.in_row(in, row);
        if (args.level) {
            const level level = *args.level;

            UNROLL
            for (float &value : values)
                value = working_value(&level, value);
        }
        UNROLL
        for (int line = 0; line < REAL_LINES; line++)
            lines[line] = { values[2 * line], values[2 * line + 1] };
    });
    transform_tile<LargePrimes>(shared_tile(), axis);

    /* The spare bins at a row's end are written too: a sector written in part would be read first. */
    cfloat *out = args.spectrum + (size_t)first_row * args.lattice.pitch;

    for_each_slot<BIN_LINES>(axis, args.lattice.pitch, tiling.pitch_reciprocal, rows_left, [&](auto slot) {
        fft_places places = read_pair(axis.places + min(slot.x, axis.n - 1));

        UNROLL
        for (int line = 0; line < BIN_LINES; line++) {
            row_bins bins = separate_rows(shared_tile()[places.up + slot.line + line],
                                          shared_tile()[places.down + slot.line + line]);

            if (slot.has(2 * line))
                *slot.in_row(out, 2 * line) = bins.a;
            if (slot.has(2 * line + 1))
                *slot.in_row(out, 2 * line + 1) = bins.b;
        }
    });
}

template <bool LargePrimes>
FUSED_KERNEL rows_inverse_kernel(const __grid_constant__ fft_axis axis,
                                 const __grid_constant__ rows_inverse_args args, const row_tiling tiling)
{
    const int output = blockIdx.x % args.count;
    const int first_row = tiling.first_row(axis, blockIdx.x / args.count),
              rows_left = tiling.rows - first_row;
    const cfloat *in = args.spectra[output] + (size_t)first_row * args.lattice.pitch;

    await_previous_kernel();
    for_each_slot<BIN_LINES>(axis, args.lattice.pitch, tiling.pitch_reciprocal, rows_left, [&](auto slot) {
        if (slot.x >= args.lattice.half)
            return;

        cfloat *up = shared_tile() + input_place(axis, slot.x) + slot.line;
        cfloat *down = shared_tile() + input_place(axis, opposite_index(slot.x, axis.n)) + slot.line;
        row_bins bins[BIN_LINES];

        UNROLL
        for (int line = 0; line < BIN_LINES; line++)
            bins[line] = { *slot.in_row(in, 2 * line), *slot.in_row(in, 2 * line + 1) };
        UNROLL
        for (int line = 0; line < BIN_LINES; line++) {
            if (up == down) /* DC and Nyquist are real */
                bins[line].a.im = bins[line].b.im = 0;
            up[line] = conjugate(joined_up(bins[line]));
            down[line] = conjugate(joined_down(bins[line]));
        }
    });
    transform_tile<LargePrimes>(shared_tile(), axis);

    const restoration restoration =
        args.restoration ? *args.restoration : (struct restoration){ { 1, 1 }, 0 };
    float *out = args.volumes[output] + (size_t)first_row * axis.n;
    bool overflowed = false;

    for_each_slot<REAL_LINES>(axis, axis.n, tiling.n_reciprocal, rows_left, [&](auto slot) {
        const cfloat *lines = shared_tile() + read_pair(axis.places + slot.x).up + slot.line;

        UNROLL
        for (int line = 0; line < REAL_LINES; line++) {
            cfloat z = lines[line];
            float a = restored(&restoration, z.re, args.keeps_mean),
                  b = restored(&restoration, -z.im, args.keeps_mean);

            overflowed |= !is_finite_f(a) | !is_finite_f(b);
            if (slot.has(2 * line))
                *slot.in_row(out, 2 * line) = a;
            if (slot.has(2 * line + 1))
                *slot.in_row(out, 2 * line + 1) = b;
        }
    });
    add_count(&args.report->overflowed, overflowed);
}

/* Along y and z a thread moves two neighbouring bins at a time. */
struct __align__(16) bin_pair
{
    cfloat of[2];
};

/* What a place along the line adds to the radius, and its axis_factor(). */
struct __align__(16) line_entry
{
    struct radius radius;
    float factor;
};

/* A thread's two lines. Lines are numbered by x, spare bins included, and then by the third axis. */
struct column_pair {
    int32_t x, across, first, step;

    uint32_t start, stride;
    cfloat *in_tile;

    __device__ column_pair(const fft_axis &axis, const columns_args &args)
    {
        const lattice &lattice = args.lattice;
        uint32_t line = 2 * threadIdx.x & (axis.width - 1), slice = lattice.pitch * lattice.n[1];
        uint32_t number = blockIdx.x / args.group_count * axis.width + line;

        x = number % lattice.pitch;
        across = number / lattice.pitch;
        /* Past the last line a thread moves nothing. Its part of the tile is transformed, and never read. */
        first = across < lattice.n[3 - args.axis] ? 2 * threadIdx.x >> axis.log2_width : axis.n;
        step = 2 * blockDim.x >> axis.log2_width;
        start = args.axis == 1 ? across * slice + x : number;
        stride = args.axis == 1 ? lattice.pitch : slice;
        in_tile = shared_tile() + line;
    }

    __device__ bin_pair &at(int place) const
    {
        return *reinterpret_cast<bin_pair *>(in_tile + place);
    }
};

static __device__ __forceinline__ line_entry *shared_entries(const fft_axis &axis)
{
    return reinterpret_cast<line_entry *>(shared_tile() + axis.tile_size);
}

static __device__ __forceinline__ void tabulate_line(const fft_axis &axis, const columns_args &args,
                                                     const monomial &monomial)
{
#pragma unroll 1
    for (int j = threadIdx.x; j < axis.n; j += blockDim.x) {
        wavevector w = wavevector_at(&args.lattice, 0, args.axis == 1 ? j : 0, args.axis == 2 ? j : 0);

        shared_entries(axis)[j] = { w.radius, args.axis == 1 ? axis_factor(&monomial, &w, 1)
                                                             : axis_factor(&monomial, &w, 2) };
    }
}

/* bin = conj(change(which of the two, entry, bin)) */
template <typename Change>
static __device__ __forceinline__ void multiply_pairs(const fft_axis &axis, const column_pair &columns,
                                                      Change change)
{
#pragma unroll 2
    for (int j = columns.first; j < axis.n; j += columns.step) {
        bin_pair &place = columns.at(j << axis.log2_width), pair = place;
        line_entry entry = shared_entries(axis)[j];

        place = { { conjugate(change(0, entry, pair.of[0])), conjugate(change(1, entry, pair.of[1])) } };
    }
}

static __device__ __forceinline__ void multiply_along_y(const fft_axis &axis, const columns_args &args,
                                                        const column_pair &columns, const monomial &monomial)
{
    cfloat along_x[2];

    UNROLL
    for (int which = 0; which < 2; which++) {
        wavevector w = wavevector_at(&args.lattice, columns.x + which, 0, 0);

        along_x[which] = scaled(monomial.coefficient, axis_factor(&monomial, &w, 0));
    }
    multiply_pairs(axis, columns, [&](int which, line_entry entry, cfloat bin) {
        return times(scaled(bin, entry.factor), along_x[which]);
    });
}

template <int Kind = 0>
static __device__ __forceinline__ void multiply_along_z(const fft_axis &axis, const columns_args &args,
                                                        const column_pair &columns, int32_t order,
                                                        bool counts_patches)
{
    if constexpr (Kind + 1 < GAIN_KINDS)
        if (args.gain.kind != Kind)
            return multiply_along_z<Kind + 1>(axis, args, columns, order, counts_patches);

    const radius across[2] = { wavevector_at(&args.lattice, columns.x, columns.across, 0).radius,
                               wavevector_at(&args.lattice, columns.x + 1, columns.across, 0).radius };
    bool any_patched = false;

    multiply_pairs(axis, columns, [&](int which, line_entry entry, cfloat bin) {
        radius w = { across[which].r2 + entry.radius.r2, across[which].f2 + entry.radius.f2 };
        bool patched;
        float factor = radial_factor(&args.gain, Kind, order, w, &patched) * entry.factor;

        any_patched |= patched && which == 0; /* an odd x is never DC, though a spare bin may look like it */
        return scaled(bin, factor);
    });
    add_count(&args.report->patched, any_patched && counts_patches && columns.x < args.lattice.half);
}

template <bool LargePrimes>
FUSED_KERNEL columns_kernel(const __grid_constant__ fft_axis axis, const __grid_constant__ columns_args args)
{
    const columns_group &group = args.groups[blockIdx.x % args.group_count];

    await_previous_kernel();
    for (int output = 0; output < group.count; output++) {
        column_pair columns(axis, args);

#pragma unroll 4
        for (int j = columns.first; j < axis.n; j += columns.step)
            __pipeline_memcpy_async(&columns.at(j << axis.log2_width),
                                    group.input + (columns.start + j * columns.stride), sizeof(bin_pair));
        __pipeline_commit();
        if (args.inverse) {
            tabulate_line(axis, args, group.monomials[output]);
            __syncthreads();
        }
        __pipeline_wait_prior(0);
        if (args.inverse && args.axis == 1)
            multiply_along_y(axis, args, columns, group.monomials[output]);
        else if (args.inverse)
            multiply_along_z(axis, args, columns, group.monomials[output].order,
                             args.counts_patches && output == 0);
        transform_tile<LargePrimes>(shared_tile(), axis);

        const float sign = args.inverse ? -1 : 1;
        cfloat *out = group.outputs[output];

#pragma unroll 4
        for (int k = columns.first; k < axis.n; k += columns.step) {
            bin_pair pair = columns.at(read_pair(axis.places + k).up);

            pair.of[0].im *= sign;
            pair.of[1].im *= sign;
            *reinterpret_cast<bin_pair *>(out + (columns.start + k * columns.stride)) = pair;
        }
        __syncthreads();
    }
}

#define LAUNCH_TILES(kernel, blocks, extra_bytes, ...)                                  \
    launch(axis->has_large_prime ? kernel<true> : kernel<false>, blocks, axis->threads, \
           axis->tile_size * sizeof(cfloat) + (extra_bytes), queue, *axis, __VA_ARGS__)

cudaError_t cuda_rows_forward(const cuda_queue *queue, const fft_axis *axis, const rows_forward_args *args)
{
    row_tiling tiling(axis, &args->lattice);

    return LAUNCH_TILES(rows_forward_kernel, tiling.tiles, 0, *args, tiling);
}

cudaError_t cuda_rows_inverse(const cuda_queue *queue, const fft_axis *axis, const rows_inverse_args *args)
{
    row_tiling tiling(axis, &args->lattice);

    return LAUNCH_TILES(rows_inverse_kernel, (size_t)tiling.tiles * args->count, 0, *args, tiling);
}

cudaError_t cuda_columns(const cuda_queue *queue, const fft_axis *axis, const columns_args *args)
{
    size_t lines = (size_t)args->lattice.pitch * args->lattice.n[3 - args->axis];

    return LAUNCH_TILES(columns_kernel, divide_up(lines, axis->width) * args->group_count,
                        axis->n * sizeof(line_entry), *args);
}
