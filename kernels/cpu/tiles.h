/* Copies between a volume or its half spectrum and a tile of complex lines. Lines that are not filled become
 * 0. */
#pragma once

#include "kernels/voxel.h"

struct tile {
    size_t n, lines, line_stride;
};

/* Rows 2c and 2c + 1 are the real and the imaginary part of line c. */
void tile_pack_rows(const struct tile *tile, cfloat *lines, const float *reals, size_t rows);
void tile_unpack_rows(const struct tile *tile, const cfloat *lines, float *reals, size_t rows);

/* The same for the rows' half spectra, of n / 2 + 1 bins each. */
void tile_pack_spectra(const struct tile *tile, cfloat *lines, const cfloat *bins, size_t rows);
void tile_unpack_spectra(const struct tile *tile, const cfloat *lines, cfloat *bins, size_t rows);

/* Line c is the bins c, c + stride, c + 2 stride and so on. */
void tile_pack_columns(const struct tile *tile, cfloat *lines, const cfloat *bins, size_t columns,
                       size_t stride);
void tile_unpack_columns(const struct tile *tile, const cfloat *lines, cfloat *bins, size_t columns,
                         size_t stride);

/* `product` may be `line`. */
void line_multiply(cfloat *product, const cfloat *line, const cfloat *factors, size_t count);
