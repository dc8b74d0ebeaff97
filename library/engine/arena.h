/* Hands out offsets in one block, first fit. It touches no memory, so a rehearsal finds the block's size. */
#pragma once

#include <stddef.h>

constexpr int ARENA_ALIGNMENT = 512;
constexpr int ARENA_MAX_PIECES = 96;

struct arena {
    size_t peak_bytes; /* saturates at SIZE_MAX */
    size_t count;
    struct arena_piece {
        size_t start, end;
    } pieces[ARENA_MAX_PIECES]; /* in order */
};

size_t arena_take(struct arena *arena, size_t bytes);

/* Does nothing if no piece starts there. */
void arena_give(struct arena *arena, size_t offset);
