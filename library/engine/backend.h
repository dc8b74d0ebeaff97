/* What an engine is, and what the CPU's and the GPU's code each supply to make one. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "engine/placement.h"
#include "graph/fused_plan.h"
#include "kernels/passes.h"
#include "kernels/shells.h"

/* An engine's first lane is for light jobs alone. */
constexpr int MAX_LANES = 1 + 16;

/* Both transforms of one size. It serves one job at a time. */
struct plan {
    int32_t n[3];
    int32_t pitch; /* bins from one row of the half spectrum to the next */
    size_t work_bytes;
    size_t heap_bytes;              /* the most that it takes from the host's heap, once it is filled */
    const struct fused_plan *fused; /* nullptr for a library's */
    void *state;
    TAILQ_ENTRY(plan) link;
};

TAILQ_HEAD(plan_list, plan);

/* Room for one job on an engine: on a GPU, a stream. */
struct lane {
    struct engine *engine;
    bool taken;
    _Atomic double watched_since; /* 0 unless it is waiting for the device */
    struct report *report;        /* in engine memory */
    struct report reported;       /* as finish() last saw it */
    struct report host_report;    /* what `report` points at, if that is the host's memory */
    void *state;
};

struct waiter {
    size_t bytes; /* of the engine's limit */
    bool light;
    TAILQ_ENTRY(waiter) link;
};

struct engine {
    const struct backend *backend;
    struct freqnorm_context *owner;
    struct thread_pool *threads; /* its owner's */
    int number;
    char name[256];
    size_t total_bytes, limit_bytes;
    atomic_size_t held_bytes;
    atomic_uint jobs; /* planned and not yet done */
    void *state;
    _Atomic double watched_since; /* as a lane's, for the calls between engine_watch() and engine_unwatch() */

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    TAILQ_HEAD(, waiter) waiters;
    unsigned watched_calls, waiting, running, lane_count;
    size_t used_bytes;
    struct lane lanes[MAX_LANES];
    struct plan_list idle_plans;
    unsigned idle_plan_count;
    size_t idle_plan_bytes;
};

/* What only a GPU's backend has. */
struct gpu_calls {
    bool (*pin)(struct engine *engine, void *memory, size_t bytes);
    void (*unpin)(const struct engine *engine, void *memory);
    /* Whether the first plan for that size takes long enough to be worth a thread. */
    bool (*plans_slowly)(const struct engine *engine, const size_t n[3]);
    /* The number of the GPU, any of the machine's, that holds this byte, or -1. `managed` is the host's too.
     */
    int (*locate)(const struct engine *engine, const void *address, bool *managed);
    /* Whether a job on the GPU of that number can queue its work on a caller's stream, and wait for it. */
    bool (*check_stream)(int device, void *stream, struct error *err);
    /* Copies to the host behind the work on a caller's stream, which is of the current device, and waits. */
    bool (*fetch)(struct engine *engine, void *stream, void *to, const void *from, size_t bytes,
                  struct error *err);
    /* Until the next call the lane queues on that stream; on its own with nullptr. */
    void (*use_stream)(struct lane *lane, void *stream);
};

/* The calls on a lane may only queue their work. They keep their first failure for finish(). */
struct backend {
    const char *name;
    const char *library; /* that does the transforms that are not fused */
    /* If so, a job's memory is lent by the host, and allocate(), release() and upload() are not called. */
    bool shares_host_memory;
    const struct gpu_calls *gpu; /* nullptr for the CPU */

    void (*stop)(struct engine *engine);
    void (*trim)(struct engine *engine);
    bool (*plan_make)(struct engine *engine, struct plan *plan, struct error *err);
    /* Takes the plan's `heap_bytes`, so it comes after the job's admission. May be nullptr. */
    bool (*plan_fill)(struct plan *plan, struct error *err);
    void (*plan_free)(struct engine *engine, struct plan *plan);

    /* Fails with ERR_DEVICE_FULL if there is no room. */
    bool (*allocate)(struct lane *lane, size_t bytes, void **memory, struct error *err);
    void (*release)(struct lane *lane, void *memory);
    void (*upload)(struct lane *lane, void *to, const void *from, size_t bytes);
    void (*download)(struct lane *lane, void *to, const void *from, size_t bytes);

    /* Waits for all that is queued, and fetches the report. */
    bool (*finish)(struct lane *lane, struct error *err);
    void (*sweep)(struct lane *lane, const struct sweep *sweep);
    int32_t (*shell_groups)(const struct engine *engine, const struct shells_args *args);
    void (*shells)(struct lane *lane, const struct shells_args *args);

    /* Unscaled. The inverse destroys the spectrum. */
    void (*forward)(struct lane *lane, const struct plan *plan, const float *volume, cfloat *spectrum,
                    void *work);
    void (*inverse)(struct lane *lane, const struct plan *plan, cfloat *spectrum, float *volume, void *work);

    /* In their place, for a plan that is fused. */
    void (*fused)(struct lane *lane, const struct plan *plan, enum fused_sweep sweep, const void *args);

    /* Test builds: queues an error that only a new process recovers from. May be nullptr. */
    void (*break_device)(struct lane *lane);
};

/* Around a call outside any lane that a hung device would block. */
void engine_watch(struct engine *engine);
void engine_unwatch(struct engine *engine);

/* Makes freqnorm_healthy() false for good. */
void engines_fail(struct freqnorm_context *context, const char *cause);
