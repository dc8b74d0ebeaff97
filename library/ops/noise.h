/* The noise threshold of phase congruency. */
#pragma once

#include "ops/bands.h"

struct threshold {
    struct scalar_value working;  /* a float */
    struct scalar_value in_units; /* a double, in the voxels' own, if it was found */
};

struct noisy_bands {
    struct band first;
    int32_t scales;
    double multiplier;
};

/* `deviations` above the mean energy that the volume's noise has in the sum of those bands. It is measured in
 * the mask, if there is one. */
struct threshold noise_threshold(struct graph *g, const struct inputs *in, const struct analysis *analysis,
                                 struct noisy_bands bands, double deviations);

struct threshold given_threshold(struct graph *g, struct scalar_value level, double given);
