/* A run: a graph planned for an engine, and then performed there frame by frame. */
#pragma once

#include "engine/gate.h"
#include "graph/graph.h"

/* Test builds only. */
enum fault : int { FAULT_NONE, FAULT_FATAL, FAULT_HANG, FAULT_SLOW, FAULT_HELD };

struct run;

struct work {
    void (*record)(struct graph *graph, const void *context); /* what is done with one frame */
    const void *context;
    size_t frames;
    size_t frame_stride;   /* bytes from one frame's result to the next */
    size_t voxels;         /* of a frame, to weigh the work by */
    bool stops_at_gaps;    /* the run ends, with no result, at the first NaN or Inf voxel */
    bool result_on_device; /* in the memory of the job's GPU, and aligned to an element */
    enum fault fault;
};

struct outcome {
    const char *engine, *order, *fft;
    const char *fallback; /* why it is not on the GPU, or nullptr */
    int device;           /* -1 for the CPU */
    size_t engine_bytes;
    struct report report;              /* counts over all frames */
    char announced[MAX_ANNOUNCED][32]; /* the names of the report's `found`; empty where there is none */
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
