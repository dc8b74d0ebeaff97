/* A sorted list of the pieces in use. */
#include "engine/arena.h"

#include <assert.h>
#include <string.h>

#include "common/size.h"

size_t arena_take(struct arena *arena, size_t bytes)
{
    size_t start = 0, slot = 0;

    assert(arena->count < ARENA_MAX_PIECES);
    bytes = size_round_up(size_max(bytes, 1), ARENA_ALIGNMENT);
    while (slot < arena->count && arena->pieces[slot].start - start < bytes)
        start = arena->pieces[slot++].end;
    memmove(&arena->pieces[slot + 1], &arena->pieces[slot], (arena->count++ - slot) * sizeof *arena->pieces);
    arena->pieces[slot] = (struct arena_piece){ start, size_add(start, bytes) };
    arena->peak_bytes = size_max(arena->peak_bytes, arena->pieces[slot].end);
    return start;
}

void arena_give(struct arena *arena, size_t offset)
{
    for (size_t slot = 0; slot < arena->count; slot++) {
        if (arena->pieces[slot].start == offset) {
            memmove(&arena->pieces[slot], &arena->pieces[slot + 1],
                    (--arena->count - slot) * sizeof *arena->pieces);
            return;
        }
    }
}
