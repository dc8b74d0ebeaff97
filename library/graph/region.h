/* Host memory for many small things that end together, such as a graph and its schedules. */
#pragma once

#include <setjmp.h>

#include "common/error.h"
#include "common/size.h"

/* Start with one that is zeroed. */
struct region {
    struct region_block *last;
    size_t bytes; /* taken from the heap */
    struct error *err;
    jmp_buf escape;
};

/* Calls work(context), in which the calls below may be made. False if one of them failed, which ends `work`.
 */
[[nodiscard]] bool region_try(struct region *region, void (*work)(void *context), void *context,
                              struct error *err);

/* Zeroed, or a copy of `from` if that is not nullptr. */
void *region_take(struct region *region, size_t bytes, const void *from);
#define region_new(region, type, ...) ((type *)region_take(region, sizeof(type), &(type){ __VA_ARGS__ }))

/* Ends the work, with the failure that is already in `region->err`. */
[[noreturn]] void region_give_up(struct region *region);

void region_free(struct region *region);
