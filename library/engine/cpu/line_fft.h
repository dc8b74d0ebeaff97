/* The stages and tables of the CPU's transform of one length. */
#pragma once

#include "kernels/cpu/tiles.h"

/* For the widest tiles that this processor can take, of 1 to `most` lines. */
const struct tile_kernels *widest_kernels(size_t most);

/* What its tables take from the heap. */
size_t line_fft_heap_bytes(int32_t n);

/* The values that it needs beside each line while it transforms a tile. */
size_t line_fft_spare_values(int32_t n);

/* Stays empty, with a length of 0, if memory is short. */
[[nodiscard]] bool line_fft_fill(struct line_fft *fft, int32_t n);
void line_fft_empty(struct line_fft *fft);
