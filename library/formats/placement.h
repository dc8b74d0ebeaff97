/* A geometry in the terms of the format that is to hold it. */
#pragma once

#include "base/geometry.h"

/* Gives the same places in that world's coordinates. Those of WORLD_PLAIN stay as they are. */
void placement_turn_to(struct geometry *geometry, enum world world);

/* The directions at right angles that are nearest to the steps', with the same handedness. */
void placement_square_directions(const struct geometry *geometry, double directions[3][3]);
