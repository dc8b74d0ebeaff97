/* The colour maps, and the choice of the values that they span. */
#include "formats/picture/palette.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_WINDOW_SAMPLES = 8191 };

const char *const window_rule_names[] = { "both_ends", "symmetric", "from_zero", "zero_to_pi" };

/* Lightness changes steadily along each map, or away from its middle, so none relies on telling hues apart.
 */
static const struct palette palettes[] = {
    [CHANNEL_INTENSITY] = { WINDOW_BOTH_ENDS, 0.003, { 0x000000, 0x404040, 0x808080, 0xc0c0c0, 0xffffff } },
    [CHANNEL_SIGNED] = { WINDOW_SYMMETRIC, 0.005, { 0xb5e6ff, 0x2a76c9, 0x000000, 0xc9531f, 0xffdfa8 } },
    [CHANNEL_MAGNITUDE] = { WINDOW_FROM_ZERO, 0.003, { 0x000000, 0x4d1570, 0xb93a5e, 0xf68e3c, 0xfff7c2 } },
    [CHANNEL_FRACTION] = { WINDOW_FROM_ZERO, 0.003, { 0x000000, 0x14527a, 0x24a0ab, 0x8fe3c4, 0xffffff } },
    [CHANNEL_PHASE] = { WINDOW_ZERO_TO_PI, 0, { 0xfff0a0, 0xdba458, 0x86787a, 0x3a4a8c, 0x0a1038 } },
    [CHANNEL_SPECTRUM] = { WINDOW_BOTH_ENDS, 0.001, { 0x0c0626, 0x36468c, 0x1f918d, 0x74cf5a, 0xfff7a8 } },
};

const struct palette *palette_of(enum channel_kind kind)
{
    return &palettes[kind];
}

struct rgb palette_colour(const struct palette *palette, double share)
{
    double position = share * (PALETTE_STOPS - 1);
    int stop = (int)fmin(position, PALETTE_STOPS - 2);

    return rgb_mix(rgb_of(palette->stops[stop]), rgb_of(palette->stops[stop + 1]), position - stop);
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Leaves out zeros, and keeps the rest of a sparse map: a background must not set the window. */
static size_t sorted_sample(const float *values, size_t count, bool absolute, float *sample)
{
    size_t eligible = 0, taken = 0;

    for (size_t i = 0; i < count; i++)
        eligible += isfinite(values[i]) && values[i] != 0;
    size_t step = size_div_up(eligible, MAX_WINDOW_SAMPLES), wait = 0;

    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]) || values[i] == 0)
            continue;
        if (wait == 0) {
            sample[taken++] = absolute ? fabsf(values[i]) : values[i];
            wait = step;
        }
        wait--;
    }
    qsort(sample, taken, sizeof *sample, ascending);
    return taken;
}

struct window palette_window(const struct palette *palette, const float *values, size_t count)
{
    if (palette->window == WINDOW_ZERO_TO_PI)
        return (struct window){ 0, M_PI };

    float sample[MAX_WINDOW_SAMPLES];
    size_t taken = sorted_sample(values, count, palette->window != WINDOW_BOTH_ENDS, sample);

    if (taken == 0)
        return (struct window){ palette->window == WINDOW_SYMMETRIC ? -1 : 0, 1 };

    size_t clipped = (size_t)(palette->clipped * (double)taken);
    double low = sample[clipped], high = sample[taken - 1 - clipped];

    if (palette->window == WINDOW_SYMMETRIC)
        return (struct window){ -high, high };
    if (palette->window == WINDOW_FROM_ZERO)
        return (struct window){ 0, high };
    if (low == high) {
        low = sample[0];
        high = sample[taken - 1];
    }
    return low < high ? (struct window){ low, high } : (struct window){ fmin(0, low), fmax(0, high) };
}
