/* Voxels of 4 bits: two in a byte, the first in its low half, and each row starting on a byte. */
#include "formats/codec.h"

void nibbles_declare(struct reading *reading)
{
    size_t nx = reading->volume.n[0];

    reading->widened_bytes = reading->layout.voxel_bytes;
    reading->layout.voxel_bytes = reading->widened_bytes / nx * size_div_up(nx, 2);
}

void nibbles_widen(struct reading *reading, unsigned char *memory)
{
    size_t nx = reading->volume.n[0];
    const unsigned char *packed = reading->volume.data;

    for (unsigned char *row = memory; row < memory + reading->widened_bytes; row += nx) {
        for (size_t x = 0; x < nx; x++)
            row[x] = packed[x / 2] >> (x % 2 * 4) & 15;
        packed += size_div_up(nx, 2);
    }
    reading->volume.data = memory;
}
