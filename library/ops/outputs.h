/* The channels that a step is to give. */
#pragma once

#include "ops/step.h"

void preset_outputs(struct step *step);

/* From their names, with commas between. */
[[nodiscard]] bool parse_outputs(struct step *step, const char *text, struct error *err);
