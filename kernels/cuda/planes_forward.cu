/* The fused transform's forward relay: along x from real rows, then along y in place. */
#include "kernels/cuda/fused.h"
#include "kernels/cuda/planes.cuh"
#include "kernels/cuda/tally.cuh"

/* The samples that survey_pivot() chooses from. */
struct pivot_samples {
    const float *of[3];

    explicit pivot_samples(const planes_forward_args &args)
    {
        for (int i = 0; i < 3; i++)
            of[i] = args.volume + pivot_site(&args.survey.args.samples, i);
    }
};

/* The tally of survey_at() for samples that are finite, and whose squares float32 holds. */
struct plain_tally {
    double sum = 0;
    float squares = 0, low = INFINITY, high = -INFINITY;
    int count = 0;

    __device__ void add(float value, float pivot)
    {
        sum += value;
        squares = fmaf(value - pivot, value - pivot, squares);
        low = fminf(low, value);
        high = fmaxf(high, value);
        count++;
    }

    /* Valid in the first thread. */
    __device__ tally of_warp(float pivot)
    {
        sum -= (double)count * pivot;
        UNROLL
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            sum += __shfl_down_sync(WHOLE_WARP, sum, distance);
            squares += __shfl_down_sync(WHOLE_WARP, squares, distance);
            low = fminf(low, __shfl_down_sync(WHOLE_WARP, low, distance));
            high = fmaxf(high, __shfl_down_sync(WHOLE_WARP, high, distance));
            count += __shfl_down_sync(WHOLE_WARP, count, distance);
        }
        return { { (double)count, sum, squares }, low, high };
    }

    __device__ bool holds(float pivot) const
    {
        return squares < 0x1p120f && (squares > 0x1p-80f || (low >= pivot && high <= pivot));
    }
};

template <int N, bool Cosines> struct forward_block : planes<N> {
    using planes<N>::x, planes<N>::y, planes<N>::turn;
    const planes_forward_args &args;

    __device__ uint32_t input_place(int at) const
    {
        return x.input(Cosines ? folded_index(at, x.n) : at).up;
    }

    __device__ void load_rows(const pivot_samples &candidates) const
    {
        const row_tile tile = this->rows_of(turn.tile, x.width);
        const float *in = args.volume + (ptrdiff_t)tile.first * x.n;
        const bool surveys = args.survey.tallies;
        const float a = *candidates.of[0], b = *candidates.of[1], c = *candidates.of[2];
        plain_tally plain;
        float pivot = 0;

        this->template each_slot<SLOT_LINES>(this->nx(), tile.rows_left, [&](auto slot) {
            cfloat *lines = shared_tile() + input_place(slot.x) + slot.line;
            float values[2 * SLOT_LINES];

            UNROLL
            for (int row = 0; row < 2 * SLOT_LINES; row++)
                values[row] = __ldcs(slot.in_row(in, row));
            pivot = surveys ? fmaxf(fminf(a, b), fminf(fmaxf(a, b), c)) : 0;
            UNROLL
            for (int row = 0; row < 2 * SLOT_LINES; row++)
                if (slot.has(row))
                    plain.add(values[row], pivot);
            UNROLL
            for (int line = 0; line < SLOT_LINES; line++)
                lines[line] = { values[2 * line] - pivot, values[2 * line + 1] - pivot };
        });
        if (!surveys)
            return;
        if (__any_sync(WHOLE_WARP, !plain.holds(pivot) || !is_finite_f(a + b + c)))
            reload_rows(tile);
        else
            post_warp_tally(plain.of_warp(pivot));
    }

    /* For a warp that has met NaN, Inf or a value near an end of the range. */
    __device__ void reload_rows(row_tile tile) const
    {
        const survey_args &survey = args.survey.args;
        const float *in = args.volume + (ptrdiff_t)tile.first * x.n;
        const float pivot = (float)survey_pivot(&survey.samples, SAMPLE_F32);
        tally total = empty_tally();

        this->template each_slot<SLOT_LINES, tile_axis<0, TILE_X>>(
            this->nx(), tile.rows_left, [&](auto slot) {
                float *lines = &shared_tile()[input_place(slot.x) + slot.line].re;

#pragma unroll 1
                for (int row = 0; row < 2 * SLOT_LINES; row++) {
                    const float *sample = slot.in_row(in, row);

                    if (slot.has(row))
                        total = merge_tallies(
                            total, survey_at(&survey, SAMPLE_F32, { 0, 0, 0, size_t(sample - args.volume) }));
                    lines[row] = (is_finite_f(*sample) ? *sample : 0) - pivot;
                }
            });
        post_tally(total);
    }

    /* The spare bins at a row's end are written too: a sector written in part would be read first. */
    __device__ void store_rows() const
    {
        constexpr int LINES = SLOT_LINES / 2;
        const row_tile tile = this->rows_of(turn.tile, x.width);
        cfloat *out = args.spectrum + (ptrdiff_t)tile.first * this->pitch().value;

        this->template each_slot<LINES>(this->pitch(), tile.rows_left, [&](auto slot) {
            const places places = x.output(min(slot.x, x.n - 1));
            const cfloat *up = shared_tile() + places.up + slot.line,
                         *down = shared_tile() + places.down + slot.line;
            const cfloat turn_x = Cosines ? turn_of(args.lattice, 0, min(slot.x, x.n / 2)) : cfloat{};

            UNROLL
            for (int line = 0; line < LINES; line++) {
                row_bins bins = separate_rows(up[line], down[line]);

                if constexpr (Cosines)
                    bins = { times(bins.a, turn_x), times(bins.b, turn_x) };

                if (slot.has(2 * line))
                    *slot.in_row(out, 2 * line) = bins.a;
                if (slot.has(2 * line + 1))
                    *slot.in_row(out, 2 * line + 1) = bins.b;
            }
        });
        if (args.survey.tallies && threadIdx.x < WARP) {
            const tally total = posted_tally();

            if (threadIdx.x == 0)
                args.survey.tallies[turn.group * args.relay.first.value + turn.tile] = total;
        }
    }

    __device__ void load_columns() const
    {
        const column mine = this->column_of(turn.tile);

        if (mine.across < this->slices())
            load_column<reuse::soon, Cosines>(shared_tile(), y, args.spectrum + this->start_of(mine),
                                              this->pitch().value, [](cfloat bin, int) { return bin; });
    }

    __device__ void store_columns() const
    {
        const column mine = this->column_of(turn.tile);
        const int32_t stride = this->pitch().value;
        cfloat *out = args.spectrum + this->start_of(mine);
        const cfloat *line = shared_tile() + own_line(y);

        if (mine.across >= this->slices())
            return;
        if constexpr (Cosines) {
            this->each_cosine_pair([&](int m) {
                const places places = y.output(m);
                const opposites cosines =
                    cosines_of_bins(line[places.up], line[places.down], turn_of(args.lattice, 1, m));

                store_bin<reuse::never>(out + m * stride, cosines.up);
                if (places.up != places.down)
                    store_bin<reuse::never>(out + (y.n - m) * stride, cosines.down);
            });
        } else {
            store_column<reuse::never, false>(shared_tile(), y, out, stride,
                                              [](cfloat bin, int) { return bin; });
        }
    }
};

static __device__ __forceinline__ void finish_survey(const relay_counts &counts,
                                                     const planes_forward_args &args)
{
    const survey_args &survey = args.survey.args;
    __shared__ survey_basis basis;

    if (threadIdx.x == THREADS - 1)
        basis = survey_basis_of(&survey.samples, SAMPLE_F32);
    for (int group = threadIdx.x; group < args.relay.groups; group += THREADS)
        await_count(counts.of_group[group].written, args.relay.first.value);
    __syncthreads();

    tally total = tally_of_blocks(args.survey.tallies, args.relay.groups * args.relay.first.value);

    if (threadIdx.x == 0) {
        survey_conclude(&survey, basis, total);
        add_count(&survey.report->needs_survey_first, abs(survey.samples.level->exponent) > 100);
    }
}

template <int N, bool Cosines>
PLANES_KERNEL planes_forward_kernel(const relay_counts counts, const __grid_constant__ planes_plan plan,
                                    const __grid_constant__ planes_forward_args args,
                                    const pivot_samples candidates)
{
    const forward_block<N, Cosines> block = { { plan, args.relay, args.lattice.n[2], counts.begin() }, args };
    const bool along_y = block.turn.is_second;
    relay_progress &progress = counts.of_group[block.turn.group];

    if (block.turn.group == args.relay.groups)
        return finish_survey(counts, args);
    if (along_y) {
        if (threadIdx.x == 0)
            await_count(progress.written, args.relay.first.value);
        __syncthreads();
        block.load_columns();
    } else {
        block.load_rows(candidates);
    }
    block.transform(along_y, true, !Cosines);
    if (along_y) {
        block.store_columns();
    } else {
        block.store_rows();
        count_as_written(progress);
    }
}

cudaError_t cuda_planes_forward(cuda_queue *queue, const fft_axis axes[TILE_KINDS],
                                const planes_forward_args *args)
{
    const planes_plan plan(axes[TILE_X], axes[TILE_Y]);

    return with_variant(plan.side(), args->lattice.cosines, [&](auto n, auto cosines) {
        return launch_relay(planes_forward_kernel<n, cosines>,
                            relay_blocks(&args->relay) + (args->survey.tallies != nullptr),
                            std::max(axes[TILE_X].tile_size, axes[TILE_Y].tile_size) * sizeof(cfloat), queue,
                            plan, *args, pivot_samples(*args));
    });
}
