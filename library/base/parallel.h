/* A context's pool of compute threads, shared by the CPU engine and the formats. Wherever one is passed,
 * nullptr stands for the calling thread alone. */
#pragma once

#include <stddef.h>

struct thread_pool;

/* Starts `threads` - 1 helpers; 0 means one thread for each CPU that the process may use. */
struct thread_pool *parallel_start(unsigned threads);
void parallel_stop(struct thread_pool *pool);
unsigned parallel_threads(const struct thread_pool *pool);

/* Calls `work` for every task below `count`, on this thread and on idle helpers, and returns when all are
 * done. `worker` is below both parallel_threads() and `count`, and no two running tasks of one call have the
 * same. Any number of threads may call it at once. */
void parallel_for(struct thread_pool *pool, size_t count,
                  void (*work)(void *context, size_t task, unsigned worker), void *context);

/* Around work that is faster on many threads only at the price of more work. The first says whether no other
 * caller is between the two. */
bool parallel_begin_costly(struct thread_pool *pool);
void parallel_end_costly(struct thread_pool *pool);
