/* The inside of a run, for the files that carry out its steps. */
#pragma once

#include "engine/arena.h"
#include "engine/transform.h"

constexpr int MAX_RUN_PLANS = 8; /* two volumes, each with three faces */

struct run {
    const struct work *work;
    struct engine *engine;
    const struct backend *backend;
    struct plan *plans[MAX_RUN_PLANS];
    size_t plan_count;
    struct error plan_error;
    size_t fast_bytes, lean_bytes, staging_bytes;
    size_t steps; /* so far in this pass through the recipe */
    bool light;
    struct outcome outcome;

    /* One pass through the recipe. */
    struct lane *lane; /* nullptr in a rehearsal */
    bool lean, patches_counted;
    bool surveys_first; /* see struct riding_survey */
    const struct patience *patience;
    bool interrupted;
    size_t frame;
    struct arena arena;
    uintptr_t memory;
    unsigned char *staging, *result;
    size_t staged_bytes;
    struct report *report;
};

/* Whether steps are to be carried out: not in a rehearsal, and not for a client that has left. */
bool run_is_live(struct run *run);

/* If planning fails, this gives a plan that is good only for finishing the rehearsal. */
const struct plan *run_plan_for(struct run *run, const int32_t n[3]);

cfloat *run_take_bins(struct run *run, const struct lattice *lattice);
struct z_source z_source_of(const struct spectrum *spectrum);
void run_fused(struct run *run, const struct spectrum *spectrum, enum fused_sweep sweep, const void *args);
