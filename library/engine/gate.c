/* The queue in front of an engine. */
#include "engine/gate.h"

#include "common/clock.h"

constexpr double POLL_SECONDS = 0.05;

bool patience_holds(const struct patience *patience, struct error *err)
{
    if (patience->abandoned && patience->abandoned(patience->context))
        return fail(err, ERR_ABANDONED, "the client left before its job was done");
    return !patience->owner || freqnorm_healthy(patience->owner, err);
}

void patience_tell(const struct patience *patience, enum activity activity)
{
    if (patience->began)
        patience->began(patience->context, activity);
}

static bool has_room(const struct engine *engine, const struct waiter *waiter)
{
    return waiter->bytes <= engine->limit_bytes - engine->used_bytes;
}

static struct lane *common_lane_for(struct engine *engine, const struct waiter *waiter)
{
    for (unsigned i = 1; i < engine->lane_count && has_room(engine, waiter); i++)
        if (!engine->lanes[i].taken)
            return &engine->lanes[i];
    return nullptr;
}

/* Nobody passes a job that could go, so light jobs delay it by one of them at most. */
static struct lane *lane_for(struct engine *engine, const struct waiter *me)
{
    const struct waiter *first = TAILQ_FIRST(&engine->waiters);
    struct lane *common = common_lane_for(engine, first);

    if (common)
        return first == me ? common : nullptr;
    while (first && !(first->light && has_room(engine, first)))
        first = TAILQ_NEXT(first, link);
    return first == me && !engine->lanes[0].taken ? &engine->lanes[0] : nullptr;
}

struct lane *gate_enter(struct engine *engine, size_t bytes, bool light, const struct patience *patience,
                        struct error *err)
{
    struct waiter me = { .bytes = bytes, .light = light };
    struct lane *lane = nullptr;
    double start = clock_seconds();
    bool patient = true;

    patience_tell(patience, ACTIVITY_WAITING);
    pthread_mutex_lock(&engine->lock);
    TAILQ_INSERT_TAIL(&engine->waiters, &me, link);
    engine->waiting++;
    while (patient && !(lane = lane_for(engine, &me))) {
        struct timespec until = clock_after(POLL_SECONDS);

        pthread_cond_timedwait(&engine->changed, &engine->lock, &until);
        pthread_mutex_unlock(&engine->lock);
        patient =
            patience_holds(patience, err) &&
            (!patience->may_wait || patience->may_wait(patience->context, clock_seconds() - start, err));
        pthread_mutex_lock(&engine->lock);
    }
    TAILQ_REMOVE(&engine->waiters, &me, link);
    engine->waiting--;
    if (lane) {
        lane->taken = true;
        engine->running++;
        engine->used_bytes += bytes;
    }
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    if (lane && engine->backend->gpu)
        engine->backend->gpu->use_stream(lane, patience->stream);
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
