/* What the values of a mask mean. */
#pragma once

#include "kernels/passes/input.h"

/* A voxel's weight, from 0 to 1, in a mask that has been surveyed. */
VOXEL_FN float mask_at(const struct samples *mask, size_t i)
{
    return (float)min_d(max_d(value_at(mask, i), 0), 1);
}
