/* Whether a volume has any frequency in a band that was asked for. */
#pragma once

#include "ops/step.h"

/* Fails if the gain is next to nothing at every bin. `name` and `length` are the parameter's. */
[[nodiscard]] bool check_band(const struct step *step, const char *name, double length, struct gain gain,
                              struct error *err);
