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

/* A thread's two lines, and its places along them. Lines are numbered by x, spare bins included, and then by
 * the third axis. */
struct column_pair {
    const fft_axis &axis;
    int32_t line, x, across, first, step;
    uint32_t start, stride;

    __device__ column_pair(const fft_axis &axis, const lattice &lattice, int along, uint32_t tile)
        : axis(axis)
    {
        line = 2 * threadIdx.x & (axis.width - 1);

        uint32_t number = tile * axis.width + line, slice = lattice.pitch * lattice.n[1];

        x = number % lattice.pitch;
        across = number / lattice.pitch;
        /* Past the last line a thread moves nothing. Its part of the tile is transformed, and never read. */
        first = across < lattice.n[3 - along] ? 2 * threadIdx.x >> axis.log2_width : axis.n;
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
        each<4>([&](int j) {
            __pipeline_memcpy_async(&at(tile, j), input + (start + j * stride), sizeof(bin_pair));
        });
        __pipeline_commit();
    }

    __device__ void fetch_to_cache(const cfloat *input) const
    {
        each<4>([&](int j) { prefetch(input + (start + j * stride)); });
    }

    template <bool Inverse> __device__ void store(cfloat *tile, cfloat *output) const
    {
        each<4>([&](int k) {
            bin_pair pair = at(tile, k, true);

            if (Inverse)
                pair = { { conjugate(pair.of[0]), conjugate(pair.of[1]) } };
            *reinterpret_cast<bin_pair *>(output + (start + k * stride)) = pair;
        });
    }
};

/* The y sweep's part of a riding survey. */
static __device__ __noinline__ void finish_survey(const columns_forward_args &args)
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
        excess = (float)((level->stored_mean - level->pivot) * lattice.n[0] *
                         lattice.n[1]);
    columns.each<2>([&](int z) {
        bin_pair &place = columns.at(tile, z), pair = place;

        place = { { scaled(minus(pair.of[0], { excess, 0 }), scale), scaled(pair.of[1], scale) } };
    });
}

template <bool LargePrimes>
FUSED_KERNEL columns_forward_kernel(const __grid_constant__ fft_axis axis,
                                    const __grid_constant__ columns_forward_args args, const int ahead)
{
    const bool surveys = args.survey.tallies;
    const int tile = blockIdx.x - (surveys && args.axis == 1);
    const column_pair columns(axis, args.lattice, args.axis, tile);

    await_previous_kernel();
    if (tile < 0)
        return finish_survey(args);
    columns.start_loading(shared_tile(), args.spectrum);
    __pipeline_wait_prior(0);
    if (ahead)
        column_pair(axis, args.lattice, args.axis, tile + ahead).fetch_to_cache(args.spectrum);
    if (surveys && args.axis == 2)
        apply_level(columns, shared_tile(), args.lattice, args.survey.args.samples.level);
    transform_tile<LargePrimes>(shared_tile(), axis);
    columns.store<false>(shared_tile(), args.spectrum);
}

/* At right angles a place along the line adds its own part to the radius, and has its own axis_factor(). */
static __device__ __forceinline__ wavevector along_axis(const lattice &lattice, int axis, int j)
{
    return wavevector_at(&lattice, axis == 0 ? j : 0, axis == 1 ? j : 0, axis == 2 ? j : 0);
}

template <bool LargePrimes>
FUSED_KERNEL y_inverse_kernel(const __grid_constant__ fft_axis axis,
                              const __grid_constant__ y_inverse_args args, const int ahead)
{
    const columns_group &group = args.groups[blockIdx.x % args.group_count];
    const int tile = blockIdx.x / args.group_count;
    const column_pair columns(axis, args.lattice, 1, tile);
    float *factors = reinterpret_cast<float *>(shared_tile() + axis.tile_size);

    await_previous_kernel();
    for (int output = 0; output < group.count; output++) {
        const monomial &monomial = group.monomials[output];
        cfloat along_x[2];

        columns.start_loading(shared_tile(), group.input);
        for (int y = threadIdx.x; y < axis.n; y += THREADS) {
            wavevector w = along_axis(args.lattice, 1, y);

            factors[y] = axis_factor(&monomial, &w, 1);
        }
        UNROLL
        for (int which = 0; which < 2; which++) {
            wavevector w = along_axis(args.lattice, 0, columns.x + which);

            along_x[which] = scaled(monomial.coefficient, axis_factor(&monomial, &w, 0));
        }
        __syncthreads();
        __pipeline_wait_prior(0);
        if (ahead && output == 0)
            column_pair(axis, args.lattice, 1, tile + ahead).fetch_to_cache(group.input);
        columns.each<2>([&](int y) {
            bin_pair &place = columns.at(shared_tile(), y), pair = place;

            place = { { conjugate(times(scaled(pair.of[0], factors[y]), along_x[0])),
                        conjugate(times(scaled(pair.of[1], factors[y]), along_x[1])) } };
        });
        transform_tile<LargePrimes>(shared_tile(), axis);
        columns.store<true>(shared_tile(), group.outputs[output]);
        __syncthreads();
    }
}

/* The z sweep keeps its input in one tile, times the gain, and makes each output from it in a second. */
struct z_tiles {
    cfloat *kept, *work;
    radius *radii;
    float *factors; /* [output][z] */

    __device__ z_tiles(const fft_axis &axis, bool two)
        : kept(shared_tile()), work(kept + (two ? axis.tile_size : 0)),
          radii(reinterpret_cast<radius *>(work + axis.tile_size)),
          factors(reinterpret_cast<float *>(radii + axis.n))
    {
    }

    static __host__ __device__ bool needs_two(const z_inverse_args &args)
    {
        return args.forward_first || args.group.count > 1;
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
                                                        const float (&across)[2], int output)
{
    const int order = Order >= 0 ? Order : args.group.monomials[output].order;
    const float *factors = tiles.factors + output * columns.axis.n;
    bool patched[2], any_patched = false;

    columns.each<2>([&](int z) {
        bin_pair pair = columns.at(tiles.kept, z, args.forward_first);

        UNROLL
        for (int which = 0; which < 2; which++)
            pair.of[which] = conjugate(
                scaled(pair.of[which], factors[z] * per_radius_to(order, across[which] + tiles.radii[z].r2,
                                                                  &patched[which])));
        columns.at(tiles.work, z) = pair;
        any_patched |= Order != 0 && patched[0];
    });
    /* DC has an even x. A spare bin may look like it. */
    add_count(&args.report->patched,
              any_patched && args.counts_patches && output == 0 && columns.x < args.lattice.half);
}

template <bool LargePrimes>
FUSED_KERNEL z_inverse_kernel(const __grid_constant__ fft_axis axis,
                              const __grid_constant__ z_inverse_args args, const int ahead)
{
    const column_pair columns(axis, args.lattice, 2, blockIdx.x);
    const z_tiles tiles(axis, z_tiles::needs_two(args));
    auto across = [&](int which) {
        return wavevector_at(&args.lattice, columns.x + which, columns.across, 0).radius;
    };

    await_previous_kernel();
    columns.start_loading(tiles.kept, args.group.input);
    for (int z = threadIdx.x; z < axis.n; z += THREADS) {
        wavevector w = along_axis(args.lattice, 2, z);

        tiles.radii[z] = w.radius;
        for (int output = 0; output < args.group.count; output++)
            tiles.factors[output * axis.n + z] = axis_factor(&args.group.monomials[output], &w, 2);
    }

    const float across_r2[2] = { across(0).r2, across(1).r2 };

    __syncthreads();
    __pipeline_wait_prior(0);
    if (ahead)
        column_pair(axis, args.lattice, 2, blockIdx.x + ahead).fetch_to_cache(args.group.input);
    if (args.survey.tallies)
        apply_level(columns, tiles.kept, args.lattice, args.survey.args.samples.level);

    /* The forward sweep is round -1, so that the kernel holds the transform's code once. */
    for (int output = args.forward_first ? -1 : 0; output < args.group.count; output++) {
        if (output == 0 && args.gain.kind != GAIN_ONE)
            apply_gain(args, columns, tiles, { across(0), across(1) });
        if (output >= 0) {
            int order = args.group.monomials[output].order;

            if (order == 0)
                multiply_along_z<0>(args, columns, tiles, across_r2, output);
            else if (order == 1)
                multiply_along_z<1>(args, columns, tiles, across_r2, output);
            else
                multiply_along_z<-1>(args, columns, tiles, across_r2, output);
        }
        transform_tile<LargePrimes>(output < 0 ? tiles.kept : tiles.work, axis);
        if (output >= 0) {
            columns.store<true>(tiles.work, args.group.outputs[output]);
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

    return LAUNCH_TILES(columns_forward_kernel, blocks, axis->tile_size * sizeof(cfloat), *args,
                        blocks_ahead(queue, "AHEAD_F"));
}

cudaError_t cuda_y_inverse(const cuda_queue *queue, const fft_axis *axis, const y_inverse_args *args)
{
    return LAUNCH_TILES(y_inverse_kernel, tile_count(axis, &args->lattice, 1) * args->group_count,
                        axis->tile_size * sizeof(cfloat) + axis->n * sizeof(float), *args,
                        blocks_ahead(queue, "AHEAD_Y") / args->group_count);
}

cudaError_t cuda_z_inverse(const cuda_queue *queue, const fft_axis *axis, const z_inverse_args *args)
{
    return LAUNCH_TILES(
        z_inverse_kernel, tile_count(axis, &args->lattice, 2),
        fused_z_shared_bytes(axis->n, axis->width, z_tiles::needs_two(*args) ? 2 : 1, args->group.count),
        *args, blocks_ahead(queue, "AHEAD_Z"));
}
