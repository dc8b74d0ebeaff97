/* Idle plans, most recently used first. */
#include "engine/plans.h"

#include <stdlib.h>

#include "graph/graph.h"

constexpr int MAX_IDLE_PLANS = 128;
/* Idle plans belong to no job, so they are part of the fixed allowance beside the budget. */
constexpr size_t MAX_IDLE_BYTES = 16 << 20;
constexpr size_t MAX_KEPT_BYTES = 1 << 20;
/* cuFFT's tables grow with the length, and it does not tell their size. */
constexpr int MAX_KEPT_LENGTH = 1 << 14;
constexpr int MAX_LENGTH_PLANNED = 1 << 20;

static void plan_free(struct engine *engine, struct plan *plan)
{
    engine->backend->plan_free(engine, plan);
    free(plan);
}

static void remove_idle(struct engine *engine, struct plan *plan)
{
    TAILQ_REMOVE(&engine->idle_plans, plan, link);
    engine->idle_plan_count--;
    engine->idle_plan_bytes -= plan->heap_bytes;
}

static struct plan *take_idle(struct engine *engine, const int32_t n[3])
{
    pthread_mutex_lock(&engine->lock);
    struct plan *plan = TAILQ_FIRST(&engine->idle_plans);

    while (plan && memcmp(plan->n, n, sizeof plan->n) != 0)
        plan = TAILQ_NEXT(plan, link);
    if (plan)
        remove_idle(engine, plan);
    pthread_mutex_unlock(&engine->lock);
    return plan;
}

[[nodiscard]] static bool may_plan(const struct engine *engine, const int32_t n[3], struct error *err)
{
    size_t least_bytes = size_mul(site_count(n), 2 * sizeof(float));

    if (longest_axis(n) > MAX_LENGTH_PLANNED)
        return fail(err, ERR_TOO_LARGE, "a transform of %dx%dx%d has an axis longer than %d", n[0], n[1],
                    n[2], MAX_LENGTH_PLANNED);
    if (least_bytes > engine->limit_bytes)
        return fail(err, ERR_TOO_LARGE, "a transform of %dx%dx%d needs %zu bytes or more, and %s allows %zu",
                    n[0], n[1], n[2], least_bytes, engine->name, engine->limit_bytes);
    return true;
}

struct plan *plan_borrow(struct engine *engine, const int32_t n[3], struct error *err)
{
    struct plan *plan = take_idle(engine, n);

    if (plan)
        return plan;
    if (!may_plan(engine, n, err))
        return nullptr;
    plan = calloc(1, sizeof *plan);
    if (!plan) {
        error_set(err, ERR_BUSY, "out of memory; try again later");
        return nullptr;
    }
    memcpy(plan->n, n, sizeof plan->n);
    engine_watch(engine);

    bool made = engine->backend->plan_make(engine, plan, err);

    engine_unwatch(engine);
    if (made)
        return plan;
    free(plan);
    return nullptr;
}

void plan_return(struct engine *engine, struct plan *plan)
{
    if (longest_axis(plan->n) > MAX_KEPT_LENGTH || plan->heap_bytes > MAX_KEPT_BYTES) {
        plan_free(engine, plan);
        return;
    }
    pthread_mutex_lock(&engine->lock);
    TAILQ_INSERT_HEAD(&engine->idle_plans, plan, link);
    engine->idle_plan_count++;
    engine->idle_plan_bytes += plan->heap_bytes;
    pthread_mutex_unlock(&engine->lock);
    plans_trim(engine, MAX_IDLE_PLANS);
}

void plans_trim(struct engine *engine, unsigned keep)
{
    pthread_mutex_lock(&engine->lock);
    while (engine->idle_plan_count > keep || engine->idle_plan_bytes > MAX_IDLE_BYTES) {
        struct plan *plan = TAILQ_LAST(&engine->idle_plans, plan_list);

        remove_idle(engine, plan);
        pthread_mutex_unlock(&engine->lock);
        plan_free(engine, plan);
        pthread_mutex_lock(&engine->lock);
    }
    pthread_mutex_unlock(&engine->lock);
}
