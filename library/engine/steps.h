/* What a recipe is made of. A recipe runs once as a rehearsal, where these steps only note their memory, and
 * then for each frame. So it never reads a buffer, and values that depend on the data stay in engine memory.
 */
#pragma once

#include "base/volume.h"
#include "engine/run.h"

/* In the lean order a recipe holds as little as it can. Both orders give the same bytes. */
bool run_is_lean(const struct run *run);

/* Engine memory with old data in it. All of it is given back at the end of a frame. */
void *run_take(struct run *run, size_t bytes);

/* Takes nullptr, and memory from run_result() or run_samples(), too. */
void run_give(struct run *run, const void *memory);

struct report *run_report(struct run *run);

/* True the first time in a frame: the one pass that is to count the bins that it patches. */
bool run_counts_patches(struct run *run);

void run_sweep(struct run *run, enum pass pass, int variant, struct extent extent, const void *args);

/* run_NAME(run, variant, extent, &args) for each pass. */
#define DECLARE_STEP(kind, name, variants)                                            \
    static inline void run_##name(struct run *run, int variant, struct extent extent, \
                                  const struct name##_args *args)                     \
    {                                                                                 \
        run_sweep(run, PASS_##name, variant, extent, args);                           \
    }
PASSES(DECLARE_STEP)

/* Where to compute a channel, and then handing it over, after which that memory is gone. */
void *run_result(struct run *run, size_t channel);
void run_emit(struct run *run, size_t channel, void *computed);

/* For results that are not volumes: copies to that offset in the frame's result. */
void run_fetch(struct run *run, size_t offset, const void *from, size_t bytes);

/* The current frame of a volume, or its only one. Its level is not yet surveyed. */
struct samples run_samples(struct run *run, const struct volume *volume);

static inline struct extent extent_of(const int32_t n[3])
{
    return (struct extent){ n[0], n[1], n[2] };
}

static inline int32_t longest_axis(const int32_t n[3])
{
    return (int32_t)size_max(n[0], size_max(n[1], n[2]));
}

static inline size_t site_count(const int32_t n[3])
{
    return voxel_count((size_t[]){ n[0], n[1], n[2] });
}

static inline float *run_take_volume(struct run *run, const int32_t n[3])
{
    return run_take(run, size_mul(site_count(n), sizeof(float)));
}
