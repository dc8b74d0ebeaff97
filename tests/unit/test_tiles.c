/* The CPU's 1D transforms against sums in double precision, at each width that this processor has. */
#include <complex.h>
#include <stdlib.h>

#include "check.h"
#include "common/size.h"
#include "engine/cpu/line_fft.h"

#if FREQNORM_CPU
constexpr double TOLERANCE = 3e-6; /* of a bin's typical size */

static float *noise(size_t count)
{
    float *values = calloc(count, sizeof *values);
    uint32_t state = 1;

    for (size_t i = 0; i < count; i++)
        values[i] = (float)(int32_t)(state = state * 1664525 + 1013904223) * 0x1p-31f;
    return values;
}

/* Of the samples re[j * step] + i im[j * step]. */
static bool is_bin(const float *bin, size_t k, const float *re, const float *im, size_t step, size_t n)
{
    const double complex turn = cexp(-2 * PI * I * (double)k / (double)n);
    double complex sum = 0;

    for (size_t j = n; j-- > 0;)
        sum = sum * turn + re[j * step] + I * (im ? im[j * step] : 0);
    return cabs(bin[0] + I * bin[1] - sum) <= TOLERANCE * sqrt((double)n);
}

static bool came_back(const float *values, const float *original, size_t count, size_t n)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(values[i] / (double)n - original[i]) <= TOLERANCE))
            return false;
    return true;
}

/* A long line has only some of its bins checked. */
static size_t next_bin(size_t k, size_t n)
{
    return k + 1 + (n > 100 ? n / 7 : 0);
}

static void check_rows(const struct tile_kernels *kernels, const struct line_fft *fft, void *memory)
{
    const size_t n = fft->n, count = 2 * kernels->width, pitch = 2 * (n / 2 + 1);
    float *original = noise(count * n), *values = noise(count * n), *bins = noise(count * pitch);
    float *rows[2 * MAX_TILE_WIDTH] = {}, *spectra[2 * MAX_TILE_WIDTH] = {};

    for (size_t row = 0; row < count; row++) {
        rows[row] = values + row * n;
        spectra[row] = bins + row * pitch;
    }
    kernels->rows_forward(fft, rows, spectra, memory);
    for (size_t row = 0; row < count; row++)
        for (size_t k = 0; k <= n / 2; k = next_bin(k, n))
            CHECK(is_bin(bins + row * pitch + 2 * k, k, original + row * n, nullptr, 1, n));
    kernels->rows_inverse(fft, rows, spectra, memory);
    CHECK(came_back(values, original, count * n, n));
    free(original);
    free(values);
    free(bins);
}

/* Every `apart`-th column, of which the last is given again to fill the tile. */
static void check_columns(const struct tile_kernels *kernels, const struct line_fft *fft, size_t apart,
                          void *memory)
{
    const size_t n = fft->n, stride = kernels->width;
    float *original = noise(2 * stride * n), *bins = noise(2 * stride * n);
    cfloat *columns[MAX_TILE_WIDTH] = {};

    for (size_t c = 0; c < stride; c++)
        columns[c] = (cfloat *)bins + size_min(c * apart, stride - 1);
    kernels->columns(fft, false, columns, stride, memory);
    for (size_t c = 0; c < stride; c += apart)
        for (size_t k = 0; k < n; k = next_bin(k, n))
            CHECK(is_bin(bins + 2 * (k * stride + c), k, original + 2 * c, original + 2 * c + 1, 2 * stride,
                         n));
    kernels->columns(fft, true, columns, stride, memory);
    for (size_t c = 0; c < stride; c += apart)
        for (size_t j = 0; j < n; j++)
            CHECK(came_back(bins + 2 * (j * stride + c), original + 2 * (j * stride + c), 2, n));
    free(original);
    free(bins);
}

static void check_length(const struct tile_kernels *kernels, int32_t n)
{
    void *memory = malloc(kernels->width * (n + size_max(line_fft_spare_values(n), n + 2)) * sizeof(cfloat));
    const int failures = check_failures;
    struct line_fft fft;

    CHECK(line_fft_fill(&fft, n));
    if ((size_t)n >= kernels->width)
        check_rows(kernels, &fft, memory);
    check_columns(kernels, &fft, 1, memory);
    if (kernels->width > 1)
        check_columns(kernels, &fft, 2, memory);
    if (check_failures > failures)
        fprintf(stderr, "length %d, width %zu\n", n, kernels->width);
    line_fft_empty(&fft);
    free(memory);
}
#endif

int main()
{
#if FREQNORM_CPU
    /* Many stages; large primes, padded and not; two and three of them in one length. */
    const int32_t lengths[] = { 256, 2310, 4096, 257, 4099, 218, 289, 47 * 59, 2 * 17 * 19 * 23 };

    for (size_t most = 1; most <= MAX_TILE_WIDTH; most *= 2) {
        const struct tile_kernels *kernels = widest_kernels(most);

        if (kernels->width < most)
            continue;
        for (int32_t n = 1; n <= 64; n++)
            check_length(kernels, n);
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            check_length(kernels, lengths[i]);
    }
    check_length(&tiles_of_1, 2 * 390625); /* the most stages */
    check_length(&tiles_of_1, 131071);
#endif
    return check_status();
}
