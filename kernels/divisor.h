/* Division of a number below 2^31 by one that the host knows, as a product and a shift. */
#pragma once

#include <assert.h>

#include "kernels/voxel.h"

struct divisor {
    int32_t value, shift;
    uint32_t multiplier;
};

CONSTANT_FN struct divisor divisor_of(int32_t value)
{
    struct divisor divisor = { value, 0, 0 };

    assert(value > 0);
    while ((int64_t)1 << divisor.shift < value)
        divisor.shift++;
    divisor.multiplier = (uint32_t)((((uint64_t)1 << (31 + divisor.shift)) + value - 1) / value);
    return divisor;
}

VOXEL_FN int32_t quotient(int32_t number, struct divisor divisor)
{
    return (int32_t)((uint32_t)((uint64_t)(2u * number) * divisor.multiplier >> 32) >> divisor.shift);
}
