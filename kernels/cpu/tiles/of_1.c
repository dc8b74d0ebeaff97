/* For a line that is alone, or too long to have others beside it. */
#define WIDTH 1
#include "kernels/cpu/tiles/lines.h"

const struct tile_kernels tiles_of_1 = TILE_KERNELS;
