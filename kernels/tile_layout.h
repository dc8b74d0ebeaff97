/* How the lines that a block transforms lie in shared memory. The planner works this out for any length, and
 * the compiler for the lengths that have kernels of their own. */
#pragma once

#include "kernels/factoring.h"

/* Along x has a second kind, with room for every component of every band. */
enum tile_kind { TILE_X, TILE_Y, TILE_Z, TILE_BANDS, TILE_KINDS };

constexpr int TILE_MAX_WIDTH = 128;
constexpr int TILE_BINS = 4096;
constexpr int BANK_BINS = 16;  /* complex numbers across the banks of shared memory */
constexpr int SECTOR_BINS = 4; /* and in a sector of device memory */

/* Each block of a large prime has a slot for each term of its convolution and one more; without such a prime
 * a block is one slot. A position counts slots along a line. A place is where that lies in the tile, in
 * complex numbers, for line 0: line c lies c further on. */
struct tile_layout {
    struct factoring factoring;
    int32_t width, slots;
    int32_t row_pitch, first_span, skew;
    int32_t size;
};

CONSTANT_FN bool holds_rows(enum tile_kind kind)
{
    return kind == TILE_X || kind == TILE_BANDS;
}

/* Bins from one row of the half spectrum to the next. */
CONSTANT_FN int32_t fused_pitch(int32_t nx)
{
    return (nx / 2 + SECTOR_BINS) / SECTOR_BINS * SECTOR_BINS;
}

/* Long lines still move 128 bytes at a time while three tiles fit a multiprocessor. Along z a block has two,
 * and where a convolution makes them long they narrow to one sector, to fit a card with 99 KiB. */
CONSTANT_FN int32_t least_width(int32_t positions, bool convolves, enum tile_kind kind)
{
    if (kind == TILE_Z)
        return convolves && positions > 720 ? 4 : 8;
    return kind == TILE_BANDS || positions <= 512 ? 16 : 8;
}

/* Lines in a tile: a power of 2. Short lines make a small tile, so that a small volume has enough of them. */
CONSTANT_FN int32_t tile_width(int32_t positions, bool convolves, enum tile_kind kind)
{
    int32_t width = positions < 32 ? TILE_MAX_WIDTH : positions <= 64 && kind == TILE_Z ? 16 : 32;

    while (width > least_width(positions, convolves, kind) && width * positions > TILE_BINS)
        width /= 2;
    return width;
}

CONSTANT_FN uint32_t place_of(struct tile_layout layout, uint32_t position)
{
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a line has at least one position, and so has its span
    return position * layout.row_pitch + position / layout.first_span * layout.skew;
}

/* Neighbouring inputs, and neighbouring outputs, which lie a first span apart, must spread over the banks: in
 * a tile of rows sixteen of them, in a narrow tile of columns two. */
CONSTANT_FN struct tile_layout tile_layout_of(int32_t n, enum tile_kind kind)
{
    const struct factoring factoring = factoring_of(n);
    const int32_t slots = factoring.convolution + 1, positions = n / factoring.prime * slots;
    const int32_t width = tile_width(positions, slots > 1, kind);
    const int32_t first_span = positions / (factoring.outer.count ? factoring.outer.of[0] : 1);
    const int32_t skew = first_span % 2 ? 0 : holds_rows(kind) ? 1 : width % BANK_BINS;
    struct tile_layout layout = { factoring, width, slots, width + holds_rows(kind), first_span, skew, 0 };

    layout.size = (int32_t)place_of(layout, positions - 1) + width;
    return layout;
}
