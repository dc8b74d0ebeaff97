/* The arena's pieces never overlap, and room that is given back is used again. */
#include <stdint.h>

#include "engine/arena.h"
#include "tests/unit/check.h"

constexpr size_t UNIT = ARENA_ALIGNMENT;

static void a_piece_goes_into_the_first_gap_that_holds_it()
{
    struct arena arena = {};

    CHECK(arena_take(&arena, UNIT + 1) == 0);
    CHECK(arena_take(&arena, 0) == 2 * UNIT);
    arena_give(&arena, 0);
    CHECK(arena_take(&arena, 3 * UNIT) == 3 * UNIT);
    CHECK(arena_take(&arena, 2 * UNIT) == 0);
    CHECK(arena.peak_bytes == 6 * UNIT);
}

static void a_size_that_overflows_shows_in_the_peak()
{
    struct arena arena = {};

    arena_take(&arena, SIZE_MAX / 2);
    arena_take(&arena, SIZE_MAX / 2);
    arena_take(&arena, 1);
    CHECK(arena.peak_bytes == SIZE_MAX);
}

static void pieces_in_use_stay_apart()
{
    constexpr int SLOTS = 23;
    struct arena arena = {};
    struct arena_piece held[SLOTS] = {};

    for (size_t turn = 1; turn < 2000; turn++) {
        struct arena_piece *piece = &held[turn * turn % 997 % SLOTS];
        size_t bytes = 1 + turn * 7919 % (9 * UNIT);

        if (piece->end > 0)
            arena_give(&arena, piece->start);
        piece->start = arena_take(&arena, bytes);
        piece->end = piece->start + bytes;
        CHECK(piece->start % UNIT == 0 && piece->end <= arena.peak_bytes);
        for (const struct arena_piece *other = held; other < held + SLOTS; other++)
            CHECK(other == piece || other->end <= piece->start || piece->end <= other->start);
    }
}

int main()
{
    a_piece_goes_into_the_first_gap_that_holds_it();
    a_size_that_overflows_shows_in_the_peak();
    pieces_in_use_stay_apart();
    return check_status();
}
