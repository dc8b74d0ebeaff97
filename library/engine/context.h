/* The inside of a context: its engines, their health and the thread pool. */
#pragma once

#include "engine/backend.h"

struct health {
    double hang_seconds; /* 0 for never */
    pthread_mutex_t lock;
    atomic_bool failed;
    char cause[256];
};

/* The driver's calls for the thread's current CUDA context, or nullptr. Going back by cudaSetDevice() would
 * start a context, with its memory, on a GPU that the caller may never have used. */
struct device_switch {
    int (*get)(void **current);
    int (*set)(void *current);
};

struct freqnorm_context {
    struct engine engines[FREQNORM_MAX_DEVICES + 1]; /* the GPUs, then the CPU if it may be used */
    size_t gpu_count, engine_count;
    struct thread_pool *threads;
    struct health health;
    struct device_switch device_switch;
    char summary[1024];
};
