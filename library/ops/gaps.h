/* NaN and Inf voxels as no data. */
#pragma once

#include "graph/graph.h"

/* From a surveyed volume of floats to one that has `gaps`, and is yet to be surveyed. */
struct volume_value with_gaps_filled(struct graph *g, struct volume_value volume);
