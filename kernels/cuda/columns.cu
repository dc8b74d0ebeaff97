/* The fused transform's sweeps along y and z: how a tile of columns is loaded, multiplied and stored. */
#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/fused.h"
#include "kernels/cuda/tally.cuh"
#include "kernels/cuda/tile_fft.cuh"

/* A thread moves two neighbouring bins at a time. */
struct __align__(16) bin_pair
{
    cfloat of[2];
};

/* The L2 cache is told to fetch the neighbouring tiles' bins too (H100, 512^3, along z: from 468 to 442 us).
 */
static __device__ __forceinline__ void start_copy(bin_pair *to, const cfloat *from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;"
                 :
                 : "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from)
                 : "memory");
#else
    __pipeline_memcpy_async(to, from, sizeof *to);
#endif
}

/* A thread's two lines, and its places along them. Lines are numbered by x, spare bins included, and then by
 * the third axis. It is made anew after a transform, so that it holds no register during one. */
struct column_pair {
    const fft_axis &axis;
    int32_t line, x, across, first, step;
    uint32_t start, stride;

    __device__ column_pair(const fft_axis &axis, const lattice &lattice, int along, uint32_t tile)
        : axis(axis)
    {
        const int thread = fresh_thread_index();

        line = 2 * thread & (axis.width - 1);

        uint32_t number = tile * axis.width + line, slice = lattice.pitch * lattice.n[1];

        x = number % lattice.pitch;
        across = number / lattice.pitch;
        /* Past the last line a thread moves nothing. Its part of the tile is transformed, and never read. */
        first = across < lattice.n[3 - along] ? 2 * thread >> axis.log2_width : axis.n;
        step = 2 * THREADS >> axis.log2_width;
        start = along == 1 ? across * slice + x : number;
        stride = along == 1 ? lattice.pitch : slice;
    }

    template <int Unroll, typename Visit> __device__ __forceinline__ void each(Visit visit) const
    {
#pragma unroll Unroll
        for (int j = first; j < axis.n; j += step)
            visit(j);
    }

    /* Place j of a tile, before or after a transform. */
    __device__ bin_pair &at(cfloat *tile, int j, bool transformed = false) const
    {
        return *reinterpret_cast<bin_pair *>(
            tile + line + (transformed ? read_pair(axis.places + j).up : j << axis.log2_width));
    }

    /* After __pipeline_wait_prior(0) a thread sees its own part. */
    __device__ void start_loading(cfloat *tile, const cfloat *input) const
    {
        each<4>([&](int j) { start_copy(&at(tile, j), input + (start + j * stride)); });
        __pipeline_commit();
    }

    /* Stores change(which of the two, bin). */
    template <typename Change> __device__ void store(cfloat *tile, cfloat *output, Change change) const
    {
        each<4>([&](int k) {
            bin_pair pair = at(tile, k, true);

            *reinterpret_cast<bin_pair *>(
                output + (start + k * stride)) = { { change(0, pair.of[0]), change(1, pair.of[1]) } };
        });
    }

    __device__ void store(cfloat *tile, cfloat *output) const
    {
        store(tile, output, [](int, cfloat bin) { return bin; });
    }
};

/* The y sweep's part of a riding survey. */
static __device__ __forceinline__ void finish_survey(const columns_forward_args &args)
{
    const survey_args &survey = args.survey.args;
    tally total = tally_of_blocks(args.survey.tallies, args.survey_tiles);

    if (threadIdx.x == 0) {
        survey_finish(&survey, total);
        survey.report->needs_survey_first |= abs(survey.samples.level->exponent) > 100;
    }
}

/* The z sweep's: from samples less the pivot to working values. The difference is a constant, so far all in
 * the line of x = y = 0. */
static __device__ __forceinline__ void apply_level(const column_pair &columns, cfloat *tile,
                                                   const lattice &lattice, const level *level)
{
    const float scale = (float)level->to_working;
    float excess = 0;

    if (columns.start == 0)
        excess = (float)((level->stored_mean - level->pivot) * lattice.n[0] * lattice.n[1]);
    columns.each<2>([&](int z) {
        bin_pair &place = columns.at(tile, z), pair = place;

        place = { { scaled(minus(pair.of[0], { excess, 0 }), scale), scaled(pair.of[1], scale) } };
    });
}

template <bool LargePrimes>
FUSED_KERNEL columns_forward_kernel(const __grid_constant__ fft_axis axis,
                                    const __grid_constant__ columns_forward_args args)
{
    const bool surveys = args.survey.tallies;
    const int tile = blockIdx.x - (surveys && args.axis == 1);
    const column_pair columns(axis, args.lattice, args.axis, tile);

    await_previous_kernel();
    if (tile < 0)
        return finish_survey(args);
    columns.start_loading(shared_tile(), args.spectrum);
    __pipeline_wait_prior(0);
    if (surveys && args.axis == 2)
        apply_level(columns, shared_tile(), args.lattice, args.survey.args.samples.level);
    transform_tile<LargePrimes>(shared_tile(), axis);
    column_pair(axis, args.lattice, args.axis, tile).store(shared_tile(), args.spectrum);
}

/* At right angles a place along the line adds its own part to the radius, and has its own axis_factor(). */
static __device__ __forceinline__ wavevector along_axis(const lattice &lattice, int axis, int j)
{
    return wavevector_at(&lattice, axis == 0 ? j : 0, axis == 1 ? j : 0, axis == 2 ? j : 0);
}

static __device__ __forceinline__ float factor_along(const lattice &lattice, const monomial &monomial,
                                                     int axis, int j)
{
    wavevector w = along_axis(lattice, axis, j);

    return axis_factor(&monomial, &w, axis);
}

template <bool LargePrimes>
FUSED_KERNEL y_inverse_kernel(const __grid_constant__ fft_axis axis,
                              const __grid_constant__ y_inverse_args args)
{
    const int tile = blockIdx.x / args.count, output = blockIdx.x % args.count;
    const monomial &monomial = args.monomials[output];
    const column_pair columns(axis, args.lattice, 1, tile);
    float *factors = reinterpret_cast<float *>(shared_tile() + axis.tile_size);

    await_previous_kernel();
    columns.start_loading(shared_tile(), args.inputs[output]);
    if (monomial.power[1] > 0) {
        for (int y = threadIdx.x; y < axis.n; y += THREADS)
            factors[y] = factor_along(args.lattice, monomial, 1, y);
        __syncthreads();
        __pipeline_wait_prior(0);
        columns.each<4>([&](int y) {
            bin_pair &place = columns.at(shared_tile(), y), pair = place;

            place = { { scaled(pair.of[0], factors[y]), scaled(pair.of[1], factors[y]) } };
        });
    }
    __pipeline_wait_prior(0);
    transform_tile<LargePrimes>(shared_tile(), axis);

    const column_pair done(axis, args.lattice, 1, tile);
    const cfloat along_x[2] = { scaled(monomial.coefficient, factor_along(args.lattice, monomial, 0, done.x)),
                                scaled(monomial.coefficient,
                                       factor_along(args.lattice, monomial, 0, done.x + 1)) };

    done.store(shared_tile(), args.outputs[output],
               [&](int which, cfloat bin) { return times(conjugate(bin), along_x[which]); });
}

/* The z sweep keeps its input in one tile, times the gain, and makes each output from it in a second. */
struct z_tiles {
    cfloat *kept, *work;
    radius *radii, *across; /* what a place along z adds to the radius, and what a line does */
    float *factors;         /* [output][z] */

    __device__ z_tiles(const fft_axis &axis, bool two)
        : kept(shared_tile()), work(kept + (two ? axis.tile_size : 0)),
          radii(reinterpret_cast<radius *>(work + axis.tile_size)), across(radii + axis.n),
          factors(reinterpret_cast<float *>(across + axis.width))
    {
    }

    static __host__ __device__ bool needs_two(const z_inverse_args &args)
    {
        return args.forward_first || args.count > 1;
    }
};

template <int Kind = GAIN_ONE + 1>
static __device__ __forceinline__ void apply_gain(const z_inverse_args &args, const column_pair &columns,
                                                  const z_tiles &tiles, const radius (&across)[2])
{
    if (args.gain.kind == Kind) {
        columns.each<1>([&](int z) {
            bin_pair &place = columns.at(tiles.kept, z, args.forward_first), pair = place;
            radius along = tiles.radii[z];

            UNROLL
            for (int which = 0; which < 2; which++)
                pair.of[which] = scaled(
                    pair.of[which],
                    gain_at(&args.gain, Kind, { across[which].r2 + along.r2, across[which].f2 + along.f2 }));
            place = pair;
        });
    } else if constexpr (Kind + 1 < GAIN_KINDS) {
        apply_gain<Kind + 1>(args, columns, tiles, across);
    }
}

/* Order is a constant for the common ones, and -1 for any. */
template <int Order>
static __device__ __forceinline__ void multiply_along_z(const z_inverse_args &args,
                                                        const column_pair &columns, const z_tiles &tiles,
                                                        const radius (&across)[2], int output)
{
    const int order = Order >= 0 ? Order : args.monomials[output].order;
    const float *factors = tiles.factors + output * columns.axis.n;
    bool patched[2], any_patched = false;

    columns.each<2>([&](int z) {
        bin_pair pair = columns.at(tiles.kept, z, args.forward_first);

        UNROLL
        for (int which = 0; which < 2; which++)
            pair.of[which] = conjugate(
                scaled(pair.of[which], factors[z] * per_radius_to(order, across[which].r2 + tiles.radii[z].r2,
                                                                  &patched[which])));
        columns.at(tiles.work, z) = pair;
        any_patched |= Order != 0 && patched[0];
    });
    /* DC has an even x. A spare bin may look like it. */
    add_count(&args.report->patched,
              any_patched && output == args.counts_patches_in && columns.x < args.lattice.half);
}

static __device__ __forceinline__ void prepare_output(const fft_axis &axis, const z_inverse_args &args,
                                                      const z_tiles &tiles, int output)
{
    const column_pair columns(axis, args.lattice, 2, blockIdx.x);
    const radius across[2] = { tiles.across[columns.line], tiles.across[columns.line + 1] };
    const int order = args.monomials[output].order;

    if (output == 0)
        apply_gain(args, columns, tiles, across);
    if (order == 0)
        multiply_along_z<0>(args, columns, tiles, across, output);
    else if (order == 1)
        multiply_along_z<1>(args, columns, tiles, across, output);
    else
        multiply_along_z<-1>(args, columns, tiles, across, output);
}

template <bool LargePrimes>
FUSED_KERNEL z_inverse_kernel(const __grid_constant__ fft_axis axis,
                              const __grid_constant__ z_inverse_args args)
{
    const column_pair columns(axis, args.lattice, 2, blockIdx.x);
    const z_tiles tiles(axis, z_tiles::needs_two(args));

    await_previous_kernel();
    columns.start_loading(tiles.kept, args.input);
    for (int z = threadIdx.x; z < axis.n; z += THREADS) {
        tiles.radii[z] = along_axis(args.lattice, 2, z).radius;
        for (int output = 0; output < args.count; output++)
            tiles.factors[output * axis.n + z] = factor_along(args.lattice, args.monomials[output], 2, z);
    }
    for (int which = 0; 2 * (THREADS - 1 - threadIdx.x) < axis.width && which < 2;
         which++) /* the last threads */
        tiles.across[columns.line + which] =
            wavevector_at(&args.lattice, columns.x + which, columns.across, 0).radius;
    __syncthreads();
    __pipeline_wait_prior(0);
    if (args.level)
        apply_level(columns, tiles.kept, args.lattice, args.level);

    /* The forward sweep is round -1, so that the kernel holds the transform's code once. */
    for (int output = args.forward_first ? -1 : 0; output < args.count; output++) {
        if (output >= 0)
            prepare_output(axis, args, tiles, output);
        transform_tile<LargePrimes>(output < 0 ? tiles.kept : tiles.work, axis);
        if (output >= 0) {
            column_pair(axis, args.lattice, 2, blockIdx.x).store(tiles.work, args.outputs[output]);
            __syncthreads();
        }
    }
}

static size_t tile_count(const fft_axis *axis, const lattice *lattice, int along)
{
    return divide_up((size_t)lattice->pitch * lattice->n[3 - along], axis->width);
}

cudaError_t cuda_columns_forward(const cuda_queue *queue, const fft_axis *axis,
                                 const columns_forward_args *args)
{
    size_t blocks = tile_count(axis, &args->lattice, args->axis) + (args->survey.tallies && args->axis == 1);

    return LAUNCH_TILES(columns_forward_kernel, blocks, axis->tile_size * sizeof(cfloat), *args);
}

cudaError_t cuda_y_inverse(const cuda_queue *queue, const fft_axis *axis, const y_inverse_args *args)
{
    return LAUNCH_TILES(y_inverse_kernel, tile_count(axis, &args->lattice, 1) * args->count,
                        axis->tile_size * sizeof(cfloat) + axis->n * sizeof(float), *args);
}

cudaError_t cuda_z_inverse(const cuda_queue *queue, const fft_axis *axis, const z_inverse_args *args)
{
    return LAUNCH_TILES(
        z_inverse_kernel, tile_count(axis, &args->lattice, 2),
        fused_z_shared_bytes(axis->n, axis->width, z_tiles::needs_two(*args) ? 2 : 1, args->count), *args);
}
