/* Chooses the tiles and radices of a fused transform, and computes its tables. It needs no GPU. */
#pragma once

#include "kernels/fused_fft.h"

enum { FUSED_TABLE_BYTES = 128 << 10 };

/* The tables are written to `host`; the axes point at where they will be once copied to `device`. */
struct fused_tables {
    unsigned char *host;
    const unsigned char *device;
    size_t bytes;
};

/* Whether the fused transform takes this size, with that much shared memory for a block. */
bool fused_plan_suits(const size_t n[3], size_t shared_bytes);

int32_t fused_plan_pitch(int32_t nx);
void fused_plan_axes(struct fft_axis axes[FUSED_LAYOUTS], const int32_t n[3], struct fused_tables *tables);
