/* The one pool of compute threads, shared by the CPU engine and the encoders. */
#pragma once

#include <stddef.h>

/* Starts `threads` - 1 helpers; 0 means one thread for each CPU that the process may use. */
void parallel_start(unsigned threads);
void parallel_stop();
unsigned parallel_threads();

/* Calls `work` for every task below `count`, on this thread and on idle helpers, and returns when all are
 * done. `worker` is below both parallel_threads() and `count`, and no two running tasks of one call have the
 * same. Any number of threads may call it at once. Before parallel_start() it runs on the caller alone. */
void parallel_for(size_t count, void (*work)(void *context, size_t task, unsigned worker), void *context);
