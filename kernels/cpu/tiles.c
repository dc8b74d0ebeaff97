/* The copies and products around the CPU's 1D transforms. */
#include "kernels/cpu/vectorise.h"

#include "kernels/cpu/tiles.h"
#include "kernels/row_pairs.h"

constexpr int ROWS_AHEAD = 8;
constexpr int BINS_PER_CACHE_LINE = 8;

static void clear_from(const struct tile *tile, cfloat *lines, size_t first)
{
    memset(lines + first * tile->line_stride, 0, (tile->lines - first) * tile->line_stride * sizeof *lines);
}

/* A last row with no partner is paired with itself. */
static size_t partner(size_t row, size_t rows)
{
    return row + 1 < rows ? row + 1 : row;
}

FOR_EACH_CPU void tile_pack_rows(const struct tile *tile, cfloat *lines, const float *reals, size_t rows)
{
    const size_t n = tile->n;

    for (size_t row = 0; row < rows; row += 2) {
        const float *a = reals + row * n, *b = reals + partner(row, rows) * n;
        cfloat *line = lines + row / 2 * tile->line_stride;

        INDEPENDENT_SITES
        for (size_t x = 0; x < n; x++)
            store_complex(&line[x], complex_of(a[x], b[x]));
    }
    clear_from(tile, lines, (rows + 1) / 2);
}

FOR_EACH_CPU void tile_unpack_rows(const struct tile *tile, const cfloat *lines, float *reals, size_t rows)
{
    const size_t n = tile->n;

    for (size_t row = 0; row < rows; row++) {
        const float *part = &lines[row / 2 * tile->line_stride].re + row % 2;

        INDEPENDENT_SITES
        for (size_t x = 0; x < n; x++)
            reals[row * n + x] = part[2 * x];
    }
}

FOR_EACH_CPU void tile_pack_spectra(const struct tile *tile, cfloat *lines, const cfloat *bins, size_t rows)
{
    const size_t n = tile->n, half = n / 2 + 1;

    for (size_t row = 0; row < rows; row += 2) {
        const cfloat *a = bins + row * half, *b = bins + partner(row, rows) * half;
        cfloat *line = lines + row / 2 * tile->line_stride;

        INDEPENDENT_SITES
        for (size_t k = 1; k < half; k++)
            store_complex(&line[k], joined_up((struct row_bins){ load_complex(&a[k]), load_complex(&b[k]) }));
        INDEPENDENT_SITES
        for (size_t k = 1; k < half; k++)
            store_complex(&line[n - k],
                          joined_down((struct row_bins){ load_complex(&a[k]), load_complex(&b[k]) }));
        line[0] = complex_of(a[0].re, b[0].re); /* DC and Nyquist are real */
        if (n % 2 == 0)
            line[n / 2] = complex_of(a[n / 2].re, b[n / 2].re);
    }
    clear_from(tile, lines, (rows + 1) / 2);
}

FOR_EACH_CPU void tile_unpack_spectra(const struct tile *tile, const cfloat *lines, cfloat *bins, size_t rows)
{
    const size_t n = tile->n, half = n / 2 + 1;

    for (size_t row = 0; row < rows; row += 2) {
        const cfloat *line = lines + row / 2 * tile->line_stride;
        cfloat *a = bins + row * half, *b = bins + partner(row, rows) * half;

        b[0] = complex_of(line[0].im, 0);
        a[0] = complex_of(line[0].re, 0);
        INDEPENDENT_SITES
        for (size_t k = 1; k < half; k++) {
            struct row_bins both = separate_rows(load_complex(&line[k]), load_complex(&line[n - k]));

            store_complex(&b[k], both.b);
            store_complex(&a[k], both.a);
        }
    }
}

void tile_pack_columns(const struct tile *tile, cfloat *lines, const cfloat *bins, size_t columns,
                       size_t stride)
{
    const size_t n = tile->n, line_stride = tile->line_stride;

    for (size_t j = 0; j < n; j++) {
        /* The processor does not prefetch across pages by itself. */
        for (size_t c = 0; j + ROWS_AHEAD < n && c < columns + BINS_PER_CACHE_LINE - 1;
             c += BINS_PER_CACHE_LINE)
            __builtin_prefetch(&bins[(j + ROWS_AHEAD) * stride + c]);
        UNROLL
        for (size_t c = 0; c < columns; c++)
            memcpy(&lines[c * line_stride + j], &bins[j * stride + c], sizeof *bins);
    }
    clear_from(tile, lines, columns);
}

void tile_unpack_columns(const struct tile *tile, const cfloat *lines, cfloat *bins, size_t columns,
                         size_t stride)
{
    const size_t n = tile->n, line_stride = tile->line_stride;

    for (size_t j = 0; j < n; j++) {
        UNROLL
        for (size_t c = 0; c < columns; c++)
            memcpy(&bins[j * stride + c], &lines[c * line_stride + j], sizeof *bins);
    }
}

FOR_EACH_CPU void line_multiply(cfloat *product, const cfloat *line, const cfloat *factors, size_t count)
{
    INDEPENDENT_SITES
    for (size_t i = 0; i < count; i++)
        store_complex(&product[i], times(load_complex(&line[i]), load_complex(&factors[i])));
}
