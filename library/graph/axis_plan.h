/* Computes the stages of a tile's FFT and their tables. It needs no GPU. */
#pragma once

#include "kernels/fft_axis.h"

constexpr int AXIS_TABLE_BYTES = 96 << 10;

/* The tables are written to `host`; an axis points at where they will be once copied to `device`. */
struct fft_tables {
    unsigned char *host;
    const unsigned char *device;
    size_t bytes;
};

struct fft_axis axis_plan(int32_t n, enum tile_kind kind, struct fft_tables *tables);
