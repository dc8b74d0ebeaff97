/* IEEE binary16 in integer and float32 steps, which both compilers have and vectorise. */
#pragma once

#include "kernels/voxel.h"

VOXEL_FN float float_of_half(uint16_t half)
{
    uint32_t magnitude = (uint32_t)(half & 0x7fff) << 13;
    uint32_t finite = bits_of_float(float_of_bits(magnitude) * 0x1p112f); /* rebiases the exponent */
    uint32_t bits = magnitude >= 0x0f800000 ? magnitude | 0x7f800000 : finite;

    return float_of_bits(bits | (uint32_t)(half & 0x8000) << 16);
}

VOXEL_FN bool fits_half(float value)
{
    return !(fabsf(value) >= 65520.0f); /* from there up it rounds to Inf */
}

/* Rounds to nearest, ties to even. The value must fit, as NaN does. */
VOXEL_FN uint16_t half_of_float(float value)
{
    float magnitude = fabsf(value);
    uint32_t bits = bits_of_float(magnitude);
    uint32_t normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    uint32_t subnormal = bits_of_float(magnitude + 0.5f) - bits_of_float(0.5f); /* an ulp of 0.5 is 2^-24 */

    normal = is_finite_f(value) ? normal : 0x7e00;
    return (uint16_t)((magnitude < 0x1p-14f ? subnormal : normal) | (bits_of_float(value) >> 16 & 0x8000));
}
