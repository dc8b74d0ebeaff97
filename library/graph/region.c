/* A list of blocks, each filled from its start. */
#include "graph/region.h"

#include <stdlib.h>
#include <string.h>

constexpr size_t BLOCK_BYTES = 32 << 10;
constexpr size_t MAX_BYTES = 16 << 20; /* one operation takes under a hundredth of this */

struct region_block {
    struct region_block *previous;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

bool region_try(struct region *region, void (*work)(void *context), void *context, struct error *err)
{
    region->err = err;
    if (setjmp(region->escape)) // NOLINT(cert-err52-cpp): the work holds nothing but this region's memory
        return false;
    work(context);
    return true;
}

void region_give_up(struct region *region)
{
    longjmp(region->escape, 1); // NOLINT(cert-err52-cpp)
}

static void add_block(struct region *region, size_t capacity)
{
    if (capacity > MAX_BYTES - region->bytes) {
        error_set(region->err, ERR_TOO_LARGE,
                  "this chain has too many steps and channels; send it in two parts");
        region_give_up(region);
    }

    struct region_block *block = malloc(sizeof *block + capacity);

    if (!block) {
        error_set(region->err, ERR_BUSY, "the server is out of memory; try again later");
        region_give_up(region);
    }
    *block = (struct region_block){ .previous = region->last, .capacity = capacity };
    region->last = block;
    region->bytes += capacity;
}

void *region_take(struct region *region, size_t bytes, const void *from)
{
    const size_t aligned = size_round_up(bytes, alignof(max_align_t));

    if (!region->last || aligned > region->last->capacity - region->last->used)
        add_block(region, size_max(aligned, BLOCK_BYTES));

    void *memory = region->last->bytes + region->last->used;

    region->last->used += aligned;
    return from ? memcpy(memory, from, bytes) : memset(memory, 0, bytes);
}

void region_free(struct region *region)
{
    while (region->last) {
        struct region_block *block = region->last;

        region->last = block->previous;
        free(block);
    }
    region->bytes = 0;
}
