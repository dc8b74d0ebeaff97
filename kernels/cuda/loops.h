/* The GPU's grid-stride loops around the passes. Every call only queues work on the stream. */
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/passes.h"
#include "kernels/relay.h"
#include "kernels/shells.h"

#ifdef __cplusplus
extern "C" {
#endif

constexpr int MAX_TALLY_BLOCKS = 2048;
constexpr int STATIC_SHARED_BYTES = 1024; /* more than any kernel has that also takes dynamic shared memory */

/* Where the blocks of a sweep meet. It starts zeroed, and each sweep leaves it fit for the next. */
struct sweep_scratch {
    struct tally tallies[MAX_TALLY_BLOCKS];
    unsigned long long histogram[HISTOGRAM_BINS];
    unsigned blocks_done, tickets;
    struct relay_progress progress[2][RELAY_MAX_GROUPS];
    struct report report;
};

struct cuda_queue {
    cudaStream_t stream;
    int multiprocessors, most_shared_bytes;
    bool launches_early;
    struct sweep_scratch *scratch;
    unsigned relays; /* launched so far */
};

/* Whether the code that the current device runs has await_previous_kernel(), as `launches_early` needs. */
bool cuda_kernels_await();

cudaError_t cuda_sweep(const struct cuda_queue *queue, const struct sweep *sweep);

/* The `groups` that cuda_shells() wants. */
int32_t cuda_shell_groups(const struct shells_args *args, int multiprocessors);
cudaError_t cuda_shells(const struct cuda_queue *queue, const struct shells_args *args);

#ifdef __cplusplus
}
#endif
