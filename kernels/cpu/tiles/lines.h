/* Rows and columns on their way into a tile, through its transform and back: struct tile_kernels. */
#pragma once

#include "kernels/cpu/tiles/stages.h"

constexpr int BINS_PER_CACHE_LINE = 8;

/* Rows are copied in squares, of which the last may overlap the one before it. */
VOXEL_FN size_t square_start(size_t x, size_t length)
{
    return x + WIDTH < length ? x : length - WIDTH;
}

/* Float x of row c goes to place c of vectors[x * step]. */
static void gather_rows(vector *vectors, size_t step, float *const *rows, size_t length)
{
    for (size_t next = 0; next < length; next += WIDTH) {
        const size_t x = square_start(next, length);
        vector square[WIDTH];

        UNROLL
        for (int c = 0; c < WIDTH; c++)
            square[c] = load_vector(rows[c] + x);
        transpose(square);
        UNROLL
        for (int i = 0; i < WIDTH; i++)
            vectors[(x + i) * step] = square[i];
    }
}

/* Float x of row c comes from vectors[2 * places[x]], or without places from vectors[x]. */
VOXEL_FN void scatter_rows(const vector *vectors, const uint32_t *places, float *const *rows, size_t length)
{
    for (size_t next = 0; next < length; next += WIDTH) {
        const size_t x = square_start(next, length);
        vector square[WIDTH];

        UNROLL
        for (int i = 0; i < WIDTH; i++)
            square[i] = vectors[places ? 2 * (size_t)places[x + i] : x + i];
        transpose(square);
        UNROLL
        for (int c = 0; c < WIDTH; c++)
            store_vector(rows[c] + x, square[c]);
    }
}

/* Rows a and b are transformed as a + ib; kernels/row_pairs.h has the formulas. */
static void rows_forward(const struct line_fft *fft, float *const *rows, float *const *spectra, void *memory)
{
    const size_t n = fft->n, half = n / 2 + 1;
    const uint32_t *places = fft->places;
    cvector *tile = memory, *a = tile + n, *b = a + half;

    gather_rows(memory, 2, rows, n);
    gather_rows((vector *)memory + 1, 2, rows + WIDTH, n);
    transform_tile(fft, tile, tile + n);
    for (size_t k = 0; k < half; k++) {
        const cvector up = get(&tile[places[k]]), down = get(&tile[places[k ? n - k : 0]]);

        put(&a[k], (cvector){ 0.5f * (up.re + down.re), 0.5f * (up.im - down.im) });
        put(&b[k], (cvector){ 0.5f * (up.im + down.im), 0.5f * (down.re - up.re) });
    }
    scatter_rows((vector *)b, nullptr, spectra + WIDTH, 2 * half);
    scatter_rows((vector *)a, nullptr, spectra, 2 * half);
}

static void rows_inverse(const struct line_fft *fft, float *const *rows, float *const *spectra, void *memory)
{
    const size_t n = fft->n, half = n / 2 + 1;
    cvector *tile = memory, *a = tile + n, *b = a + half;

    gather_rows((vector *)a, 1, spectra, 2 * half);
    gather_rows((vector *)b, 1, spectra + WIDTH, 2 * half);
    /* In reverse, as reversed_if() says. DC and Nyquist are real. */
    put(&tile[0], (cvector){ a[0].re, b[0].re });
    put(&tile[n / 2], (cvector){ a[n / 2].re, b[n / 2].re });
    for (size_t k = 1; 2 * k < n; k++) {
        const cvector of_a = get(&a[k]), of_b = get(&b[k]);

        put(&tile[n - k], (cvector){ of_a.re - of_b.im, of_a.im + of_b.re });
        put(&tile[k], (cvector){ of_a.re + of_b.im, of_b.re - of_a.im });
    }
    transform_tile(fft, tile, tile + n);
    scatter_rows((vector *)memory + 1, fft->places, rows + WIDTH, n);
    scatter_rows(memory, fft->places, rows, n);
}

/* WIDTH bins that lie in a row. */
VOXEL_FN cvector load_bins(const cfloat *bins)
{
    const vector low = load_vector(bins), high = load_vector((const float *)bins + WIDTH);

    return (cvector){ SHUFFLE(low, high, UNZIPPED, 0), SHUFFLE(low, high, UNZIPPED, 1) };
}

VOXEL_FN void store_bins(cfloat *bins, cvector z)
{
    store_vector(bins, SHUFFLE(z.re, z.im, ZIPPED, 0));
    store_vector((float *)bins + WIDTH, SHUFFLE(z.re, z.im, ZIPPED, 1));
}

/* The inverse is the forward transform of the bins in reverse. */
VOXEL_FN size_t reversed_if(bool reverses, size_t j, size_t n)
{
    return reverses && j ? n - j : j;
}

static void adjacent_columns(const struct line_fft *fft, bool inverse, cfloat *bins, size_t stride,
                             cvector *tile)
{
    const size_t n = fft->n;
    const uint32_t *places = fft->places;

    for (size_t j = 0; j < n; j++)
        put(&tile[reversed_if(inverse, j, n)], load_bins(bins + j * stride));
    transform_tile(fft, tile, tile + n);
    for (size_t k = 0; k < n; k++) {
        /* The next tile's bins: the processor does not prefetch across pages by itself. */
        for (int c = 2 * WIDTH - 1; c >= WIDTH; c -= BINS_PER_CACHE_LINE)
            __builtin_prefetch(bins + k * stride + c, 0, 2);
        store_bins(bins + k * stride, get(&tile[places[k]]));
    }
}

static void columns(const struct line_fft *fft, bool inverse, cfloat *const *columns, size_t stride,
                    void *memory)
{
    const size_t n = fft->n;
    cvector *tile = memory;
    cfloat *bins = memory;
    bool adjacent = true;

    for (int c = 1; c < WIDTH; c++)
        adjacent &= columns[c] == columns[0] + c;
    if (adjacent) {
        adjacent_columns(fft, inverse, columns[0], stride, tile);
        return;
    }
    for (size_t j = 0; j < n; j++)
        for (int c = 0; c < WIDTH; c++)
            memcpy(&bins[reversed_if(inverse, j, n) * WIDTH + c], &columns[c][j * stride], sizeof *bins);
    for (size_t j = 0; j < n; j++)
        put(&tile[j], load_bins(&bins[j * WIDTH]));
    transform_tile(fft, tile, tile + n);
    for (size_t k = 0; k < n; k++) {
        cfloat row[WIDTH];

        store_bins(row, get(&tile[fft->places[k]]));
        for (int c = 0; c < WIDTH; c++)
            memcpy(&columns[c][k * stride], &row[c], sizeof *row);
    }
}

static void stages(const struct line_fft *fft, void *memory)
{
    transform_tile(fft, memory, (cvector *)memory + fft->n);
}

#define TILE_KERNELS { WIDTH, rows_forward, rows_inverse, columns, stages }
