/* Host buffers that are kept for the next job: a fresh one costs page faults, and pinning it far more. */
#pragma once

#include "freqnorm.h"

/* The pool maps at most `limit_bytes`, lent and idle together. Of those, `slack_bytes` are its own, for
 * lending blocks that are larger than was asked, so callers must keep their sum within the difference. */
void pool_start(struct freqnorm_context *context, size_t limit_bytes, size_t slack_bytes);

/* What a block of `bytes` adds to that sum. */
size_t pool_cost(size_t bytes);

/* Aligned to a page, and holding old data. nullptr if the system has no memory. */
void *pool_take(size_t bytes, bool for_device);

/* A block that is not to be touched. It costs no memory, and keeps the pool from mapping that much, so that
 * its holder can take as much from the heap. */
void *pool_stand_in(size_t bytes);

/* Returns the block's cost. */
size_t pool_give(void *memory);

/* Unmaps the blocks that have lain idle for that long. It may block on a device. */
void pool_trim(double idle_seconds);

size_t pool_mapped_bytes();
