/* A relay does two sweeps in one launch, so that the second finds the first's results in the L2 cache. The
 * volume is cut into groups of slices, and a block takes one tile of one group in one of the sweeps. A block
 * waits only for those with lower numbers, and it draws its number when it starts: CUDA promises no order of
 * blocks, but those that have drawn are running. */
#pragma once

#include "kernels/divisor.h"

constexpr int RELAY_MAX_GROUPS = 1024;

struct relay {
    int32_t slices, groups;       /* slices in a group, of which the last may have fewer */
    struct divisor first, second; /* each sweep's tiles in a group */
    struct divisor both;
    int32_t lead;         /* tiles that the first sweep is ahead, so that the second seldom waits */
    struct divisor slots; /* groups in the ring of memory between the sweeps */
};

/* How many of a group's tiles the first sweep has written, and the second has read. */
struct relay_progress {
    unsigned written, read;
};

struct relay_turn {
    bool is_second;
    int32_t group, tile;
};

static inline int32_t relay_blocks(const struct relay *relay)
{
    return relay->groups * relay->both.value;
}

/* After the lead, the sweeps take turns, a group's worth of tiles at a time. */
VOXEL_FN struct relay_turn relay_turn_of(const struct relay *relay, int32_t block)
{
    const int32_t all_first = relay->groups * relay->first.value;
    const int32_t round = block < relay->lead ? 0 : quotient(block - relay->lead, relay->both);
    const int32_t within = block - relay->lead - round * relay->both.value;
    const bool in_first_half = within < relay->first.value;
    const int32_t first_before =
        relay->lead + round * relay->first.value + (in_first_half ? within : relay->first.value);
    struct relay_turn turn = { !in_first_half || first_before >= all_first, 0, first_before };

    if (turn.is_second)
        turn.tile = block - (first_before < all_first ? first_before : all_first);

    const struct divisor tiles = turn.is_second ? relay->second : relay->first;

    turn.group = quotient(turn.tile, tiles);
    turn.tile -= turn.group * tiles.value;
    return turn;
}
