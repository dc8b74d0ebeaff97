/* The fused transform's inverse sweep along z. A block keeps a tile of the spectrum, times one band's gain,
 * and makes each output from it in a second tile. */
#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/fused.h"
#include "kernels/cuda/z_tile.cuh"

template <int N, bool Cosines> struct z_block : z_tile<N, Cosines> {
    using z_tile<N, Cosines>::z, z_tile<N, Cosines>::plan, z_tile<N, Cosines>::first_column,
        z_tile<N, Cosines>::own_lines;
    const z_inverse_args &args;
    const int32_t band;
    cfloat *const kept = shared_tile(), *const work = kept + z.tile_size;
    /* What a line adds to the radius, and what a frequency along z does. Cosines have no use for these
     * tables. */
    radius *const across = reinterpret_cast<radius *>(work + z.tile_size), *const along = across + z.width;
    float *const factors = reinterpret_cast<float *>(along + z.n / 2 + 1); /* [frequency][output] */

    __device__ void tabulate() const
    {
        const int line = THREADS - 1 - threadIdx.x;

#pragma unroll 1
        for (int k = threadIdx.x; 2 * k <= z.n; k += THREADS) {
            along[k] = wavevector_along(&args.lattice, 2, k).radius;
#pragma unroll 1
            for (int output = 0; output < args.count; output++)
                factors[k * FUSED_MAX_OUTPUTS + output] =
                    factor_along(args.lattice, args.monomials[output], 2, k);
        }
        if (line < z.width) {
            const column mine(plan.pitch, first_column() + line);

            across[line] = wavevector_at(&args.lattice, mine.x, mine.across, 0).radius;
        }
    }

    /* A whole spectrum goes to where the forward stages would have left it. */
    __device__ void load_spectrum() const
    {
        const line_pair lines = own_lines();
        cfloat *in = args.source.bins + first_column();
        auto copy = [&](int place, int k) {
            __pipeline_memcpy_async(&lines.at(kept, place), &lines.at(in, k * plan.columns),
                                    sizeof(bin_pair));
        };

        this->template each_frequency<false>([&](int k) {
            const places places = z.output(k);

            copy(places.up, k);
            if (places.down != places.up)
                copy(places.down, z.n - k);
        });
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
    }

    /* What x and y add to the radius, for each of the two cosines in the bins of the thread's lines. */
    struct cosine_radii {
        radius of[2][2];
    };

    __device__ cosine_radii radii_across() const
    {
        const column first(plan.pitch, first_column() + own_lines().line); /* the pitch is even */
        cosine_radii radii;

        UNROLL
        for (int i = 0; i < 2; i++) {
            radii.of[i][0] = cosine_at(&args.lattice, first.x + i, first.across, 0).radius;
            radii.of[i][1] =
                cosine_at(&args.lattice, args.lattice.n[0] - first.x - i, first.across, 0).radius;
        }
        return radii;
    }

    /* Multiplies each cosine by factor(its radius). */
    template <typename Factor>
    __device__ __forceinline__ void scale_cosines(bin_pair &bins, const cosine_radii &radii, radius along_z,
                                                  Factor factor) const
    {
        auto of = [&](radius across) {
            return factor(radius{ across.r2 + along_z.r2, across.f2 + along_z.f2 });
        };

        UNROLL
        for (int i = 0; i < 2; i++)
            bins.of[i] = each_scaled(bins.of[i], of(radii.of[i][0]), of(radii.of[i][1]));
    }

    template <int Kind = GAIN_ONE>
    __device__ __forceinline__ void apply_gain_to_cosines(const gain &gain, bool holds_bins) const
    {
        if (gain.kind == Kind) {
            const cosine_radii radii = radii_across();
            auto gain_of = [&](radius w) { return gain_at(&gain, Kind, w); };

            this->template each_frequency<false>([&](int k) {
                opposite_bins cosines = this->read_spectrum(kept, args.lattice, k, holds_bins);

                scale_cosines(cosines.up, radii, cosine_along(&args.lattice, 2, k).radius, gain_of);
                scale_cosines(cosines.down, radii, cosine_along(&args.lattice, 2, z.n - k).radius, gain_of);
                own_lines().write(kept, z.output(k), cosines);
            });
        } else if constexpr (Kind + 1 < GAIN_KINDS) {
            apply_gain_to_cosines<Kind + 1>(gain, holds_bins);
        }
    }

    template <int Order> __device__ __forceinline__ void multiply_cosines(int output) const
    {
        const monomial &monomial = args.monomials[output];
        const int order = Order >= 0 ? Order : monomial.order;
        const line_pair lines = own_lines();
        const cosine_radii radii = radii_across();
        float balances[2][2]; /* see struct z_inverse_args */
        auto multiply_at = [&](bin_pair &bins, int m) {
            const wavevector w = cosine_along(&args.lattice, 2, m);
            const float along_z =
                Order == 1 ? (monomial.power[2] ? w.k[2] : 1) : axis_factor(&monomial, &w, 2);
            bool patched;

            scale_cosines(bins, radii, w.radius,
                          [&](radius all) { return along_z * per_radius_to(order, all.r2, &patched); });
            UNROLL
            for (int i = 0; i < 2; i++)
                bins.of[i] = each_scaled(bins.of[i], balances[i][0], balances[i][1]);
        };

        UNROLL
        for (int i = 0; i < 4; i++) {
            const float r2 = radii.of[i / 2][i % 2].r2;

            balances[i / 2][i % 2] = raised(sqrt_f(r2), r2, order - monomial.power[2]);
        }
        this->template each_frequency<false>([&](int k) {
            auto [up, down] = lines.read(kept, z.output(k));
            const cfloat turn = turn_of(args.lattice, 2, k);

            if constexpr (Order != 0) {
                multiply_at(up, k);
                multiply_at(down, z.n - k);
            }
            UNROLL
            for (int i = 0; i < 2; i++) {
                const opposites bins =
                    bins_of_cosines(up.of[i], either(k > 0, down.of[i], {}), turn, monomial.power[2] % 2);

                up.of[i] = conjugate(bins.up);
                down.of[i] = conjugate(bins.down);
            }
            lines.write(work, z.input(k), { up, down });
        });
        add_count(&args.report->patched,
                  blockIdx.x == 0 && threadIdx.x == 0 && output == args.counts_patches_in);
    }

    template <int Kind = GAIN_ONE + 1> __device__ __forceinline__ void apply_gain(const gain &gain) const
    {
        if (gain.kind == Kind) {
            const line_pair lines = own_lines();
            const radius ours[2] = { across[lines.line], across[lines.line + 1] };

            this->template each_frequency<false>([&](int k) {
                const places places = z.output(k);
                auto [up, down] = lines.read(kept, places);

                UNROLL
                for (int i = 0; i < 2; i++) {
                    float factor =
                        gain_at(&gain, Kind, { ours[i].r2 + along[k].r2, ours[i].f2 + along[k].f2 });

                    up.of[i] = scaled(up.of[i], factor);
                    down.of[i] = scaled(down.of[i], factor);
                }
                lines.write(kept, places, { up, down });
            });
        } else if constexpr (Kind + 1 < GAIN_KINDS) {
            apply_gain<Kind + 1>(gain);
        }
    }

    /* Order is a constant for the common ones, and -1 for any. */
    template <int Order> __device__ __forceinline__ void multiply(int output) const
    {
        const monomial &monomial = args.monomials[output];
        const int order = Order >= 0 ? Order : monomial.order;
        const float opposite = monomial.power[2] % 2 ? -1.0f : 1.0f;
        const line_pair lines = own_lines();
        const float ours[2] = { across[lines.line].r2, across[lines.line + 1].r2 };
        bool patched[2], any_patched = false;

        this->template each_frequency<Order >= 0>([&](int k) {
            auto [up, down] = lines.read(kept, z.output(k));

            UNROLL
            for (int i = 0; i < 2; i++) {
                const float factor = Order == 0
                                         ? 1
                                         : factors[k * FUSED_MAX_OUTPUTS + output] *
                                               per_radius_to(order, ours[i] + along[k].r2, &patched[i]);

                up.of[i] = conjugate(scaled(up.of[i], factor));
                down.of[i] = conjugate(scaled(down.of[i], Order == 0 ? 1 : opposite * factor));
            }
            lines.write(work, z.input(k), { up, down });
            any_patched |= Order != 0 && patched[0];
        });
        /* DC is in the first column. A spare bin may look like it. */
        add_count(&args.report->patched,
                  any_patched && blockIdx.x == 0 && lines.line == 0 && output == args.counts_patches_in);
    }

    /* A loop, so that the kernel holds the gains' code once. */
    __device__ __forceinline__ void apply_gains() const
    {
        const int first = args.earlier_gain.kind == GAIN_ONE;

#pragma unroll 1
        for (int i = first; i < 2; i++) {
            const gain &gain = i == 0 ? args.earlier_gain : args.gains[band];

            if constexpr (Cosines)
                apply_gain_to_cosines(gain, args.source.lacks_z && i == first);
            else
                apply_gain(gain);
        }
    }

    __device__ __forceinline__ void prepare(int output) const
    {
        const int order = args.monomials[output].order;
        auto multiply_by = [&](auto order) {
            if constexpr (Cosines)
                multiply_cosines<order>(output);
            else
                multiply<order>(output);
        };

        if (output == 0)
            apply_gains();
        if (order == 0)
            multiply_by(constant<0>());
        else if (order == 1)
            multiply_by(constant<1>());
        else
            multiply_by(constant<-1>());
    }

    __device__ __forceinline__ void store(int output) const
    {
        const int column = first_column() + own_line(z);
        const bool has_sines = args.monomials[output].power[2] % 2;

        if (column < plan.columns)
            store_column<reuse::soon, Cosines>(
                work, z, args.outputs[band][output] + column, plan.columns, [&](cfloat bin, int place) {
                    return Cosines ? scaled(bin, folded_sign(has_sines, place, z.n)) : bin;
                });
    }
};

/* Neighbouring blocks take the bands of one tile, which then comes from the L2 cache. */
template <int N, bool Cosines>
FUSED_KERNEL(4)
z_inverse_kernel(const __grid_constant__ z_plan plan, const divisor bands,
                 const __grid_constant__ z_inverse_args args)
{
    const int32_t tile = quotient(blockIdx.x, bands);
    const z_block<N, Cosines> block = { { plan, tile }, args, (int32_t)blockIdx.x - tile * bands.value };

    if constexpr (!Cosines)
        block.tabulate();
    await_previous_kernel();
    if (args.source.lacks_z)
        block.load_planes(block.kept, args.lattice, args.source);
    else
        block.load_spectrum();

    /* The forward stages are round -1, so that the kernel holds the stages' code once. */
#pragma unroll 1
    for (int output = args.source.lacks_z ? -1 : 0; output < args.count; output++) {
        const bool inverts = output >= 0;

        if (inverts)
            block.prepare(output);
        do_stages(inverts ? block.work : block.kept, block.z, !inverts, inverts);
        if (inverts) {
            block.store(output);
            __syncthreads();
        }
    }
}

cudaError_t cuda_z_inverse(cuda_queue *queue, const fft_axis axes[TILE_KINDS], const z_inverse_args *args)
{
    const z_plan plan(axes[TILE_Z], args->lattice);

    return with_variant(plan.axis.n, args->lattice.cosines, [&](auto n, auto cosines) {
        return launch(z_inverse_kernel<n, cosines>, plan.tiles() * args->bands, THREADS,
                      shared_bytes_of(axes, TILE_Z), queue, plan, divisor_of(args->bands), *args);
    });
}
