/* For AVX2. */
#ifdef __x86_64__
#define WIDTH 8
#include "kernels/cpu/tiles/lines.h"

const struct tile_kernels tiles_of_8 = TILE_KERNELS;
#endif
