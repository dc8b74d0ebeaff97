/* A run from planning to its last frame. */
#include "engine/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "engine/plans.h"
#include "engine/walk.h"
#include "graph/planner.h"

/* A run's cost is in voxels swept. An action costs some by itself, and a plan for its sines and cosines. */
constexpr size_t ACTION_COST = 1024;
constexpr size_t PLAN_BYTE_COST = 2;
constexpr size_t MAX_LIGHT_COST = 1 << 25;

/* Up to here a graph is part of the fixed allowance beside the budget. */
constexpr size_t SMALL_GRAPH_BYTES = 256 << 10;

/* Below this many bytes a frame is over before asking after the client could pay. */
constexpr size_t WORTH_INTERRUPTING_BYTES = (size_t)16 << 20;

struct run {
    const struct work *work;
    struct region region;
    struct graph graph;
    struct engine *engine;
    const struct backend *backend;
    struct plan_list plans; /* borrowed from the engine */
    const struct schedule *schedule;
    struct outcome outcome;

    struct lane *lane;
    const struct patience *patience;
    unsigned char *result;
    bool interrupted;
};

[[nodiscard]] static bool transform_for(void *context, const int32_t n[3], struct transform *transform,
                                        struct error *err)
{
    struct run *run = context;
    struct plan *plan = TAILQ_FIRST(&run->plans);

    while (plan && memcmp(plan->n, n, sizeof plan->n) != 0)
        plan = TAILQ_NEXT(plan, link);
    if (!plan) {
        plan = plan_borrow(run->engine, n, err);
        if (!plan)
            return false;
        TAILQ_INSERT_TAIL(&run->plans, plan, link);
    }
    *transform = (struct transform){ plan->pitch, plan->work_bytes, plan->fused, plan };
    return true;
}

static int32_t shell_groups(void *context, const struct shells_args *args)
{
    const struct run *run = context;

    return run->backend->shell_groups(run->engine, args);
}

[[nodiscard]] static const struct schedule *plan_within(struct run *run, size_t memory_bytes,
                                                        struct error *err)
{
    const bool is_host = run->backend->shares_host_memory;

    return plan_graph(&run->graph,
                      &(struct target){ is_host, is_host || run->work->result_on_device, memory_bytes, run,
                                        transform_for, shell_groups },
                      err);
}

[[nodiscard]] static bool plan_on(struct run *run, struct placement *placement, struct error *err)
{
    run->engine = engines_pick(placement, err);
    if (!run->engine)
        return false;
    run->backend = run->engine->backend;
    run->schedule = plan_within(run, run->engine->limit_bytes, err);
    if (!run->schedule)
        return false;
    if (run->schedule->engine_bytes > run->engine->limit_bytes)
        return fail(err, ERR_TOO_LARGE, "this job needs %zu bytes on %s, which allows %zu",
                    run->schedule->engine_bytes, run->engine->name, run->engine->limit_bytes);

    const struct plan *first = TAILQ_FIRST(&run->plans);

    run->outcome.engine = run->backend->name;
    run->outcome.device = run->engine->number;
    run->outcome.fft = !first ? "none" : first->fused ? "fused" : run->backend->library;
    return true;
}

static void leave_engine(struct run *run)
{
    for (struct plan *plan; (plan = TAILQ_LAST(&run->plans, plan_list));) {
        TAILQ_REMOVE(&run->plans, plan, link);
        plan_return(run->engine, plan);
    }
    if (run->engine)
        run->engine->jobs--;
}

static void record(void *context)
{
    struct run *run = context;

    run->work->record(&run->graph, run->work->context);
}

struct run *run_plan(const struct work *work, struct placement *placement, struct error *err)
{
    struct run *run = freqnorm_healthy(placement->owner, err) ? calloc(1, sizeof *run) : nullptr;

    if (!run) {
        if (freqnorm_healthy(placement->owner, err))
            error_set(err, ERR_BUSY, "the server is out of memory; try again later");
        return nullptr;
    }
    run->work = work;
    run->graph.region = &run->region;
    TAILQ_INIT(&run->plans);
    if (!region_try(&run->region, record, run, err)) {
        run_free(run);
        return nullptr;
    }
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

size_t run_host_bytes(const struct run *run)
{
    return run_uses_device(run) ? run->schedule->staging_bytes : run->schedule->engine_bytes;
}

size_t run_heap_bytes(const struct run *run)
{
    size_t bytes = run->region.bytes > SMALL_GRAPH_BYTES ? run->region.bytes : 0;

    for (const struct plan *plan = TAILQ_FIRST(&run->plans); plan; plan = TAILQ_NEXT(plan, link))
        bytes += plan->heap_bytes;
    return bytes;
}

bool run_is_light(const struct run *run)
{
    size_t voxels = run->work->voxels;

    for (const struct plan *plan = TAILQ_FIRST(&run->plans); plan; plan = TAILQ_NEXT(plan, link))
        voxels = size_max(voxels, site_count(plan->n));

    const size_t sweeping =
        size_mul(size_add(voxels, ACTION_COST), run->schedule->action_count * run->work->frames);

    return run->work->fault == FAULT_NONE &&
           size_add(sweeping, PLAN_BYTE_COST * run_heap_bytes(run)) <= MAX_LIGHT_COST;
}

[[nodiscard]] static bool fill_plans(struct run *run, struct error *err)
{
    patience_tell(run->patience, ACTIVITY_PLANNING);
    for (struct plan *plan = TAILQ_FIRST(&run->plans); plan && run->backend->plan_fill;
         plan = TAILQ_NEXT(plan, link))
        if (!run->backend->plan_fill(plan, err))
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
            engines_fail(run->engine->owner, "a test broke it");
        return freqnorm_healthy(run->engine->owner, err);
    case FAULT_HANG:
        for (run->lane->watched_since = start; freqnorm_healthy(run->engine->owner, err);)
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

/* Only the CPU works as it goes. A GPU has the whole frame queued within microseconds. */
static bool goes_on(void *context)
{
    struct run *run = context;
    const struct patience *patience = run->patience;

    if (run->work->stops_at_gaps && run->lane->report->nonfinite != run->lane->reported.nonfinite)
        return false;
    run->interrupted = run->schedule->engine_bytes > WORTH_INTERRUPTING_BYTES && patience->abandoned &&
                       patience->abandoned(patience->context);
    return !run->interrupted;
}

[[nodiscard]] static bool perform_frame(struct run *run, const struct walk *walk, struct error *err)
{
    if (!patience_holds(run->patience, err))
        return false;
    walk_schedule(run->schedule, walk);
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
    memcpy(total->found, after->found, sizeof total->found);
}

[[nodiscard]] static bool perform_frames(struct run *run, struct walk walk, struct error *err)
{
    const struct report *reported = &run->lane->reported;

    run->outcome.report = (struct report){};
    if (FREQNORM_FAULTS && !inject_fault(run, err))
        return false;
    for (; walk.frame < run->work->frames; walk.frame++) {
        struct report before = *reported;

        walk.result = run->result + walk.frame * run->work->frame_stride;
        walk.occasion = IF_SURVEYS_RIDE;
        if (!perform_frame(run, &walk, err))
            return false;
        if (reported->needs_survey_first != before.needs_survey_first) {
            before = *reported;
            walk.occasion = IF_SURVEYS_GO_FIRST;
            if (!perform_frame(run, &walk, err))
                return false;
        }
        add_growth(&run->outcome.report, &before, reported);
        if (run->work->stops_at_gaps && run->outcome.report.nonfinite > 0)
            return true;
    }
    for (int slot = 0; slot < MAX_ANNOUNCED && run->schedule->announced[slot]; slot++)
        snprintf(run->outcome.announced[slot], sizeof run->outcome.announced[slot], "%s",
                 run->schedule->announced[slot]);
    return true;
}

[[nodiscard]] static bool perform_schedule(struct run *run, void *host_memory, struct error *err)
{
    const bool on_device = run_uses_device(run);
    void *memory = host_memory;

    run->outcome.order = !on_device ? nullptr : run->schedule->is_lean ? "lean" : "fast";
    run->outcome.engine_bytes = run->schedule->engine_bytes;
    if (on_device &&
        !run->backend->allocate(run->lane, size_max(run->schedule->engine_bytes, 1), &memory, err))
        return false;

    bool done = perform_frames(run,
                               (struct walk){ .lane = run->lane,
                                              .engine_memory = memory,
                                              .staging = host_memory,
                                              .goes_on = on_device ? nullptr : goes_on,
                                              .context = run },
                               err);

    if (on_device)
        run->backend->release(run->lane, memory);
    return done;
}

/* After ERR_DEVICE_FULL. */
[[nodiscard]] static bool turn_lean(struct run *run, struct error *err)
{
    const struct schedule *lean =
        err->code == ERR_DEVICE_FULL && !run->schedule->is_lean ? plan_within(run, 0, err) : nullptr;

    run->schedule = lean ? lean : run->schedule;
    return lean;
}

/* Only with the engine to itself does it settle for the lean order where the fast one should fit. */
[[nodiscard]] static bool perform_admitted(struct run *run, bool alone, void *host_memory, struct error *err)
{
    size_t bytes = !run_uses_device(run) ? 0 : alone ? run->engine->limit_bytes : run->schedule->engine_bytes;

    run->lane = gate_enter(run->engine, bytes, run_is_light(run), run->patience, err);
    if (!run->lane)
        return false;

    bool done =
        fill_plans(run, err) && (perform_schedule(run, host_memory, err) ||
                                 (alone && turn_lean(run, err) && perform_schedule(run, host_memory, err)));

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
    if (!run)
        return;
    leave_engine(run);
    region_free(&run->region);
    free(run);
}
