/* The fused transform's forward sweep along z, for whatever does not go straight back to space. */
#include "kernels/cuda/fused.h"
#include "kernels/cuda/warp_shells.cuh"
#include "kernels/cuda/z_tile.cuh"

static_assert(SECTOR_BINS % SPAN == 0, "a span stays in its row, and is aligned");

template <int N, bool Cosines> struct z_forward_block : z_tile<N, Cosines> {
    using z_tile<N, Cosines>::z, z_tile<N, Cosines>::plan, z_tile<N, Cosines>::first_column,
        z_tile<N, Cosines>::own_lines;
    const z_forward_args &args;

    __device__ cfloat *tile_of(int source) const
    {
        return shared_tile() + source * z.tile_size;
    }

    __device__ void store_bins() const
    {
        const line_pair lines = own_lines();
        const uint32_t stride = plan.columns;

        this->each_frequency([&](int k) {
            lines.write(args.sources[0].bins + first_column(),
                        { k * stride, opposite_index(k, z.n) * stride },
                        this->read_spectrum(tile_of(0), args.shells.lattice, k, true));
        });
    }

    /* Calls use(product, its two sums) for each product of the bins at k and -k of two lines. */
    template <typename Use>
    __device__ __forceinline__ void each_product(line_pair lines, int k, bool pair, Use use) const
    {
        const places places = z.output(k);
        auto sums = [&](const opposite_bins &a, const opposite_bins &b) {
            auto sum = [&](int i) {
                return dot(a.up.of[i], b.up.of[i]) +
                       (places.up != places.down ? dot(a.down.of[i], b.down.of[i]) : 0);
            };

            return float2{ sum(0), sum(1) };
        };
        const opposite_bins ours = lines.read(tile_of(0), places);

        use(0, sums(ours, ours));
        if (pair) {
            const opposite_bins others = lines.read(tile_of(1), places);

            use(1, sums(others, others));
            use(2, sums(ours, others));
        }
    }

    __device__ void store_folded() const
    {
        const line_pair lines = own_lines();
        const size_t product_size = folded_product_size(&args.shells.lattice);
        float *folded = args.shells.folded + first_column() + lines.line;

        this->each_frequency([&](int k) {
            each_product(lines, k, args.count == 2, [&](int product, float2 sums) {
                *reinterpret_cast<float2 *>(folded + product * product_size + k * plan.columns) = sums;
            });
        });
    }

    /* Of a single spectrum. */
    __device__ void store_partial() const
    {
        const shells_args &shells = args.shells;
        double *of_block = reinterpret_cast<double *>(tile_of(1));
        const warp_shells<SHELL_FIELDS_SINGLE> sums(shells, of_block);
        const int line = SPAN * threadIdx.x & (z.width - 1), step = SPAN * THREADS >> z.log2_width;
        const column first(plan.pitch, first_column() + line);

        sums.clear();
#pragma unroll 1
        for (int k = SPAN * threadIdx.x >> z.log2_width; __any_sync(WHOLE_WARP, 2 * k <= z.n); k += step) {
            const bool counts = 2 * k <= z.n && first_column() + line < plan.columns;
            shell_row row = shell_row_at(&shells, first.across, k);
            shell_products products[SPAN] = {};

            row.weight = multiplicity(k, z.n); /* the row of -y is in another tile */
            UNROLL
            for (int i = 0; i < SPAN; i += 2)
                each_product({ line + i }, counts ? k : 0, false, [&](int product, float2 sums) {
                    products[i].of[product] = sums.x;
                    products[i + 1].of[product] = sums.y;
                });
            sums.add_span(row, counts ? first.x : shells.lattice.half, products);
        }
        sums.write_partial<FUSED_WARPS>(of_block);
    }
};

template <int N, bool Cosines>
FUSED_KERNEL(4)
z_forward_kernel(const __grid_constant__ z_plan plan, const __grid_constant__ z_forward_args args)
{
    const z_forward_block<N, Cosines> block = { { plan, (int32_t)blockIdx.x }, args };

    await_previous_kernel();
#pragma unroll 1
    for (int source = 0; source < args.count; source++) {
        block.load_planes(block.tile_of(source), args.shells.lattice, args.sources[source]);
        do_stages(block.tile_of(source), block.z, true, false);
    }
    if (Cosines || args.shells.source == SHELLS_OF_BINS)
        block.store_bins();
    else if (args.shells.source == SHELLS_OF_FOLDED)
        block.store_folded();
    else
        block.store_partial();
}

cudaError_t cuda_z_forward(cuda_queue *queue, const fft_axis axes[TILE_KINDS], const z_forward_args *args)
{
    const shells_args &shells = args->shells;
    const z_plan plan(axes[TILE_Z], shells.lattice);
    const bool makes_partials = shells.source == SHELLS_OF_PARTIALS;

    return with_variant(plan.axis.n, shells.lattice.cosines, [&](auto n, auto cosines) {
        return launch(
            z_forward_kernel<n, cosines>, makes_partials ? shells.groups : plan.tiles(), THREADS,
            z_forward_shared_bytes(&plan.axis, args->count, makes_partials ? shell_sum_bytes(&shells) : 0),
            queue, plan, *args);
    });
}
