/* Splits a length into radices, and tabulates what their stages read. */
#include "engine/cpu/line_fft.h"

#include <stdlib.h>

#include "common/size.h"
#include "kernels/factoring.h"

const struct tile_kernels *widest_kernels(size_t most)
{
#ifdef __x86_64__
    if (most >= tiles_of_16.width && __builtin_cpu_supports("avx512f"))
        return &tiles_of_16;
    if (most >= tiles_of_8.width && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &tiles_of_8;
#endif
    return most >= tiles_of_4.width ? &tiles_of_4 : &tiles_of_1;
}

static bool has_large_prime(int32_t n)
{
    return largest_prime_factor(n) > MAX_TILE_RADIX;
}

/* The fewest stages that have butterflies, then the large primes, which so mostly need no twiddles. */
static struct line_fft stages_of(int32_t n)
{
    struct line_fft fft = { .n = n };
    int32_t small[MAX_TILE_STAGES] = {}, large[MAX_TILE_STAGES];
    int small_count = 0, large_count = 0;

    while (has_large_prime(n)) {
        large[large_count] = largest_prime_factor(n);
        n /= large[large_count++];
    }
    while (!split(n, small_count, MAX_TILE_RADIX, small))
        small_count++;
    for (int i = 0; i < small_count; i++)
        fft.stages[fft.stage_count++].radix = small[i];
    while (large_count > 0)
        fft.stages[fft.stage_count++].radix = large[--large_count];
    return fft;
}

/* The length of a large prime's correlation. If prime - 1 has a large prime in turn, it is padded to a radix
 * times a power of 2 that holds all the 2 prime - 3 lags. */
static int32_t correlation_terms(int32_t prime)
{
    const size_t lags = 2 * (size_t)prime - 3;
    size_t power = 1;

    if (!has_large_prime(prime - 1))
        return prime - 1;
    while (power * MAX_TILE_RADIX < lags)
        power *= 2;
    return (int32_t)size_round_up(lags, power);
}

size_t line_fft_heap_bytes(int32_t n)
{
    const struct line_fft fft = stages_of(n);
    size_t bytes = n * (sizeof *fft.roots + sizeof *fft.places);

    for (const struct stage *stage = fft.stages; stage < fft.stages + fft.stage_count; stage++) {
        if (stage->radix > MAX_TILE_RADIX) {
            const int32_t terms = correlation_terms(stage->radix);

            bytes += sizeof *stage->prime + stage->radix * sizeof *stage->prime->powers +
                     terms * sizeof *stage->prime->kernel + line_fft_heap_bytes(terms);
        }
    }
    return bytes;
}

size_t line_fft_spare_values(int32_t n)
{
    size_t most = 0;

    for (; has_large_prime(n); n /= largest_prime_factor(n))
        most = size_max(most, 2 * (size_t)correlation_terms(largest_prime_factor(n)));
    return most;
}

static void tabulate_roots(cfloat *roots, size_t n)
{
    roots[0] = complex_of(1, 0);
    for (size_t j = 1; j <= n / 2; j++) {
        const double angle = 2 * PI * (double)j / (double)n;

        roots[j] = complex_of((float)cos(angle), (float)-sin(angle));
        roots[n - j] = conjugate(roots[j]);
    }
}

/* The digits of k, reversed. */
static void tabulate_places(struct line_fft *fft)
{
    size_t known = 1;

    fft->places[0] = 0;
    for (int i = 0; i < fft->stage_count; i++) {
        const size_t next = known * fft->stages[i].radix, span = fft->n / next;

        for (size_t k = known; k < next; k++)
            fft->places[k] = fft->places[k - known] + span;
        known = next;
    }
}

/* Tries each g until one's powers come back to 1 only after all the others. */
static void tabulate_powers(uint32_t *powers, uint32_t prime)
{
    powers[0] = 1;
    for (uint64_t g = 2, m = 0; m != prime - 1; g++)
        for (m = 1; (powers[m] = powers[m - 1] * g % prime) != 1;)
            m++;
}

[[nodiscard]] static bool fill_prime(const struct line_fft *fft, struct stage *stage)
{
    const size_t p = stage->radix, terms = correlation_terms(stage->radix), step = fft->n / p;
    struct large_prime *prime = stage->prime = calloc(1, sizeof *prime);

    if (!prime)
        return false;
    prime->powers = malloc(p * sizeof *prime->powers);
    prime->kernel = malloc(terms * sizeof *prime->kernel);
    if (!prime->powers || !prime->kernel || !line_fft_fill(&prime->fft, (int32_t)terms))
        return false;
    tabulate_powers(prime->powers, p);
    for (size_t m = 0; m < terms; m++) {
        const cfloat root = fft->roots[prime->powers[m % (p - 1)] * step];

        prime->kernel[m ? terms - m : 0] = complex_of(root.re / (float)terms, root.im / (float)terms);
    }
    tiles_of_1.stages(&prime->fft, prime->kernel);
    return true;
}

bool line_fft_fill(struct line_fft *fft, int32_t n)
{
    *fft = stages_of(n);
    fft->roots = malloc(n * sizeof *fft->roots);
    fft->places = malloc(n * sizeof *fft->places);

    bool filled = fft->roots && fft->places;

    if (filled) {
        tabulate_roots(fft->roots, n);
        tabulate_places(fft);
    }
    for (int i = 0; filled && i < fft->stage_count; i++)
        filled = fft->stages[i].radix <= MAX_TILE_RADIX || fill_prime(fft, &fft->stages[i]);
    if (!filled)
        line_fft_empty(fft);
    return filled;
}

void line_fft_empty(struct line_fft *fft)
{
    for (int i = 0; i < fft->stage_count; i++) {
        struct large_prime *prime = fft->stages[i].prime;

        if (prime) {
            line_fft_empty(&prime->fft);
            free(prime->powers);
            free(prime->kernel);
            free(prime);
        }
    }
    free(fft->roots);
    free(fft->places);
    *fft = (struct line_fft){};
}
