/* The outer stages decimate in frequency, and leave blocks of one large prime. With x numbered as powers of a
 * generator g,
 *
 *     X[g^j] = x[0] + sum over q of x[g^q] w^(g^(q + j)),   w = exp(-2 pi i / prime).
 *
 * The inner stages take that sum: they decimate in frequency, multiply by the transform of the powers of w,
 * and decimate in time. x[0] and X[0] have the last slot of the block. */
#include "graph/axis_plan.h"

#include <assert.h>
#include <complex.h>

#include "common/size.h"

struct planner {
    struct fft_axis axis;
    enum tile_kind kind;
    struct tile_layout layout;
    struct fft_tables *tables;
    size_t tables_end;
    int16_t slot_of[FFT_MAX_LENGTH];              /* for each index in a block */
    double complex twiddles[FFT_MAX_CONVOLUTION]; /* by which the next stage to be added multiplies */
};

static uint16_t input_place(const struct planner *planner, uint32_t index)
{
    const uint32_t prime = planner->layout.factoring.prime;

    return place_of(planner->layout, index / prime * planner->layout.slots + planner->slot_of[index % prime]);
}

static uint16_t output_place(const struct planner *planner, uint32_t k)
{
    const uint32_t block = reversed_digits(planner->layout.factoring.outer, &k);

    return input_place(planner, block * planner->layout.factoring.prime + k);
}

/* Returns the host's copy, and the device's address in `on_device`. */
static void *add_table(struct planner *planner, size_t bytes, const void *on_device)
{
    struct fft_tables *tables = planner->tables;
    const unsigned char *address = tables->device + tables->bytes;
    void *table = tables->host + tables->bytes;

    bytes = size_round_up(bytes, 16);
    memcpy((void *)on_device, &address, sizeof address);
    tables->bytes += bytes;
    assert(tables->bytes <= planner->tables_end);
    return memset(table, 0, bytes);
}

static void add_places(struct planner *planner, uint16_t (*place)(const struct planner *, uint32_t),
                       const void *on_device)
{
    const int32_t n = planner->axis.n;
    struct fft_places *places = add_table(planner, n * sizeof *places, on_device);

    for (int32_t index = 0; index < n; index++)
        places[index] = (struct fft_places){ place(planner, index), place(planner, (n - index) % n) };
}

/* Returns its butterflies, for the caller to fill in. */
static struct fft_butterfly *add_stage(struct planner *planner, int32_t radix, int32_t count, int32_t stride)
{
    assert(planner->axis.stage_count < FFT_MAX_STAGES);

    struct fft_stage *stage = &planner->axis.stages[planner->axis.stage_count++];

    *stage =
        (struct fft_stage){ .radix = (int16_t)radix, .count = (int16_t)count, .stride = (int16_t)stride };
    return add_table(planner, count * sizeof(struct fft_butterfly), &stage->butterflies);
}

static struct fft_stage *last_stage(struct planner *planner)
{
    return &planner->axis.stages[planner->axis.stage_count - 1];
}

/* Copies the planner's twiddles, which repeat after `period` indices, to `count` rows `step` apart. */
static void fill_rows(const struct planner *planner, cfloat *rows, int32_t count, int32_t step, int32_t radix,
                      int32_t span, int32_t period)
{
    for (int32_t i = 0; i < count; i++) {
        for (int32_t r = 0; r < radix; r++) {
            double complex twiddle = planner->twiddles[(first_leg(i, radix, span) + r * span) % period];

            rows[i * step + r] = complex_of((float)creal(twiddle), (float)cimag(twiddle));
        }
    }
}

/* Rows of `length` for the last stage, whose butterflies take them in turn. */
static cfloat *add_rows(struct planner *planner, struct fft_butterfly *butterflies, int32_t count,
                        int32_t length)
{
    for (int32_t i = 0; i < last_stage(planner)->count; i++)
        butterflies[i].twiddles = (uint16_t)(i % count * length);
    return add_table(planner, sizeof(cfloat) * count * length, &last_stage(planner)->twiddles);
}

static void add_twiddles(struct planner *planner, struct fft_butterfly *butterflies, int32_t span,
                         int32_t period)
{
    const int32_t radix = last_stage(planner)->radix, count = period / radix, length = twiddle_row(radix);

    fill_rows(planner, add_rows(planner, butterflies, count, length), count, length, radix, span, period);
}

static double complex root(int32_t power, int32_t order)
{
    return cexp(-2 * PI * I * power / order);
}

/* Those between a stage of this radix and the stages within its legs. Returns their period. */
static int32_t set_twiddles(struct planner *planner, int32_t radix, int32_t span)
{
    for (int32_t index = 0; index < radix * span; index++)
        planner->twiddles[index] = root(index / span * (index % span), radix * span);
    return radix * span;
}

/* In a narrow tile of rows two butterflies go through shared memory at once, best from opposite banks. */
static void pair_off(struct planner *planner, struct fft_butterfly *butterflies)
{
    const int32_t count = last_stage(planner)->count, width = planner->axis.width;

    for (int32_t i = 1; holds_rows(planner->kind) && width < BANK_BINS && i < count; i += 2) {
        for (int32_t other = i; other < count; other++) {
            struct fft_butterfly partner = butterflies[other];

            if ((partner.place + width - butterflies[i - 1].place) % BANK_BINS == 0) {
                butterflies[other] = butterflies[i];
                butterflies[i] = partner;
                break;
            }
        }
    }
}

static void add_outer_stage(struct planner *planner, int32_t radix, int32_t span)
{
    const int32_t count = planner->axis.n / radix;
    struct fft_butterfly *butterflies =
        add_stage(planner, radix, count,
                  place_of(planner->layout, span / planner->layout.factoring.prime * planner->layout.slots));

    for (int32_t i = 0; i < count; i++)
        butterflies[i].place =
            span == 1 ? output_place(planner, i) : input_place(planner, first_leg(i, radix, span));
    if (span > 1)
        add_twiddles(planner, butterflies, span, set_twiddles(planner, radix, span));
    pair_off(planner, butterflies);
}

/* A stage with `count` butterflies in every block, on the slots from `first` on. */
static struct fft_butterfly *add_block_stage(struct planner *planner, int32_t radix, int32_t count,
                                             int32_t first, int32_t span)
{
    const int32_t blocks = planner->axis.n / planner->layout.factoring.prime;
    struct fft_butterfly *butterflies =
        add_stage(planner, radix, blocks * count, span * planner->layout.row_pitch);

    for (int32_t i = 0; i < blocks * count; i++)
        butterflies[i].place =
            place_of(planner->layout, i / count * planner->layout.slots + first +
                                          first_leg(i % count, radix > 1 ? radix : 1, span));
    return butterflies;
}

static void add_inner_stage(struct planner *planner, int32_t radix, int32_t span, int32_t twiddle_period)
{
    struct fft_butterfly *butterflies =
        add_block_stage(planner, radix, planner->layout.factoring.convolution / radix, 0, span);

    if (twiddle_period > 0)
        add_twiddles(planner, butterflies, span, twiddle_period);
    pair_off(planner, butterflies);
}

/* That is the transform of the convolution's other operand, in the order of the inner stages. */
static void set_twiddles_to_kernel(struct planner *planner, int32_t generator)
{
    const struct factoring *factoring = &planner->layout.factoring;
    const int32_t length = factoring->convolution, prime = factoring->prime;
    double complex *kernel = planner->twiddles, roots[FFT_MAX_CONVOLUTION];

    for (int32_t t = 0, power = 1; t < length; t++, power = power * generator % prime) {
        kernel[(length - t) % length] = root(power, prime) / length;
        roots[t] = root(t, length);
    }
    for (int32_t digit = 0, block = length; digit < factoring->inner.count;
         block /= factoring->inner.of[digit++]) {
        const int32_t radix = factoring->inner.of[digit], span = block / radix;

        for (int32_t i = 0; i < length / radix; i++) {
            double complex *legs = kernel + first_leg(i, radix, span), sums[FFT_MAX_PRIME] = {};

            for (int32_t k = 0; k < radix; k++)
                for (ptrdiff_t r = 0; r < radix; r++)
                    sums[k] += legs[r * span] * roots[(r * span + i % span) * k % block * (length / block)];
            for (ptrdiff_t k = 0; k < radix; k++)
                legs[k * span] = sums[k];
        }
    }
}

static void add_innermost_stage(struct planner *planner, int32_t generator)
{
    const struct radices *radices = &planner->layout.factoring.inner;
    const int32_t length = planner->layout.factoring.convolution, radix = radices->of[radices->count - 1];
    const int32_t count = length / radix, row = twiddle_row(radix);
    struct fft_butterfly *butterflies = add_block_stage(planner, radix, count, 0, 1);
    cfloat *rows = add_rows(planner, butterflies, count, 2 * row);

    set_twiddles_to_kernel(planner, generator);
    fill_rows(planner, rows, count, 2 * row, radix, 1, length);
    fill_rows(planner, rows + row, count, 2 * row, radix, 1,
              set_twiddles(planner, radices->of[radices->count - 2], radix));
    last_stage(planner)->radix = (int16_t)(FFT_CONVOLVE + radix);
    last_stage(planner)->origin = (uint16_t)(length * planner->layout.row_pitch);
    pair_off(planner, butterflies);
}

static void add_convolution(struct planner *planner, int32_t generator)
{
    const struct radices *radices = &planner->layout.factoring.inner;
    const int32_t length = planner->layout.factoring.convolution, terms = planner->layout.factoring.prime - 1;
    int32_t span = length;

    if (length > terms)
        add_block_stage(planner, FFT_CLEAR, length - terms, terms, 1);
    for (int digit = 0; digit + 1 < radices->count; digit++) {
        span /= radices->of[digit];
        add_inner_stage(planner, radices->of[digit], span, set_twiddles(planner, radices->of[digit], span));
    }
    add_innermost_stage(planner, generator);

    /* Decimation in time multiplies before a stage, which is after the one before. */
    for (int digit = radices->count - 2; digit >= 0; span *= radices->of[digit--])
        add_inner_stage(planner, radices->of[digit], span,
                        digit > 0 ? set_twiddles(planner, radices->of[digit - 1], span * radices->of[digit])
                                  : 0);
}

/* A stage of radix 1 only moves values, between device memory and the tile. */
static void add_move(struct planner *planner, uint16_t (*place)(const struct planner *, uint32_t))
{
    struct fft_butterfly *butterflies = add_stage(planner, 1, planner->axis.n, 0);

    for (int32_t index = 0; index < planner->axis.n; index++)
        butterflies[index].place = place(planner, index);
}

/* The least number whose powers are all those from 1 to prime - 1. */
static int32_t generator_of(int32_t prime)
{
    for (int32_t candidate = 2;; candidate++) {
        int32_t order = 1;

        for (int32_t power = candidate; power != 1; power = power * candidate % prime)
            order++;
        if (order == prime - 1)
            return candidate;
    }
}

struct fft_axis axis_plan(int32_t n, enum tile_kind kind, struct fft_tables *tables)
{
    const struct tile_layout layout = tile_layout_of(n, kind);
    struct planner planner = { .axis = { .n = n,
                                         .width = layout.width,
                                         .log2_width = __builtin_ctz(layout.width),
                                         .tile_size = layout.size },
                               .kind = kind,
                               .layout = layout,
                               .tables = tables,
                               .tables_end = tables->bytes + AXIS_TABLE_BYTES };
    const struct radices *outer = &planner.layout.factoring.outer;
    const int32_t prime = planner.layout.factoring.prime, generator = prime > 1 ? generator_of(prime) : 1;

    planner.slot_of[0] = (int16_t)planner.layout.factoring.convolution;
    for (int32_t q = 0, power = 1; q < prime - 1; q++, power = power * generator % prime)
        planner.slot_of[power] = (int16_t)q;
    add_places(&planner, input_place, &planner.axis.inputs);
    add_places(&planner, output_place, &planner.axis.outputs);

    if (!holds_rows(kind) && (outer->count == 0 || outer->of[0] > FFT_MAX_RADIX))
        add_move(&planner, input_place);
    for (int32_t digit = 0, span = n; digit < outer->count; digit++)
        add_outer_stage(&planner, outer->of[digit], span /= outer->of[digit]);
    if (prime > 1)
        add_convolution(&planner, generator);
    if (!holds_rows(kind) &&
        (prime > 1 || planner.axis.stage_count == 1 || last_stage(&planner)->radix > FFT_MAX_RADIX))
        add_move(&planner, output_place);
    return planner.axis;
}
