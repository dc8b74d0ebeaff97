/* Runs a recipe on an engine: rehearses it to plan and to find its memory, then performs it frame by frame.
 */
#pragma once

#include "engine/gate.h"

/* Test builds only. */
enum fault : int { FAULT_NONE, FAULT_FATAL, FAULT_HANG, FAULT_SLOW, FAULT_HELD };

struct run;

struct work {
    void (*recipe)(struct run *run, const void *context);
    const void *context;
    size_t frames;
    /* The result of one channel and frame: its size, and where it lies. */
    size_t n[3];
    size_t element_bytes; /* 2 means float16, which recipes still compute as float32 */
    size_t channel_stride, frame_stride;
    bool result_on_device; /* in the memory of the job's GPU, and aligned to an element */
    bool stops_at_gaps;    /* the run ends, with no result, at the first NaN or Inf voxel */
    enum fault fault;
};

struct outcome {
    const char *engine, *order, *fft;
    const char *fallback; /* why it is not on the GPU, or nullptr */
    int device;           /* -1 for the CPU */
    size_t engine_bytes;
    struct report report; /* counts over all frames; the last frame's threshold */
};

/* A job that one engine can never hold goes to the next. `work` must outlive the run. */
[[nodiscard]] struct run *run_plan(const struct work *work, struct placement *placement, struct error *err);

/* The host memory that run_perform() needs besides the result. */
size_t run_host_bytes(const struct run *run);
bool run_uses_device(const struct run *run);

/* The most that its plans will take from the heap. They hold it until run_free(). */
size_t run_heap_bytes(const struct run *run);

/* Whether it is so little work that it may pass other jobs. */
bool run_is_light(const struct run *run);

/* Fails with ERR_DEVICE_FULL if other programs hold the memory that it needs. */
[[nodiscard]] bool run_perform(struct run *run, void *host_memory, void *result,
                               const struct patience *patience, struct error *err);

const struct outcome *run_outcome(const struct run *run);
void run_free(struct run *run);
