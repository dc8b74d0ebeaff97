/* Admission to an engine: first come, first served, by lanes and by bytes of device memory. */
#pragma once

#include "engine/backend.h"

/* Asked now and then while a job waits or runs. */
struct patience {
    bool (*abandoned)(void *context); /* may be nullptr */
    void *context;
};

/* Fails if the client has left or the device has failed. */
[[nodiscard]] bool patience_holds(const struct patience *patience, struct error *err);

/* Waits for a lane and for `bytes` of the engine's limit. Asking for all of it gives the engine alone. */
[[nodiscard]] struct lane *gate_enter(struct engine *engine, size_t bytes, const struct patience *patience,
                                      struct error *err);
void gate_leave(struct lane *lane, size_t bytes);
