/* The layout of a fused transform along each axis. */
#include "engine/fused_plan.h"

#include <assert.h>

#include "base/size.h"

enum {
    SECTOR_BINS = 4,    /* rows start on a 32-byte sector of device memory */
    TILE_BINS = 4096,   /* H100, riesz at 256x256x192: 0.49 ms, against 0.53 at half this and 0.55 at twice */
    MAX_SKEW_BINS = 64, /* one for each leg of the first stage */
};

int32_t fused_plan_pitch(int32_t nx)
{
    return (int32_t)size_round_up(nx / 2 + 1, SECTOR_BINS);
}

static int32_t largest_prime_factor(int32_t n)
{
    for (int32_t factor = 2; factor * factor <= n;) {
        if (n % factor == 0)
            n /= factor;
        else
            factor++;
    }
    return n;
}

/* Splits n into `count` radices from `most` down, with the largest as small as can be. */
static bool split(int32_t n, int count, int32_t most, int32_t *radices) // NOLINT(misc-no-recursion): 4 deep
{
    if (count == 0)
        return n == 1;
    for (radices[0] = 2; radices[0] <= most; radices[0]++)
        if (n % radices[0] == 0 && split(n / radices[0], count - 1, radices[0], radices + 1))
            return true;
    return false;
}

/* The fewest stages. Large primes come last, where a stage has no twiddles. */
static int choose_radices(int32_t n, int32_t radices[FUSED_MAX_STAGES])
{
    int32_t primes[2];
    int prime_count = 0, count = 0;

    while (largest_prime_factor(n) > FUSED_MAX_RADIX) {
        primes[prime_count] = largest_prime_factor(n);
        n /= primes[prime_count++];
    }
    while (!split(n, count, FUSED_MAX_RADIX, radices))
        count++;
    while (prime_count > 0)
        radices[count++] = primes[--prime_count];
    return count;
}

/* Lines in a tile: a power of 2. */
static int32_t tile_width(int32_t n, enum fused_layout layout, size_t voxels)
{
    /* A small volume gets small tiles, to have one for each multiprocessor (64^3: from 49 to 34 us). */
    const int32_t most_bins = (int32_t)size_min(size_max(voxels / 400, TILE_BINS / 4), TILE_BINS);
    int32_t width = FUSED_MAX_WIDTH,
            least = layout == LAYOUT_BANDS ? FUSED_MAX_BANDS * BAND_PARTS : FUSED_MIN_WIDTH;

    while (width > least && width * n > most_bins)
        width /= 2;
    return width;
}

static int axis_of(enum fused_layout layout)
{
    return layout == LAYOUT_BANDS ? 0 : layout;
}

bool fused_plan_suits(const size_t n[3], size_t shared_bytes)
{
    for (int layout = 0; layout < FUSED_LAYOUTS; layout++) {
        size_t length = n[axis_of(layout)];

        if (length > FUSED_MAX_LENGTH)
            return false;

        size_t width = tile_width((int32_t)length, layout, SIZE_MAX);

        if (shared_bytes < (layout == LAYOUT_Z ? fused_z_shared_bytes(length, width, 2, FUSED_MAX_OUTPUTS)
                                               : (length * (width + 1) + MAX_SKEW_BINS) * sizeof(cfloat)))
            return false;
    }
    return true;
}

/* Returns the host's copy, and the device's address in `on_device`. */
static void *add_table(struct fused_tables *tables, size_t bytes, const void *on_device)
{
    const unsigned char *address = tables->device + tables->bytes;
    void *table = tables->host + tables->bytes;

    memcpy((void *)on_device, &address, sizeof address);
    tables->bytes += size_round_up(bytes, 16);
    assert(tables->bytes <= FUSED_TABLE_BYTES);
    return table;
}

static cfloat on_circle(double turns)
{
    return complex_of((float)cos(2 * PI * turns), (float)sin(2 * PI * turns));
}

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

static void plan_large_prime(struct fft_stage *stage, struct fused_tables *tables)
{
    int32_t prime = stage->radix, generator = generator_of(prime), length = prime + 2 * FUSED_PRIME_BATCH;
    int32_t *legs = add_table(tables, length * sizeof *legs, &stage->legs);
    cfloat *roots = add_table(tables, length * sizeof *roots, &stage->roots);

    for (int32_t t = 0, power = 1; t < length; t++, power = power * generator % prime) {
        legs[t] = power * stage->stride * (int32_t)sizeof(cfloat);
        roots[t] = on_circle((double)power / prime);
    }
}

static uint16_t place_of(const struct fft_axis *axis, int32_t position)
{
    return (uint16_t)(position * axis->row_pitch +
                      (int32_t)(position * axis->span_reciprocal >> FUSED_RECIPROCAL_BITS) * axis->skew);
}

/* A stage works on blocks of `block` positions, with legs `span` apart. */
static void plan_stage(struct fft_axis *axis, struct fft_stage *stage, int32_t block,
                       struct fused_tables *tables)
{
    int32_t span = block / stage->radix, row = (int32_t)size_round_up(stage->radix, 2);

    stage->count = axis->n / stage->radix;
    stage->stride = place_of(axis, span);

    struct fft_butterfly *butterflies =
        add_table(tables, stage->count * sizeof *butterflies, &stage->butterflies);

    for (int32_t i = 0; i < stage->count; i++)
        butterflies[i] =
            (struct fft_butterfly){ place_of(axis, i / span * block + i % span), (uint16_t)(i % span * row) };
    if (span > 1) {
        cfloat *twiddles = add_table(tables, sizeof *twiddles * span * row, &stage->twiddles);

        for (int32_t j = 0; j < span; j++)
            for (int32_t r = 0; r < row; r++)
                twiddles[j * row + r] = on_circle(-(double)(j * r) / block);
    }
    if (stage->radix > FUSED_MAX_RADIX) {
        axis->has_large_prime = true;
        plan_large_prime(stage, tables);
    }
}

/* Decimation in frequency leaves the digits of k reversed. */
static uint16_t output_place(const struct fft_axis *axis, int32_t k)
{
    int32_t position = 0;

    for (int index = 0; index < axis->stage_count; k /= axis->stages[index++].radix)
        position = position * axis->stages[index].radix + k % axis->stages[index].radix;
    return place_of(axis, position);
}

static void plan_axis(struct fft_axis *axis, int32_t n, enum fused_layout layout, size_t voxels,
                      struct fused_tables *tables)
{
    int32_t radices[FUSED_MAX_STAGES] = { 1, 1, 1, 1 }, block = n;

    *axis = (struct fft_axis){ .n = n,
                               .width = tile_width(n, layout, voxels),
                               .stage_count = choose_radices(n, radices) };
    axis->log2_width = __builtin_ctz(axis->width);
    axis->row_pitch = axis->width;
    if (axis_of(layout) == 0) {
        /* Here neighbouring threads load and store neighbouring positions, and after the stages neighbouring
         * frequencies, which lie a first span apart. Both distances must be odd to spread over the banks. */
        int32_t first_span = n / radices[0];

        axis->row_pitch++;
        axis->skew = first_span % 2 == 0;
        axis->span_reciprocal = fused_reciprocal(first_span);
    }
    for (int index = 0; index < axis->stage_count; block /= radices[index++]) {
        axis->stages[index].radix = radices[index];
        plan_stage(axis, &axis->stages[index], block, tables);
    }
    axis->tile_size = place_of(axis, n - 1) + axis->width;

    struct fft_places *places = add_table(tables, n * sizeof *places, &axis->places);

    for (int32_t k = 0; k < n; k++)
        places[k] = (struct fft_places){ output_place(axis, k), output_place(axis, opposite_index(k, n)) };
}

void fused_plan_axes(struct fft_axis axes[FUSED_LAYOUTS], const int32_t n[3], struct fused_tables *tables)
{
    for (int layout = 0; layout < FUSED_LAYOUTS; layout++)
        plan_axis(&axes[layout], n[axis_of(layout)], layout, (size_t)n[0] * n[1] * n[2], tables);
}
