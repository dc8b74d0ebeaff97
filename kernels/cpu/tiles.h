/* The CPU's 1D transforms. A tile is as many complex lines as a vector has floats, side by side, so that one
 * instruction takes the same step in all of them. tiles/ has the code, which is compiled for each width. */
#pragma once

#include "kernels/voxel.h"

constexpr int MAX_TILE_WIDTH = 16;
constexpr int MAX_TILE_RADIX = 16; /* every radix up to this has a butterfly */
constexpr int MAX_TILE_STAGES = 8; /* the least length that needs 9 is 4 * 5^8, which is over 2^20 */

/* The forward transform of one length, in place, by decimation in frequency. */
struct line_fft {
    size_t n;
    int stage_count;
    struct stage {
        int32_t radix;
        struct large_prime *prime; /* for a radix that has no butterfly */
    } stages[MAX_TILE_STAGES];
    cfloat *roots;    /* exp(-2 pi i j / n) */
    uint32_t *places; /* where the stages leave bin k */
};

/* Rader's method. If the powers of g are all of 1 to p - 1 modulo p, and w = exp(-2 pi i / p), then
 *
 *     X[g^q] = x[0] + sum over m of x[g^m] w^(g^(m + q)),
 *
 * a cyclic correlation of length p - 1, which two transforms of that length or of a padded one give. */
struct large_prime {
    struct line_fft fft;
    uint32_t *powers; /* g^m */
    cfloat *kernel;   /* the transform of w^(g^-m) / fft.n, as the stages leave it */
};

/* A tile's lines are each given by where they start, and one may be given twice. `memory` has room for the
 * tile and then for the transform's spare values, or for n + 2 if that is more and the lines are rows. */
struct tile_kernels {
    size_t width;

    /* Rows c and width + c make line c. They are no shorter than the width. */
    void (*rows_forward)(const struct line_fft *fft, float *const *rows, float *const *spectra, void *memory);
    void (*rows_inverse)(const struct line_fft *fft, float *const *rows, float *const *spectra, void *memory);

    /* In place. A column's bins are `stride` apart, and the columns are in rising order. */
    void (*columns)(const struct line_fft *fft, bool inverse, cfloat *const *columns, size_t stride,
                    void *memory);

    /* Only the stages, of a tile that is in `memory` already. */
    void (*stages)(const struct line_fft *fft, void *memory);
};

extern const struct tile_kernels tiles_of_1, tiles_of_4;
#ifdef __x86_64__
extern const struct tile_kernels tiles_of_8, tiles_of_16; /* need AVX2 with FMA, and AVX-512 */
#endif
