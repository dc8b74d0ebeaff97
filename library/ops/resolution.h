/* Where a curve of correlations falls through a threshold, and which such place is the resolution. */
#pragma once

#include <jansson.h>

struct curve {
    const json_t *frequencies, *counts, *values; /* the columns of a table; a value may be null */
    double nyquist;
    double share; /* of the bins that are independent: 1, or less with a mask */
    /* With a mask, below this frequency the values are not corrected, and prove no more than `unmasked`. */
    double corrected_from;
    const json_t *unmasked, *randomized;
    bool is_expected; /* the halves correlate without their mask */
};

struct resolution {
    const char *status; /* "resolved", "nyquist" or "uncorrelated" */
    json_t *length;     /* a new number if resolved, else null */
};

/* A new array of the frequencies up to Nyquist at which the curve falls through the threshold. */
json_t *curve_crossings(const struct curve *curve, double threshold);

/* Whether it is anywhere at or above the threshold by more than chance. */
bool curve_is_correlated(const struct curve *curve, double threshold);

struct resolution curve_resolution(const struct curve *curve, double threshold);
