/* The CPU's 3D transforms, as struct backend wants them. */
#pragma once

#include "engine/backend.h"

[[nodiscard]] bool cpu_transform_plan(struct engine *engine, struct plan *plan, struct error *err);
[[nodiscard]] bool cpu_transform_fill(struct plan *plan, struct error *err);
void cpu_transform_free(struct engine *engine, struct plan *plan);
void cpu_transform_forward(struct lane *lane, const struct plan *plan, const float *volume, cfloat *spectrum,
                           void *work);
void cpu_transform_inverse(struct lane *lane, const struct plan *plan, cfloat *spectrum, float *volume,
                           void *work);
