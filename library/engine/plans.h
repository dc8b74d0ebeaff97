/* Each engine's cache of plans. A plan is made outside any lock, so planning stalls no other job. */
#pragma once

#include "engine/backend.h"

[[nodiscard]] struct plan *plan_borrow(struct engine *engine, const int32_t n[3], struct error *err);
void plan_return(struct engine *engine, struct plan *plan);

/* Frees idle plans, the least recently used first, until `keep` are left. */
void plans_trim(struct engine *engine, unsigned keep);
