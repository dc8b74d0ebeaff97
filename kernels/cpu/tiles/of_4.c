/* For the vectors that every processor has. */
#define WIDTH 4
#include "kernels/cpu/tiles/lines.h"

const struct tile_kernels tiles_of_4 = TILE_KERNELS;
