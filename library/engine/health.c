/* Whether a context's engines still work: fatal errors, and calls that do not return. */
#include <stdio.h>

#include "common/clock.h"
#include "engine/context.h"

void engines_fail(struct freqnorm_context *context, const char *cause)
{
    struct health *health = &context->health;

    pthread_mutex_lock(&health->lock);
    if (!health->failed)
        snprintf(health->cause, sizeof health->cause, "%s", cause);
    health->failed = true;
    pthread_mutex_unlock(&health->lock);
}

void engine_watch(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    if (engine->watched_calls++ == 0 && !engine->backend->shares_host_memory)
        engine->watched_since = clock_seconds();
    pthread_mutex_unlock(&engine->lock);
}

void engine_unwatch(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    engine->watched_since = --engine->watched_calls > 0 && engine->watched_since > 0 ? clock_seconds() : 0;
    pthread_mutex_unlock(&engine->lock);
}

static void check_watch(struct freqnorm_context *context, double since)
{
    if (since > 0 && clock_seconds() - since > context->health.hang_seconds)
        engines_fail(context, "it has not answered for hang_seconds");
}

bool freqnorm_healthy(struct freqnorm_context *context, struct error *err)
{
    if (!context)
        return err && fail(err, ERR_BAD_REQUEST, "`context` is a null pointer");
    for (size_t i = 0; context->health.hang_seconds > 0 && i < context->engine_count; i++) {
        const struct engine *engine = &context->engines[i];

        check_watch(context, engine->watched_since);
        for (unsigned lane = 0; lane < engine->lane_count; lane++)
            check_watch(context, engine->lanes[lane].watched_since);
    }
    return !context->health.failed ||
           (err &&
            fail(err, ERR_DEVICE_FAILED, "the GPU failed (%s); try again once the process has restarted",
                 context->health.cause));
}
