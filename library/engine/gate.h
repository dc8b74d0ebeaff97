/* Admission to an engine: first come, first served, by lanes and by bytes of device memory. Light jobs may
 * also pass the queue, in a lane of their own. */
#pragma once

#include "engine/backend.h"

enum activity { ACTIVITY_WAITING, ACTIVITY_PLANNING, ACTIVITY_COMPUTING };

/* A job's link to whoever waits for it. Each function may be nullptr. */
struct patience {
    bool (*abandoned)(void *context); /* asked now and then */
    void (*began)(void *context, enum activity activity);
    /* Asked while the job waits for a lane, as it has for `seconds`. It fails to end the wait. */
    bool (*may_wait)(void *context, double seconds, struct error *err);
    void *context;
    struct freqnorm_context *owner; /* whose failure ends a wait; may be nullptr */
    void *stream;                   /* the caller's, for a GPU's lane to queue on; nullptr for its own */
};

void patience_tell(const struct patience *patience, enum activity activity);

/* Fails if the client has left or the device has failed. */
[[nodiscard]] bool patience_holds(const struct patience *patience, struct error *err);

/* Waits for a lane and for `bytes` of the engine's limit. Asking for all of it gives the engine alone. */
[[nodiscard]] struct lane *gate_enter(struct engine *engine, size_t bytes, bool light,
                                      const struct patience *patience, struct error *err);
void gate_leave(struct lane *lane, size_t bytes);
