/* Arithmetic on sizes that come from outside. It saturates, so an overflow fails the next limit check. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct bytes {
    const unsigned char *data;
    size_t size;
};

static inline size_t size_add(size_t a, size_t b)
{
    size_t sum;

    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t size_mul(size_t a, size_t b)
{
    size_t product;

    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t size_div_up(size_t size, size_t step)
{
    return size / step + (size % step != 0);
}

static inline size_t size_round_up(size_t size, size_t step)
{
    return size_mul(size_div_up(size, step), step);
}
