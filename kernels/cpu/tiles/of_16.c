/* For AVX-512. */
#ifdef __x86_64__
#define WIDTH 16
#include "kernels/cpu/tiles/lines.h"

const struct tile_kernels tiles_of_16 = TILE_KERNELS;
#endif
