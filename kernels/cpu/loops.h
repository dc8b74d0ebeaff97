/* The CPU's loops around the passes. */
#pragma once

#include "kernels/passes.h"
#include "kernels/shells.h"

/* Runs tasks on several threads: parallel_for(). */
struct thread_pool;
typedef void spread_fn(struct thread_pool *threads, size_t count,
                       void (*work)(void *context, size_t task, unsigned worker), void *context);

/* Results do not depend on the number of threads. */
void cpu_sweep(const struct sweep *sweep, spread_fn *spread, struct thread_pool *threads);
void cpu_shells(const struct shells_args *args, spread_fn *spread, struct thread_pool *threads);

/* The `groups` that cpu_shells() wants. */
int32_t cpu_shell_groups(const struct shells_args *args);
