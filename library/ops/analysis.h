/* From a volume to its spectrum under a boundary, and from there back to space. */
#pragma once

#include "ops/step.h"

constexpr struct edges ENDLESS_MIRROR = { BOUNDARY_MIRROR, PARAM_UNSET };

struct analysis {
    struct spectrum_value spectrum;    /* of working values */
    struct spectrum_value smooth_rest; /* what the smooth boundary took out; else absent */
    const struct space *space;
    struct scalar_value level;
    struct crop crop;
};

bool uses_cosines(struct edges edges);

/* The size of the transform of a volume of size `n`. */
void transform_size(struct edges edges, const int32_t n[3], int32_t size[3]);

/* `volume` is surveyed, and `space` must outlive the analysis. */
struct analysis analyse(struct graph *g, struct volume_value volume, const struct space *space,
                        struct edges edges);

/* These give the volume times a multiplier, in its own units. This one is for a gain that is 0 at DC, or a
 * Riesz monomial, whose `power` may be nullptr. */
struct volume_value without_mean(struct graph *g, const struct analysis *analysis, struct gain gain,
                                 const int32_t power[3]);

/* For a gain that is 1 at DC. */
struct volume_value with_mean(struct graph *g, const struct analysis *analysis, struct gain_value gain);

/* The same as working values, where `is_1_at_dc` says which of the two it is. */
struct volume_value as_working_values(struct graph *g, const struct analysis *analysis,
                                      struct gain_value gain, bool is_1_at_dc);
