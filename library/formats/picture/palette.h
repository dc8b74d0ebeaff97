/* How each kind of channel is shown, in pictures and in the console: its colours and its range of values. */
#pragma once

#include "base/volume.h"
#include "formats/picture/canvas.h"

enum window_rule {
    WINDOW_BOTH_ENDS, /* from a low percentile to a high one */
    WINDOW_SYMMETRIC, /* the same, widened to have 0 in the middle */
    WINDOW_FROM_ZERO,
    WINDOW_ZERO_TO_PI,
    WINDOW_DECADES, /* both ends of a logarithm, at least 1 apart, so that a flat spectrum looks flat */
};

constexpr int PALETTE_STOPS = 5;

struct palette {
    enum window_rule window;
    double clipped;                /* the share of values that may lie beyond an end of the window */
    uint32_t stops[PALETTE_STOPS]; /* evenly spaced over the window */
};

struct window {
    double low, high; /* low < high */
};

extern const char *const window_rule_names[];

const struct palette *palette_of(enum channel_kind kind);

/* `share` goes from 0 to 1. */
struct rgb palette_colour(const struct palette *palette, double share);

/* Values that are not finite do not count. */
struct window palette_window(const struct palette *palette, const float *values, size_t count);
