/* A run from planning to its last frame. */
#include "engine/run.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/plans.h"
#include "engine/run_state.h"

/* A run's cost is in voxels swept. A step costs some by itself, and a plan for its sines and cosines. */
constexpr size_t STEP_COST = 1024;
constexpr size_t PLAN_BYTE_COST = 2;
constexpr size_t MAX_LIGHT_COST = 1 << 25;

const struct plan *run_plan_for(struct run *run, const int32_t n[3])
{
    static const struct plan stand_in = { .pitch = 1 };

    for (size_t i = 0; i < run->plan_count; i++)
        if (!memcmp(run->plans[i]->n, n, sizeof run->plans[i]->n))
            return run->plans[i];

    struct plan *plan = run->plan_error.code ? nullptr : plan_borrow(run->engine, n, &run->plan_error);

    if (!plan)
        return &stand_in;
    assert(!run->lane && run->plan_count < MAX_RUN_PLANS);
    return run->plans[run->plan_count++] = plan;
}

static void follow_recipe(struct run *run)
{
    run->arena.count = run->arena.peak_bytes = run->staged_bytes = run->steps = 0;
    run->patches_counted = false;
    run->report = run->lane ? run->lane->report : nullptr;
    run->work->recipe(run, run->work->context);
}

static size_t rehearse(struct run *run, bool lean)
{
    run->lean = lean;
    run->memory = ARENA_ALIGNMENT; /* any address but nullptr */
    follow_recipe(run);
    run->staging_bytes = run->staged_bytes;
    return run->arena.peak_bytes;
}

static size_t rehearsed_cost(const struct run *run)
{
    size_t voxels = voxel_count(run->work->n);

    for (size_t i = 0; i < run->plan_count; i++)
        voxels = size_max(voxels, site_count(run->plans[i]->n));
    return size_add(size_mul(size_add(voxels, STEP_COST), run->steps * run->work->frames),
                    PLAN_BYTE_COST * run_heap_bytes(run));
}

[[nodiscard]] static bool plan_on(struct run *run, struct placement *placement, struct error *err)
{
    run->engine = engines_pick(placement, err);
    if (!run->engine)
        return false;
    run->backend = run->engine->backend;
    run->plan_error.code = ERR_NONE;
    run->lean_bytes = rehearse(run, true);
    run->light = run->work->fault == FAULT_NONE && rehearsed_cost(run) <= MAX_LIGHT_COST;
    run->fast_bytes = run->backend->has_fast_order ? rehearse(run, false) : SIZE_MAX;
    if (run->plan_error.code) {
        *err = run->plan_error;
        return false;
    }
    if (run->lean_bytes > run->engine->limit_bytes)
        return fail(err, ERR_TOO_LARGE, "this job needs %zu bytes on %s, which allows %zu", run->lean_bytes,
                    run->engine->name, run->engine->limit_bytes);
    run->outcome.engine = run->backend->name;
    run->outcome.device = run->engine->number;
    run->outcome.fft = run->plan_count == 0 ? "none" : run->plans[0]->fused ? "fused" : run->backend->library;
    return true;
}

static void leave_engine(struct run *run)
{
    while (run->plan_count > 0)
        plan_return(run->engine, run->plans[--run->plan_count]);
    if (run->engine)
        run->engine->jobs--;
}

struct run *run_plan(const struct work *work, struct placement *placement, struct error *err)
{
    struct run *run = engines_healthy(err) ? calloc(1, sizeof *run) : nullptr;

    if (!run) {
        if (engines_healthy(err))
            error_set(err, ERR_BUSY, "the server is out of memory; try again later");
        return nullptr;
    }
    run->work = work;
    while (!plan_on(run, placement, err)) {
        if ((err->code != ERR_TOO_LARGE && err->code != ERR_DEVICE_FULL) ||
            !engines_offer_another(placement, err)) {
            run_free(run);
            return nullptr;
        }
        leave_engine(run);
    }
    if (!run_uses_device(run) && placement->refusal)
        run->outcome.fallback = error_code_name(placement->refusal);
    return run;
}

bool run_uses_device(const struct run *run)
{
    return !run->backend->shares_host_memory;
}

static bool fast_order_fits(const struct run *run)
{
    return run->fast_bytes <= run->engine->limit_bytes;
}

size_t run_host_bytes(const struct run *run)
{
    return run_uses_device(run)   ? run->staging_bytes
           : fast_order_fits(run) ? run->fast_bytes
                                  : run->lean_bytes;
}

size_t run_heap_bytes(const struct run *run)
{
    size_t bytes = 0;

    for (size_t i = 0; i < run->plan_count; i++)
        bytes += run->plans[i]->heap_bytes;
    return bytes;
}

bool run_is_light(const struct run *run)
{
    return run->light;
}

[[nodiscard]] static bool fill_plans(struct run *run, struct error *err)
{
    patience_tell(run->patience, ACTIVITY_PLANNING);
    for (size_t i = 0; run->backend->plan_fill && i < run->plan_count; i++)
        if (!run->backend->plan_fill(run->plans[i], err))
            return false;
    patience_tell(run->patience, ACTIVITY_COMPUTING);
    return true;
}

[[nodiscard]] static bool inject_fault(struct run *run, struct error *err)
{
    double start = clock_seconds();

    switch (run->work->fault) {
    case FAULT_FATAL:
        if (run->backend->break_device)
            run->backend->break_device(run->lane);
        else
            engines_fail("a test broke it");
        return engines_healthy(err);
    case FAULT_HANG:
        for (run->lane->watched_since = start; engines_healthy(err);)
            usleep(10000);
        return false;
    case FAULT_SLOW:
    case FAULT_HELD: /* until the client leaves */
        while ((run->work->fault == FAULT_HELD || clock_seconds() < start + 2) &&
               patience_holds(run->patience, err))
            usleep(10000);
        return true;
    default:
        return true;
    }
}

[[nodiscard]] static bool perform_frame(struct run *run, struct error *err)
{
    if (!patience_holds(run->patience, err))
        return false;
    follow_recipe(run);
    if (!run->backend->finish(run->lane, err))
        return false;
    return !run->interrupted || fail(err, ERR_ABANDONED, "the client left before its job was done");
}

static void add_growth(struct report *total, const struct report *before, const struct report *after)
{
    total->patched += after->patched - before->patched;
    total->overflowed += after->overflowed - before->overflowed;
    total->underflowed += after->underflowed - before->underflowed;
    total->nonfinite += after->nonfinite - before->nonfinite;
    total->empty_masks += after->empty_masks - before->empty_masks;
    total->negative_masks += after->negative_masks - before->negative_masks;
    total->thresholds += after->thresholds - before->thresholds;
    total->threshold = total->thresholds > 0 ? after->threshold : 0;
}

[[nodiscard]] static bool perform_frames(struct run *run, struct error *err)
{
    const struct report *reported = &run->lane->reported;

    run->outcome.report = (struct report){};
    if (FREQNORM_FAULTS && !inject_fault(run, err))
        return false;
    for (run->frame = 0; run->frame < run->work->frames; run->frame++) {
        struct report before = *reported;

        run->surveys_first = false;
        if (!perform_frame(run, err))
            return false;
        run->surveys_first = reported->needs_survey_first != before.needs_survey_first;
        if (run->surveys_first) {
            before = *reported;
            if (!perform_frame(run, err))
                return false;
        }
        add_growth(&run->outcome.report, &before, reported);
        if (run->work->stops_at_gaps && run->outcome.report.nonfinite > 0)
            break;
    }
    return true;
}

[[nodiscard]] static bool perform_in(struct run *run, bool lean, void *host_memory, struct error *err)
{
    void *memory = host_memory;

    run->lean = lean;
    run->outcome.order = !run->backend->has_fast_order ? nullptr : lean ? "lean" : "fast";
    run->outcome.engine_bytes = lean ? run->lean_bytes : run->fast_bytes;
    if (run_uses_device(run) && !run->backend->allocate(run->lane, run->outcome.engine_bytes, &memory, err))
        return false;
    run->memory = (uintptr_t)memory;
    run->staging = host_memory;

    bool done = perform_frames(run, err);

    if (run_uses_device(run))
        run->backend->release(run->lane, memory);
    return done;
}

/* Takes the fast order if it fits, and only with the engine to itself settles for the lean one. */
[[nodiscard]] static bool perform_admitted(struct run *run, bool alone, void *host_memory, struct error *err)
{
    bool fast = fast_order_fits(run);
    size_t bytes = !run_uses_device(run) ? 0
                   : alone               ? run->engine->limit_bytes
                   : fast                ? run->fast_bytes
                                         : run->lean_bytes;

    run->lane = gate_enter(run->engine, bytes, run->light, run->patience, err);
    if (!run->lane)
        return false;

    bool done = fill_plans(run, err) &&
                (perform_in(run, !fast, host_memory, err) ||
                 (alone && fast && err->code == ERR_DEVICE_FULL && perform_in(run, true, host_memory, err)));

    gate_leave(run->lane, bytes);
    run->lane = nullptr;
    return done;
}

bool run_perform(struct run *run, void *host_memory, void *result, const struct patience *patience,
                 struct error *err)
{
    run->result = result;
    run->patience = patience;

    return perform_admitted(run, false, host_memory, err) ||
           (err->code == ERR_DEVICE_FULL && perform_admitted(run, true, host_memory, err));
}

const struct outcome *run_outcome(const struct run *run)
{
    return &run->outcome;
}

void run_free(struct run *run)
{
    if (run)
        leave_engine(run);
    free(run);
}
