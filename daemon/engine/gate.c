/* The queue in front of an engine. */
#include "engine/gate.h"

#include "base/clock.h"

constexpr double POLL_SECONDS = 0.05;

bool patience_holds(const struct patience *patience, struct error *err)
{
    if (patience->abandoned && patience->abandoned(patience->context))
        return fail(err, ERR_ABANDONED, "the client left before its job was done");
    return engines_healthy(err);
}

static bool has_room(const struct engine *engine, size_t bytes)
{
    return engine->running < engine->lane_count && bytes <= engine->limit_bytes - engine->used_bytes;
}

struct lane *gate_enter(struct engine *engine, size_t bytes, const struct patience *patience,
                        struct error *err)
{
    struct waiter me;
    struct lane *lane = nullptr;
    bool patient = true;

    pthread_mutex_lock(&engine->lock);
    TAILQ_INSERT_TAIL(&engine->waiters, &me, link);
    engine->waiting++;
    while (patient && !(TAILQ_FIRST(&engine->waiters) == &me && has_room(engine, bytes))) {
        struct timespec until = clock_after(POLL_SECONDS);

        pthread_cond_timedwait(&engine->changed, &engine->lock, &until);
        pthread_mutex_unlock(&engine->lock);
        patient = patience_holds(patience, err);
        pthread_mutex_lock(&engine->lock);
    }
    TAILQ_REMOVE(&engine->waiters, &me, link);
    engine->waiting--;
    if (patient) {
        for (lane = engine->lanes; lane->taken; lane++)
            ;
        lane->taken = true;
        engine->running++;
        engine->used_bytes += bytes;
    }
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    return lane;
}

void gate_leave(struct lane *lane, size_t bytes)
{
    struct engine *engine = lane->engine;

    pthread_mutex_lock(&engine->lock);
    lane->taken = false;
    engine->running--;
    engine->used_bytes -= bytes;
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
}
