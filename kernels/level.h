/* Stored voxels to working values and back. Working values have mean 0 and a peak between 1/2 and 1, so that
 * the FFT neither overflows nor spends its precision on the mean. */
#pragma once

#include "kernels/half.h"
#include "kernels/sample_type.h"

/* A result is working * factor[0] * factor[1], plus the mean if DC is kept. One float could not hold the
 * product for data near either end of the range. */
struct restoration {
    float factor[2];
    float mean;
};

struct level {
    struct restoration restoration; /* first, so that a level can stand for it */
    /* In stored units. `fill` stands in for NaN and Inf; `zero` and `lowest` mean 0 and the minimum. */
    double stored_mean, fill, zero, lowest;
    double pivot;      /* see survey_pivot() */
    double to_working; /* working = (stored - stored_mean) * to_working */
    double mean;       /* in the volume's units, as is 2^exponent, the size of a working 1 */
    double to_weight;  /* of a mask alone: see mask_at() */
    int exponent;
    float deviation; /* of the working values; 0 only if all are equal */
};

/* One frame in engine memory: dense, x fastest, in the machine's byte order. */
struct samples {
    const unsigned char *data;
    enum sample_type type;
    int32_t n[3];
    double slope, intercept;
    double low, high; /* in stored units: values beyond these count as these */
    struct level *level;
    const uint8_t *gaps; /* nullptr, or not 0 where a sample was NaN or Inf and has been filled in */
};

/* The CPU reads samples where they lie in the request, at any alignment. */
#ifdef __CUDACC__
#define SAMPLE_AT(type, data, i) (((const type *)(data))[i])
#else
#define SAMPLE_AT(type, data, i) \
    (((const struct __attribute__((packed, may_alias)) { type value; } *)(data))[i].value)
#endif

VOXEL_FN double stored_at(const unsigned char *data, int type, size_t i)
{
    switch (type) {
    case SAMPLE_U8:
        return data[i];
    case SAMPLE_I8:
        return SAMPLE_AT(int8_t, data, i);
    case SAMPLE_U16:
        return SAMPLE_AT(uint16_t, data, i);
    case SAMPLE_I16:
        return SAMPLE_AT(int16_t, data, i);
    case SAMPLE_U32:
        return SAMPLE_AT(uint32_t, data, i);
    case SAMPLE_I32:
        return SAMPLE_AT(int32_t, data, i);
    case SAMPLE_U64:
        return (double)SAMPLE_AT(uint64_t, data, i);
    case SAMPLE_I64:
        return (double)SAMPLE_AT(int64_t, data, i);
    case SAMPLE_F16:
        return float_of_half(SAMPLE_AT(uint16_t, data, i));
    case SAMPLE_F32:
        return SAMPLE_AT(float, data, i);
    default:
        return SAMPLE_AT(double, data, i);
    }
}

/* Clipped, unless it is NaN or Inf. */
VOXEL_FN double sample_at(const struct samples *samples, int type, size_t i)
{
    const double stored = stored_at(samples->data, type, i);
    const double clipped = min_d(max_d(stored, samples->low), samples->high);

    return type < SAMPLE_F16 || fabs(stored) <= DBL_MAX ? clipped : stored;
}

VOXEL_FN double finite_or(double value, double fill)
{
    return fabs(value) <= DBL_MAX ? value : fill;
}

VOXEL_FN float working_value(const struct level *level, double stored)
{
    return (float)((finite_or(stored, level->fill) - level->stored_mean) * level->to_working);
}

/* For a factor of mantissa * 2^exponent, with a mantissa from 1 to 2. */
VOXEL_FN struct restoration restoration_of(int32_t exponent, float mantissa, double mean)
{
    const int32_t bounded = exponent < -252  ? -252
                            : exponent > 252 ? 252
                                             : exponent,
                  first = (bounded + 252) / 2 - 126;
    const struct restoration restoration = { { power_of_2(first), mantissa * power_of_2(bounded - first) },
                                             (float)mean };

    return restoration;
}

VOXEL_FN float restored(const struct restoration *restoration, float working, bool keeps_mean)
{
    float mean = restoration->mean;

    return mul_add(working * restoration->factor[0], restoration->factor[1], keeps_mean ? mean : 0.0f);
}
