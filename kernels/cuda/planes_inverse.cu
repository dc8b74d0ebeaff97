/* The fused transform's inverse relay: along y into a ring of memory, then along x to volumes or features. */
#include "kernels/cuda/fused.h"
#include "kernels/cuda/planes.cuh"

/* Neighbouring blocks take the same place in different inputs, which may share their input. A tile of
 * features has every input, for each of its pairs of rows. */
struct input_tiling {
    divisor of_sweep[2];
    int32_t log2_inputs; /* in a tile along x */

    explicit input_tiling(const planes_inverse_args &args)
        : of_sweep{ divisor_of(args.inputs.count), divisor_of(args.features.count ? 1 : args.inputs.count) },
          log2_inputs(args.features.count ? fused_log2_inputs(args.inputs.count) : 0)
    {
    }
};

template <int N, bool Cosines> struct inverse_block : planes<N> {
    using planes<N>::x, planes<N>::y, planes<N>::turn, planes<N>::relay;
    using typename planes<N>::x_axis;
    const planes_inverse_args &args;
    const input_tiling &tiling;
    const int32_t tile = quotient(turn.tile, tiling.of_sweep[turn.is_second]);
    const int32_t input = turn.tile - tile * tiling.of_sweep[turn.is_second].value;

    /* In bins. */
    __device__ int32_t ring_input_size() const
    {
        return relay.slices * y.n * this->pitch().value;
    }

    __device__ cfloat *ring_input() const
    {
        const int slot = turn.group - quotient(turn.group, relay.slots) * relay.slots.value;

        return args.ring + (ptrdiff_t)(slot * args.inputs.count + input) * ring_input_size();
    }

    __device__ const monomial &own_monomial() const
    {
        return args.inputs.monomials[input % BAND_COMPONENTS];
    }

    __device__ bool has_sines(int axis) const
    {
        return Cosines && own_monomial().power[axis] % 2;
    }

    __device__ void load_columns() const
    {
        const bool varies = own_monomial().power[1] > 0;
        float *factors = reinterpret_cast<float *>(shared_tile() + y.tile_size);

        if (varies) {
#pragma unroll 1
            for (int j = threadIdx.x; j < y.n; j += THREADS)
                factors[j] = factor_along(args.lattice, own_monomial(), 1, j);
            __syncthreads();
        }

        const column mine = this->column_of(tile);

        if (mine.across < this->slices())
            load_column<reuse::never, false>(
                shared_tile(), y, args.inputs.of[input] + this->start_of(mine), this->pitch().value,
                [&](cfloat bin, int j) { return varies ? scaled(bin, factors[j]) : bin; });
    }

    /* With the rest of the multiplier. Order is the sum of its powers of x and y if that is 0 or 1, else -1.
     */
    template <int Order> __device__ __forceinline__ void load_cosines(const column mine) const
    {
        const monomial &monomial = own_monomial();
        const int order = Order >= 0 ? Order : monomial.power[0] + monomial.power[1];
        const wavevector along_x[2] = { cosine_along(&args.lattice, 0, mine.x),
                                        cosine_along(&args.lattice, 0, x.n - mine.x) };
        const float of_x[2] = { axis_factor(&monomial, &along_x[0], 0),
                                axis_factor(&monomial, &along_x[1], 0) };
        const cfloat *in = args.inputs.of[input] + this->start_of(mine);
        auto multiply = [&](cfloat bin, int m) {
            const wavevector w = cosine_along(&args.lattice, 1, m);
            const float of_y = Order == 1 ? (monomial.power[1] ? w.k[1] : 1) : axis_factor(&monomial, &w, 1);
            auto factor = [&](int i) {
                bool patched;

                return of_x[i] * of_y * per_radius_to(order, along_x[i].radius.r2 + w.radius.r2, &patched);
            };

            return Order == 0 ? bin : each_scaled(bin, factor(0), factor(1));
        };
        constexpr int BATCH = 9; /* one more than a power of 2, as is the number of pairs of such a length */
        const int32_t stride = this->pitch().value, step = THREADS >> y.log2_width;
        cfloat *line = shared_tile() + own_line(y);

        this->template each_cosine_pair<BATCH>([&](int start) {
            opposites pairs[BATCH] = {};

            UNROLL
            for (int b = 0, m = start; b < BATCH; b++, m += step) {
                if (2 * m <= y.n)
                    pairs[b].up = load_bin<reuse::never>(in + m * stride);
                if (2 * m <= y.n && m > 0)
                    pairs[b].down = load_bin<reuse::never>(in + (y.n - m) * stride);
            }
            UNROLL
            for (int b = 0, m = start; b < BATCH; b++, m += step) {
                if (2 * m > y.n)
                    break;

                const places places = y.input(m);
                const opposites bins =
                    conjugate_bins_of_cosines(multiply(pairs[b].up, m), multiply(pairs[b].down, y.n - m),
                                              turn_of(args.lattice, 1, m), has_sines(1));

                line[places.down] = bins.down;
                line[places.up] = bins.up;
            }
        });
    }

    __device__ void load_cosines() const
    {
        const column mine = this->column_of(tile);
        const int order = own_monomial().power[0] + own_monomial().power[1];

        if (mine.across >= this->slices())
            return;
        if (order == 0)
            load_cosines<0>(mine);
        else if (order == 1)
            load_cosines<1>(mine);
        else
            load_cosines<-1>(mine);
    }

    /* The rest of the multiplier, or for cosines the step to the bins of a row. That is linear in the real
     * and the imaginary half, each on its own. */
    __device__ void store_columns() const
    {
        const monomial &monomial = own_monomial();
        const column mine = this->column_of(tile);
        cfloat of_real, of_imaginary = {};

        if constexpr (Cosines) {
            const cfloat turn_x = turn_of(args.lattice, 0, min(mine.x, x.n / 2));

            of_real = bin_of_row_cosines({ monomial.coefficient.re, 0 }, turn_x, has_sines(0));
            of_imaginary =
                bin_of_row_cosines({ 0, mine.x > 0 ? -monomial.coefficient.re : 0 }, turn_x, has_sines(0));
        } else {
            of_real = scaled(monomial.coefficient, factor_along(args.lattice, monomial, 0, mine.x));
        }
        if (mine.across < this->slices())
            store_column<reuse::soon, Cosines>(
                shared_tile(), y, ring_input() + this->start_in_group(mine), this->pitch().value,
                [&](cfloat bin, int place) {
                    if constexpr (Cosines)
                        return scaled(plus_scaled(scaled(of_real, bin.re), of_imaginary, bin.im),
                                      folded_sign(has_sines(1), place, y.n));
                    else
                        return times(conjugate(bin), of_real);
                });
    }

    __device__ uint32_t output_place(int at) const
    {
        return x.output(Cosines ? folded_index(at, x.n) : at).up;
    }

    __device__ row_tile rows() const
    {
        return this->rows_of(tile, x.width >> tiling.log2_inputs);
    }

    /* Where each line's two rows start, from ring_input() on. Past the last row or input, that one again. */
    __device__ int2 *line_starts() const
    {
        return reinterpret_cast<int2 *>(shared_tile() + x.tile_size);
    }

    __device__ void find_lines() const
    {
        const int line = THREADS - 1 - threadIdx.x;

        if (line >= x.width)
            return;

        const row_tile tile = rows();
        const int pair = line >> tiling.log2_inputs;
        const int line_input = min(line - (pair << tiling.log2_inputs), args.inputs.count - 1);
        auto start = [&](int row) {
            return line_input * ring_input_size() +
                   (tile.in_group + min(row, tile.rows_left - 1)) * this->pitch().value;
        };

        line_starts()[line] = { start(2 * pair), start(2 * pair + 1) };
    }

    /* DC and Nyquist are real, and a line's own thread takes them: with Nyquist among them the slots of a
     * length like 256 would be a round more. */
    __device__ void load_rows() const
    {
        const divisor bins = fixed_or<N / 2>(this->plan.paired_bins);
        const int thread = x_axis::thread(), last_line = THREADS - 1 - thread,
                  nyquist = x.n % 2 ? 0 : x.n / 2;
        const cfloat *ring = ring_input();
        auto rows_at = [&](int line, int k) {
            const int2 starts = line_starts()[line];

            return row_bins{ load_bin<reuse::soon>(ring + k + starts.x),
                             load_bin<reuse::soon>(ring + k + starts.y) };
        };
        row_bins ends[2] = {};

        if (last_line < x.width) {
            ends[0] = rows_at(last_line, 0);
            ends[1] = rows_at(last_line, nyquist);
        }
        each_index<x_axis>(thread, bins.value * (x.width / SLOT_LINES), THREADS, [&](int i) {
            const int group = quotient(i, bins), k = i - group * bins.value;
            const places places = x.input(k);
            cfloat *up = shared_tile() + group * SLOT_LINES + places.up,
                   *down = shared_tile() + group * SLOT_LINES + places.down;
            row_bins rows[SLOT_LINES];

            if (k == 0)
                return;
            UNROLL
            for (int line = 0; line < SLOT_LINES; line++)
                rows[line] = rows_at(group * SLOT_LINES + line, k);
            UNROLL
            for (int line = 0; line < SLOT_LINES; line++) {
                up[line] = conjugate(joined_up(rows[line]));
                down[line] = conjugate(joined_down(rows[line]));
            }
        });
        if (last_line < x.width) {
            shared_tile()[x.input(0).up + last_line] = { ends[0].a.re, -ends[0].b.re };
            shared_tile()[x.input(nyquist).up + last_line] = { ends[1].a.re, -ends[1].b.re };
        }
    }

    /* These return whether a value overflowed. */
    __device__ bool store_volume() const
    {
        const row_tile tile = rows();
        const restoration restoration =
            args.restoration ? *args.restoration : (struct restoration){ { 1, 1 }, 0 };
        float *out = args.volumes[input] + (ptrdiff_t)tile.first * x.n;
        bool overflowed = false;

        this->template each_slot<SLOT_LINES>(this->nx(), tile.rows_left, [&](auto slot) {
            const cfloat *lines = shared_tile() + output_place(slot.x) + slot.line;
            const float sign = sine_sign(has_sines(0), slot.x);

            UNROLL
            for (int line = 0; line < SLOT_LINES; line++) {
                const cfloat z = Cosines ? scaled(lines[line], sign) : lines[line];
                const float a = restored(&restoration, z.re, args.keeps_mean),
                            b = restored(&restoration, -z.im, args.keeps_mean);

                overflowed |= !is_finite_f(a) | !is_finite_f(b);
                if (slot.has(2 * line))
                    __stcs(slot.in_row(out, 2 * line), a);
                if (slot.has(2 * line + 1))
                    __stcs(slot.in_row(out, 2 * line + 1), b);
            }
        });
        return overflowed;
    }

    __device__ bool store_features() const
    {
        const row_tile tile = rows();
        const int pairs = min(x.width >> tiling.log2_inputs, (tile.rows_left + 1) / 2);
        bool overflowed = false;

#pragma unroll 1
        for (int i = x_axis::thread(); i < x.n * pairs; i += THREADS) {
            const int pair = quotient(i, this->nx()), at = i - pair * x.n;
            const cfloat *z = shared_tile() + output_place(at) + (pair << tiling.log2_inputs);
            auto real_band = [&] { return band_of(z[0].re, z[1].re, z[2].re, z[3].re); };
            auto imaginary_band = [&] { return band_of(-z[0].im, -z[1].im, -z[2].im, -z[3].im); };
            band_sums sums[2] = { real_band(), imaginary_band() };

#pragma unroll 1
            for (int scale = 1; scale < args.features.context.scales; scale++) {
                z += BAND_COMPONENTS;
                add_band(&sums[0], real_band());
                add_band(&sums[1], imaginary_band());
            }
            if constexpr (Cosines) { /* odd_x is a sum of sines */
                sums[0].of[1] *= sine_sign(true, at);
                sums[1].of[1] *= sine_sign(true, at);
            }
            overflowed |=
                write_pair(sums, (tile.first + 2 * pair) * x.n + at, N > 0 || 2 * pair + 1 < tile.rows_left);
        }
        return overflowed;
    }

    /* write_features() for two rows, with the choice of each feature's formula made once. */
    __device__ bool write_pair(const band_sums (&sums)[2], int32_t first, bool has_second) const
    {
        bool overflowed = false;

#pragma unroll 1
        for (int index = 0; index < args.features.count; index++) {
            const feature feature = args.features.features[index];
            float values[2] = {}, *out = args.features.results[index] + first;
            auto compute = [&](int kind) {
                UNROLL
                for (int row = 0; row < 2; row++)
                    values[row] = feature_of(&args.features.context, &sums[row], kind, feature.component);
            };

            if (feature.kind == FEATURE_CONGRUENCY)
                compute(FEATURE_CONGRUENCY);
            else if (feature.kind == FEATURE_AMPLITUDE)
                compute(FEATURE_AMPLITUDE);
            else if (feature.kind == FEATURE_PHASE)
                compute(FEATURE_PHASE);
            else
                compute(feature.kind);
            __stcs(out, values[0]);
            if (has_second)
                __stcs(out + x.n, values[1]);
            overflowed |= !is_finite_f(values[0]) | !is_finite_f(values[1]);
        }
        return overflowed;
    }
};

template <int N, bool Cosines>
PLANES_KERNEL planes_inverse_kernel(const relay_counts counts, const __grid_constant__ planes_plan plan,
                                    const __grid_constant__ planes_inverse_args args,
                                    const __grid_constant__ input_tiling tiling)
{
    const relay &relay = args.relay;
    const inverse_block<N, Cosines> block = { { plan, relay, args.lattice.n[2], counts.begin() },
                                              args,
                                              tiling };
    const bool along_y = !block.turn.is_second;
    relay_progress &progress = counts.of_group[block.turn.group];

    if (along_y) {
        const int tenant =
            block.turn.group - relay.slots.value; /* the group that had this one's slot before */
        const bool slot_is_free =
            threadIdx.x != 0 || tenant < 0 || has_reached(counts.of_group[tenant].read, relay.second.value);

        if constexpr (Cosines)
            block.load_cosines();
        else
            block.load_columns();
        if (!slot_is_free)
            await_count(counts.of_group[tenant].read, relay.second.value);
    } else {
        if (threadIdx.x == 0)
            await_count(progress.written, relay.first.value);
        block.find_lines();
        __syncthreads();
        block.load_rows();
    }
    block.transform(along_y, !Cosines, true);
    if (along_y) {
        block.store_columns();
        count_as_written(progress);
    } else {
        count_as_read(progress);
        add_count(&args.report->overflowed,
                  tiling.log2_inputs ? block.store_features() : block.store_volume());
    }
}

cudaError_t cuda_planes_inverse(cuda_queue *queue, const fft_axis axes[TILE_KINDS],
                                const planes_inverse_args *args)
{
    const tile_kind rows = args->features.count ? TILE_BANDS : TILE_X;
    const planes_plan plan(axes[rows], axes[TILE_Y]);

    return with_variant(plan.side(), args->lattice.cosines, [&](auto n, auto cosines) {
        return launch_relay(planes_inverse_kernel<n, cosines>, relay_blocks(&args->relay),
                            std::max(shared_bytes_of(axes, TILE_Y), shared_bytes_of(axes, rows)), queue, plan,
                            *args, input_tiling(*args));
    });
}
