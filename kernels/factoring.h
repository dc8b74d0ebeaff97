/* How a length splits into the radices that the GPU has butterflies for. */
#pragma once

#include "kernels/voxel.h"

constexpr int FFT_MAX_LENGTH = 1024;
constexpr int FFT_MAX_CONVOLUTION = 2 * FFT_MAX_LENGTH;
constexpr int FFT_MAX_RADIX = 16; /* every radix up to this has a butterfly, */
constexpr int FFT_MAX_PRIME = 31; /* and so has every prime up to this; a length has at most one larger */
constexpr int FFT_MAX_RADICES = 4;

struct radices {
    int32_t count, of[FFT_MAX_RADICES];
};

/* A length is the product of `outer` and a prime too large for a butterfly, or 1. By Rader's method that
 * prime's transform is a cyclic convolution of length prime - 1, which is padded if that has such a prime in
 * turn. */
struct factoring {
    struct radices outer, inner; /* inner: of the convolution */
    int32_t prime, convolution;  /* 1 and 0 if there is none */
};

CONSTANT_FN int32_t largest_prime_factor(int32_t n)
{
    for (int32_t factor = 2; factor * factor <= n;) {
        if (n % factor == 0)
            n /= factor;
        else
            factor++;
    }
    return n;
}

/* Splits n into `count` radices from `most` down, with the largest as small as can be. */
CONSTANT_FN bool split(int32_t n, int count, int32_t most,
                       int32_t *radices) // NOLINT(misc-no-recursion): 4 deep
{
    if (count == 0)
        return n == 1;
    for (radices[0] = 2; radices[0] <= most; radices[0]++)
        if (n % radices[0] == 0 && split(n / radices[0], count - 1, radices[0], radices + 1))
            return true;
    return false;
}

/* The fewest, largest first. */
CONSTANT_FN struct radices radices_of(int32_t n)
{
    struct radices radices = { 0, { 0 } };
    int32_t rest = 0;

    while (largest_prime_factor(n) > FFT_MAX_RADIX) {
        radices.of[radices.count] = largest_prime_factor(n);
        n /= radices.of[radices.count++];
    }
    while (!split(n, rest, FFT_MAX_RADIX, radices.of + radices.count))
        rest++;
    radices.count += rest;
    return radices;
}

/* The first length that holds the whole linear convolution and takes three small radices or fewer. */
CONSTANT_FN int32_t padded_convolution(int32_t length)
{
    int32_t padded = 2 * length - 1, radices[3] = {};

    while (!split(padded, 2, FFT_MAX_RADIX, radices) && !split(padded, 3, FFT_MAX_RADIX, radices))
        padded++;
    return padded;
}

CONSTANT_FN struct factoring factoring_of(int32_t n)
{
    const int32_t prime = largest_prime_factor(n) > FFT_MAX_PRIME ? largest_prime_factor(n) : 1;
    const int32_t convolution =
        largest_prime_factor(prime - 1) > FFT_MAX_PRIME ? padded_convolution(prime - 1) : prime - 1;
    const struct factoring factoring = { radices_of(n / prime), radices_of(prime > 1 ? convolution : 1),
                                         prime, convolution };

    return factoring;
}

/* Decimation in frequency leaves the digits of k reversed. What is left of k after them goes to `*k`. */
CONSTANT_FN uint32_t reversed_digits(struct radices radices, uint32_t *k)
{
    uint32_t reversed = 0;

    for (int digit = 0; digit < FFT_MAX_RADICES; digit++) { /* a fixed count, so that it unrolls */
        const uint32_t radix = digit < radices.count ? radices.of[digit] : 1;

        reversed = reversed * radix + *k % radix;
        *k /= radix;
    }
    return reversed;
}

/* The index of butterfly i's first leg, where legs are `span` apart. */
CONSTANT_FN uint32_t first_leg(uint32_t i, uint32_t radix, uint32_t span)
{
    return i / span * span * radix + i % span;
}
