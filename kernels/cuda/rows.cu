/* The fused transform's sweeps along x: how a tile of rows is loaded and stored. */
#include "kernels/cuda/fused.h"
#include "kernels/cuda/tally.cuh"
#include "kernels/cuda/tile_fft.cuh"
#include "kernels/row_pairs.h"

constexpr int REAL_LINES = 8, BIN_LINES = 4; /* that a thread takes at a time: 64 bytes in flight */
constexpr int SECTOR_BYTES = 32;

static_assert(FUSED_MIN_WIDTH % REAL_LINES == 0 && BIN_LINES == BAND_PARTS, "slots fill a tile");

static __device__ __forceinline__ void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
#endif
}

static __device__ __forceinline__ int quotient(int number, uint32_t reciprocal)
{
    return number * reciprocal >> FUSED_RECIPROCAL_BITS;
}

static __device__ __forceinline__ int input_place(const fft_axis &axis, int j)
{
    return j * axis.row_pitch + quotient(j, axis.span_reciprocal) * axis.skew;
}

/* A line of a tile has one row as its real part and the next as its imaginary. Tiles go from the last to the
 * first: the sweeps before and after go upwards, so each starts on what the L2 cache still holds. */
struct row_tiling {
    int32_t rows, tile_rows, tiles, ahead;
    uint32_t n_reciprocal, pitch_reciprocal;

    row_tiling(const lattice *lattice, int pairs, int ahead)
        : rows(lattice->n[1] * lattice->n[2]), tile_rows(2 * pairs), tiles(divide_up(rows, tile_rows)),
          ahead(ahead), n_reciprocal(fused_reciprocal(lattice->n[0])),
          pitch_reciprocal(fused_reciprocal(lattice->pitch))
    {
    }

    __device__ int first_row(int tile) const
    {
        return (tiles - 1 - tile) * tile_rows;
    }

    /* The blocks on a multiprocessor tend to load, transform and store in step, and memory would idle while
     * they transform. So each has the L2 cache fetch the tile of a block that starts a little later (H100,
     * 512^3: from 443 to 382 us a sweep). `thread` of `threads` takes its share. */
    template <typename T>
    __device__ void prefetch_ahead(int tile, const T *volume, int length, int thread = threadIdx.x,
                                   int threads = THREADS) const
    {
        constexpr int STEP = SECTOR_BYTES / sizeof(T);

        if (tile + ahead < tiles)
            for (int i = thread * STEP; i < tile_rows * length; i += threads * STEP)
                prefetch(volume + (size_t)first_row(tile + ahead) * length + i);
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
    for (int i = fresh_thread_index(); i < length * (axis.width / Lines); i += THREADS) {
        int group = quotient(i, reciprocal);

        if (rows_left >= 2 * axis.width)
            visit(row_slot<true>{ i - group * length, length, group * Lines, 0 });
        else
            visit(
                row_slot<false>{ i - group * length, length, group * Lines, rows_left - 2 * Lines * group });
    }
}

template <bool LargePrimes>
FUSED_KERNEL rows_forward_kernel(const __grid_constant__ fft_axis axis,
                                 const __grid_constant__ rows_forward_args args, const row_tiling tiling)
{
    const int first_row = tiling.first_row(blockIdx.x), rows_left = tiling.rows - first_row;
    const float *in = args.volume + (size_t)first_row * axis.n;
    tally total = empty_tally();

    await_previous_kernel();
    for_each_slot<REAL_LINES>(axis, axis.n, tiling.n_reciprocal, rows_left, [&](auto slot) {
        cfloat *lines = shared_tile() + input_place(axis, slot.x) + slot.line;
        float values[2 * REAL_LINES];

        UNROLL
        for (int row = 0; row < 2 * REAL_LINES; row++)
            values[row] = *slot.in_row(in, row);
        if (args.survey.tallies) {
            const double pivot = survey_pivot(&args.survey.args.samples, SAMPLE_F32);
            float low = INFINITY, high = -INFINITY;
            int finite_count = 0;

            /* The tally of survey_at(), in the types that float32 samples allow. */
            UNROLL
            for (int row = 0; row < 2 * REAL_LINES; row++) {
                bool finite = is_finite_f(values[row]);

                if (finite && slot.has(row)) {
                    total.sum[1] += values[row] - pivot;
                    total.sum[2] = fma(values[row] - pivot, values[row] - pivot, total.sum[2]);
                    low = fminf(low, values[row]);
                    high = fmaxf(high, values[row]);
                    finite_count++;
                }
                values[row] = (finite ? values[row] : 0) - (float)pivot;
            }
            total = merge_tallies(total, { { (double)finite_count, 0, 0 }, low, high });
        }
        UNROLL
        for (int line = 0; line < REAL_LINES; line++)
            lines[line] = { values[2 * line], values[2 * line + 1] };
    });
    tiling.prefetch_ahead(blockIdx.x, args.volume, axis.n);
    if (args.survey.tallies) {
        post_tally(total);
        __syncthreads();
        total = posted_tally();
        if (threadIdx.x == 0)
            args.survey.tallies[blockIdx.x] = total;
    }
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

/* Puts bin k of BIN_LINES pairs of rows, and its mirror image, into the tile's lines from `first_line` on. */
template <typename Load>
static __device__ __forceinline__ void load_bins(const fft_axis &axis, int k, int first_line, Load load)
{
    if (2 * k > axis.n)
        return;

    cfloat *up = shared_tile() + input_place(axis, k) + first_line;
    cfloat *down = shared_tile() + input_place(axis, opposite_index(k, axis.n)) + first_line;
    row_bins bins[BIN_LINES];

    UNROLL
    for (int line = 0; line < BIN_LINES; line++)
        bins[line] = load(line);
    UNROLL
    for (int line = 0; line < BIN_LINES; line++) {
        if (up == down) /* DC and Nyquist are real */
            bins[line].a.im = bins[line].b.im = 0;
        up[line] = conjugate(joined_up(bins[line]));
        down[line] = conjugate(joined_down(bins[line]));
    }
}

template <bool LargePrimes>
FUSED_KERNEL rows_inverse_kernel(const __grid_constant__ fft_axis axis,
                                 const __grid_constant__ rows_inverse_args args, const row_tiling tiling)
{
    const int tile = blockIdx.x / args.count, output = blockIdx.x % args.count;
    const int first_row = tiling.first_row(tile), rows_left = tiling.rows - first_row;
    const cfloat *in = args.spectra[output] + (size_t)first_row * args.lattice.pitch;

    await_previous_kernel();
    for_each_slot<BIN_LINES>(axis, args.lattice.pitch, tiling.pitch_reciprocal, rows_left, [&](auto slot) {
        load_bins(axis, slot.x, slot.line, [&](int line) {
            return row_bins{ *slot.in_row(in, 2 * line), *slot.in_row(in, 2 * line + 1) };
        });
    });
    tiling.prefetch_ahead(tile, args.spectra[output], args.lattice.pitch);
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

/* Here a tile's lines are every part of every band, for each of its pairs of rows. */
template <bool LargePrimes>
FUSED_KERNEL rows_features_kernel(const __grid_constant__ fft_axis axis,
                                  const __grid_constant__ rows_features_args args, const row_tiling tiling,
                                  const int log2_bands)
{
    const int first_row = tiling.first_row(blockIdx.x), pitch = args.lattice.pitch,
              scales = args.list.context.scales;

    await_previous_kernel();
#pragma unroll 1
    for (int i = fresh_thread_index(); i < pitch * (axis.width / BAND_PARTS); i += THREADS) {
        const int group = quotient(i, tiling.pitch_reciprocal), k = i - group * pitch;
        const int band = group & ((1 << log2_bands) - 1), row = first_row + 2 * (group >> log2_bands);
        const uint32_t a = row * pitch + k, b = min(row + 1, tiling.rows - 1) * pitch + k;

        if (band < scales && row < tiling.rows)
            load_bins(axis, k, group * BAND_PARTS, [&](int part) {
                return row_bins{ args.bands[band][part][a], args.bands[band][part][b] };
            });
    }

    const int sharers = THREADS / BAND_PARTS >> log2_bands, source = threadIdx.x / sharers;

    if (source / BAND_PARTS < scales)
        tiling.prefetch_ahead(blockIdx.x, args.bands[source / BAND_PARTS][source % BAND_PARTS], pitch,
                              threadIdx.x % sharers, sharers);
    transform_tile<LargePrimes>(shared_tile(), axis);

    bool overflowed = false;

#pragma unroll 1
    for (int i = fresh_thread_index(); i < axis.n * (min(tiling.tile_rows, tiling.rows - first_row + 1) / 2);
         i += THREADS) {
        const int pair = quotient(i, tiling.n_reciprocal), x = i - pair * axis.n, row = first_row + 2 * pair;
        const cfloat *z = shared_tile() + read_pair(axis.places + x).up + (pair * BAND_PARTS << log2_bands);
        auto real_band = [&] { return band_of(z[0].re, z[1].re, z[2].re, z[3].re); };
        auto imaginary_band = [&] { return band_of(-z[0].im, -z[1].im, -z[2].im, -z[3].im); };
        band_sums a = real_band(), b = imaginary_band();

        for (int scale = 1; scale < scales; scale++) {
            z += BAND_PARTS;
            add_band(&a, real_band());
            add_band(&b, imaginary_band());
        }
        overflowed |= write_features(&args.list, &a, row * axis.n + x);
        if (row + 1 < tiling.rows)
            overflowed |= write_features(&args.list, &b, (row + 1) * axis.n + x);
    }
    add_count(&args.report->overflowed, overflowed);
}

cudaError_t cuda_rows_forward(const cuda_queue *queue, const fft_axis *axis, const rows_forward_args *args)
{
    row_tiling tiling(&args->lattice, axis->width, queue->multiprocessors);

    return LAUNCH_TILES(rows_forward_kernel, tiling.tiles, axis->tile_size * sizeof(cfloat), *args, tiling);
}

cudaError_t cuda_rows_inverse(const cuda_queue *queue, const fft_axis *axis, const rows_inverse_args *args)
{
    row_tiling tiling(&args->lattice, axis->width, divide_up(queue->multiprocessors, args->count));

    return LAUNCH_TILES(rows_inverse_kernel, (size_t)tiling.tiles * args->count,
                        axis->tile_size * sizeof(cfloat), *args, tiling);
}

cudaError_t cuda_rows_features(const cuda_queue *queue, const fft_axis *axis, const rows_features_args *args)
{
    int log2_bands = args->list.context.scales > 2 ? 2 : args->list.context.scales - 1;
    row_tiling tiling(&args->lattice, axis->width / BAND_PARTS >> log2_bands, queue->multiprocessors);

    return LAUNCH_TILES(rows_features_kernel, tiling.tiles, axis->tile_size * sizeof(cfloat), *args, tiling,
                        log2_bands);
}
