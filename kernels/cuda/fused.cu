/* The sweeps of the fused transform: how a tile is loaded and stored. An inverse is the conjugate of the
 * forward transform of the conjugate. */
#include "kernels/cuda/fused.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tile_fft.cuh"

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

/* use(i, load(i)) for i from `first` by `step` below `end`, with Batch loads in flight. */
template <int Batch, typename Load, typename Use>
static __device__ __forceinline__ void in_batches(int first, int step, int end, Load load, Use use)
{
    for (; first < end; first += Batch * step) {
        decltype(load(0)) loaded[Batch];

        UNROLL
        for (int i = 0; i < Batch; i++)
            if (first + i * step < end)
                loaded[i] = load(first + i * step);
        UNROLL
        for (int i = 0; i < Batch; i++)
            if (first + i * step < end)
                use(first + i * step, loaded[i]);
    }
}

/* A tile of rows is 2 * width of them: line c has row c as its real part and row width + c as its imaginary.
 */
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

    __device__ int row_count(const fft_axis &axis, int block) const
    {
        return min(rows - first_row(axis, block), 2 * axis.width);
    }
};

static __device__ __forceinline__ int input_place(const fft_axis &axis, int j)
{
    return j * axis.row_pitch + quotient(j, axis.span_reciprocal) * axis.skew;
}

template <bool LargePrimes>
FUSED_KERNEL rows_forward_kernel(const __grid_constant__ fft_axis axis,
                                 const __grid_constant__ rows_forward_args args, const row_tiling tiling)
{
    const int n = axis.n, pitch = args.lattice.pitch, rows = tiling.row_count(axis, blockIdx.x);
    const size_t first_row = tiling.first_row(axis, blockIdx.x);
    const float *in = args.volume + first_row * n;
    const int reals = axis.width * n, present = rows * n;
    cfloat *tile = shared_tile(), *out = args.spectrum + first_row * pitch;
    level level;

    if (args.level)
        level = *args.level;
    in_batches<8>(
        threadIdx.x, blockDim.x, reals,
        [&](int i) {
            return cfloat{ i < present ? __ldg(in + i) : 0, i + reals < present ? __ldg(in + i + reals) : 0 };
        },
        [&](int i, cfloat z) {
            int line = quotient(i, tiling.n_reciprocal);

            if (args.level)
                z = { working_value(&level, z.re), i + reals < present ? working_value(&level, z.im) : 0 };
            tile[input_place(axis, i - line * n) + line] = z;
        });
    transform_tile<LargePrimes>(tile, axis);

    /* The spare bins at a row's end are written too: a sector written in part would be read first. */
    const int bins = axis.width * pitch;

#pragma unroll 3
    for (int i = threadIdx.x; i < min(bins, rows * pitch); i += blockDim.x) {
        int line = quotient(i, tiling.pitch_reciprocal), k = i - line * pitch;
        fft_places places = read_pair(axis.places + min(k, n - 1));
        cfloat up = tile[places.up + line], down = tile[places.down + line];

        out[i] = { 0.5f * (up.re + down.re), 0.5f * (up.im - down.im) };
        if (i + bins < rows * pitch)
            out[i + bins] = { 0.5f * (up.im + down.im), 0.5f * (down.re - up.re) };
    }
}

template <bool LargePrimes>
FUSED_KERNEL rows_inverse_kernel(const __grid_constant__ fft_axis axis,
                                 const __grid_constant__ rows_inverse_args args, const row_tiling tiling)
{
    struct two_rows {
        cfloat a, b;
    };
    const int block = blockIdx.x / args.count, output = blockIdx.x % args.count;
    const int n = axis.n, pitch = args.lattice.pitch, rows = tiling.row_count(axis, block);
    const size_t first_row = tiling.first_row(axis, block);
    const cfloat *in = args.spectra[output] + first_row * pitch, zero = { 0, 0 };
    const int bins = axis.width * pitch, present = rows * pitch;
    cfloat *tile = shared_tile();

    in_batches<5>(
        threadIdx.x, blockDim.x, bins,
        [&](int i) {
            return two_rows{ i < present ? read_only(in + i) : zero,
                             i + bins < present ? read_only(in + i + bins) : zero };
        },
        [&](int i, two_rows z) {
            int line = quotient(i, tiling.pitch_reciprocal), k = i - line * pitch;

            if (k > 0 && 2 * k < n) {
                tile[input_place(axis, k) + line] = { z.a.re - z.b.im, -z.a.im - z.b.re };
                tile[input_place(axis, n - k) + line] = { z.a.re + z.b.im, z.a.im - z.b.re };
            } else if (2 * k <= n) { /* DC and Nyquist are real */
                tile[input_place(axis, k) + line] = { z.a.re, -z.b.re };
            }
        });
    transform_tile<LargePrimes>(tile, axis);

    const restoration restoration =
        args.restoration ? *args.restoration : (struct restoration){ { 1, 1 }, 0 };
    const int reals = axis.width * n;
    float *out = args.volumes[output] + first_row * n;
    bool overflowed = false;

#pragma unroll 4
    for (int i = threadIdx.x; i < min(reals, rows * n); i += blockDim.x) {
        int line = quotient(i, tiling.n_reciprocal);
        cfloat z = tile[read_pair(axis.places + (i - line * n)).up + line];
        float a = restored(&restoration, z.re, args.keeps_mean),
              b = restored(&restoration, -z.im, args.keeps_mean);

        out[i] = a;
        overflowed |= !is_finite_f(a);
        if (i + reals < rows * n) {
            out[i + reals] = b;
            overflowed |= !is_finite_f(b);
        }
    }
    add_count(&args.report->overflowed, overflowed);
}

/* A thread's line along y or z. The lines are numbered by x, spare bins included, and then by the third axis.
 */
struct column {
    int32_t x, across;
    bool exists;
    uint32_t start, stride;

    __device__ column(const lattice &lattice, int axis, uint32_t number)
        : x(number % lattice.pitch), across(number / lattice.pitch), exists(across < lattice.n[3 - axis])
    {
        uint32_t slice = lattice.pitch * lattice.n[1];

        start = axis == 1 ? across * slice + x : number;
        stride = axis == 1 ? lattice.pitch : slice;
    }
};

template <typename Change>
static __device__ __forceinline__ void load_column(const fft_axis &axis, const column &column,
                                                   const cfloat *input, Change change)
{
    cfloat *line = shared_tile() + (threadIdx.x & (axis.width - 1));

    in_batches<8>(
        threadIdx.x >> axis.log2_width, blockDim.x >> axis.log2_width, axis.n,
        [&](int j) { return input[column.start + j * column.stride]; },
        [&](int j, cfloat z) { line[j << axis.log2_width] = change(j, z); });
}

/* Returns whether it patched a bin. */
template <int Kind = 0>
static __device__ __forceinline__ bool load_along_z(const fft_axis &axis, const columns_args &args,
                                                    const column &column, const cfloat *input,
                                                    const monomial &monomial)
{
    if constexpr (Kind + 1 < GAIN_KINDS)
        if (args.gain.kind != Kind)
            return load_along_z<Kind + 1>(axis, args, column, input, monomial);

    bool any_patched = false;

    load_column(axis, column, input, [&](int z, cfloat bin) {
        bool patched;
        float factor = factor_along_z(&args.gain, Kind, &monomial,
                                      wavevector_at(&args.lattice, column.x, column.across, z), &patched);

        any_patched |= patched;
        return conjugate(scaled(bin, factor));
    });
    return any_patched && column.x < args.lattice.half;
}

template <bool LargePrimes>
FUSED_KERNEL columns_kernel(const __grid_constant__ fft_axis axis, const __grid_constant__ columns_args args)
{
    const columns_group &group = args.groups[blockIdx.x % args.group_count];
    const int line = threadIdx.x & (axis.width - 1);
    const column column(args.lattice, args.axis, blockIdx.x / args.group_count * axis.width + line);
    const float sign = args.inverse ? -1 : 1;

    for (int output = 0; output < group.count; output++) {
        const monomial &monomial = group.monomials[output];

        if (!column.exists) {
            /* Its line of the tile is transformed with the others, and never read. */
        } else if (!args.inverse) {
            load_column(axis, column, group.input, [](int, cfloat bin) { return bin; });
        } else if (args.axis == 1) {
            load_column(axis, column, group.input, [&](int y, cfloat bin) {
                return conjugate(
                    times(bin, factor_across_z(&monomial, wavevector_at(&args.lattice, column.x, y, 0))));
            });
        } else {
            bool patched = load_along_z(axis, args, column, group.input, monomial);

            add_count(&args.report->patched, patched && args.counts_patches && output == 0);
        }
        transform_tile<LargePrimes>(shared_tile(), axis);

        cfloat *out = group.outputs[output];

#pragma unroll 4
        for (int k = threadIdx.x >> axis.log2_width; column.exists && k < axis.n;
             k += blockDim.x >> axis.log2_width) {
            cfloat z = shared_tile()[read_pair(axis.places + k).up + line];

            out[column.start + k * column.stride] = { z.re, sign * z.im };
        }
        __syncthreads();
    }
}

#define LAUNCH_TILES(kernel, blocks, ...)                                               \
    launch(axis->has_large_prime ? kernel<true> : kernel<false>, blocks, axis->threads, \
           axis->tile_size * sizeof(cfloat), stream, *axis, __VA_ARGS__)

cudaError_t cuda_rows_forward(cudaStream_t stream, const fft_axis *axis, const rows_forward_args *args)
{
    row_tiling tiling(axis, &args->lattice);

    return LAUNCH_TILES(rows_forward_kernel, tiling.tiles, *args, tiling);
}

cudaError_t cuda_rows_inverse(cudaStream_t stream, const fft_axis *axis, const rows_inverse_args *args)
{
    row_tiling tiling(axis, &args->lattice);

    return LAUNCH_TILES(rows_inverse_kernel, (size_t)tiling.tiles * args->count, *args, tiling);
}

cudaError_t cuda_columns(cudaStream_t stream, const fft_axis *axis, const columns_args *args)
{
    size_t lines = (size_t)args->lattice.pitch * args->lattice.n[3 - args->axis];

    return LAUNCH_TILES(columns_kernel, divide_up(lines, axis->width) * args->group_count, *args);
}
