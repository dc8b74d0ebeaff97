/* The transform of a tile, in place. A stage cuts each block into `radix` blocks, for the next stage. */
#pragma once

#include "kernels/cpu/tiles/butterflies.h"

constexpr size_t CACHED_BYTES = 16 << 10;

static void transform_tile(const struct line_fft *fft, cvector *tile, cvector *spare);

/* As butterfly(). It takes two spare values for each term of the correlation. */
static void prime_butterfly(cvector *legs, size_t span, const struct stage *stage, const cfloat *twiddles,
                            size_t turn, cvector *spare)
{
    const struct large_prime *prime = stage->prime;
    const size_t others = stage->radix - 1, terms = prime->fft.n;
    const uint32_t *powers = prime->powers, *places = prime->fft.places;
    const cvector first = get(legs);
    cvector *products = spare + terms;

    for (size_t m = 0; m < others; m++)
        put(&spare[m], get(&legs[powers[m] * span]));
    memset(spare + others, 0, (terms - others) * sizeof *spare);
    transform_tile(&prime->fft, spare, nullptr);
    put(legs, sum_of(first, get(spare)));
    for (size_t k = 0; k < terms; k++)
        put(&products[k], product_of(get(&spare[places[k]]), prime->kernel[places[k]]));
    put(products, sum_of(first, get(products))); /* which adds it to every sum */
    transform_tile(&prime->fft, products, nullptr);
    for (size_t q = 0; q < others; q++) {
        const cvector z = get(&products[places[q]]);

        put(&legs[powers[q] * span], turn ? product_of(z, twiddles[powers[q] * turn]) : z);
    }
}

VOXEL_FN void butterflies(const struct line_fft *fft, int radix, cvector *values, size_t count, size_t span)
{
    const cfloat *twiddles = fft->roots;
    const size_t step = fft->n / radix, turn = span > 1 ? (uint32_t)step / (uint32_t)span : 0;
    cfloat roots[MAX_TILE_RADIX];

    UNROLL
    for (int j = 0; j < radix; j++)
        roots[j] = load_complex(&twiddles[j * step]);
    for (cvector *block = values; block < values + count; block += radix * span) {
        butterfly(block, span, radix, roots, nullptr, 0);
        for (size_t j = 1; j < span; j++)
            butterfly(block + j, span, radix, roots, twiddles, j * turn);
    }
}

#define RADIX_CASE(radix)                             \
    case radix:                                       \
        butterflies(fft, radix, values, count, span); \
        break;
#define FIVE_RADIX_CASES(r) \
    RADIX_CASE(r) RADIX_CASE((r) + 1) RADIX_CASE((r) + 2) RADIX_CASE((r) + 3) RADIX_CASE((r) + 4)

/* On `count` values, in blocks of radix * span. */
static void take_stage(const struct line_fft *fft, const struct stage *stage, cvector *values, size_t count,
                       size_t span, cvector *spare)
{
    switch (stage->radix) {
        FIVE_RADIX_CASES(2)
        FIVE_RADIX_CASES(7)
        FIVE_RADIX_CASES(12)
    default:
        for (cvector *block = values; block < values + count; block += stage->radix * span)
            for (size_t j = 0; j < span; j++)
                prime_butterfly(block + j, span, stage, fft->roots, j * (fft->n / stage->radix / span),
                                spare);
    }
}

/* Takes one block through the stages from `stage` on. If it is too large for the cache, each of the blocks
 * that it is cut into is finished before the next. */
static void finish_block(const struct line_fft *fft, const struct stage *stage, cvector *block,
                         uint32_t count, cvector *spare)
{
    for (uint32_t span = count; span > 1; stage++) {
        span /= stage->radix;
        take_stage(fft, stage, block, count, span, spare);
        if (count * sizeof *block > CACHED_BYTES && span > MAX_TILE_RADIX) {
            for (size_t first = 0; first < count; first += span)
                finish_block(fft, stage + 1, block + first, span, spare);
            return;
        }
    }
}

static void transform_tile(const struct line_fft *fft, cvector *tile, cvector *spare)
{
    finish_block(fft, fft->stages, tile, fft->n, spare);
}
