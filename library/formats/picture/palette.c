/* The colour maps, and the choice of the values that they span. */
#include "formats/picture/palette.h"

#include <math.h>
#include <stdlib.h>

constexpr int MAX_WINDOW_SAMPLES = 8191;

/* If the percentiles span less than this share of the range, a few points are all that there is to see. */
constexpr double ROUNDING_NOISE = 1e-5;

const char *const window_rule_names[] = { "both_ends", "symmetric", "from_zero", "zero_to_pi", "decades" };

/* Lightness changes steadily along each map, or away from its middle, so none relies on telling hues apart.
 */
static const struct palette palettes[] = {
    [CHANNEL_INTENSITY] = { WINDOW_BOTH_ENDS, 0.003, { 0x000000, 0x404040, 0x808080, 0xc0c0c0, 0xffffff } },
    [CHANNEL_SIGNED] = { WINDOW_SYMMETRIC, 0.003, { 0xb5e6ff, 0x2a76c9, 0x000000, 0xc9531f, 0xffdfa8 } },
    [CHANNEL_MAGNITUDE] = { WINDOW_FROM_ZERO, 0.003, { 0x000000, 0x4d1570, 0xb93a5e, 0xf68e3c, 0xfff7c2 } },
    [CHANNEL_FRACTION] = { WINDOW_FROM_ZERO, 0.003, { 0x000000, 0x14527a, 0x24a0ab, 0x8fe3c4, 0xffffff } },
    [CHANNEL_PHASE] = { WINDOW_ZERO_TO_PI, 0, { 0xfff0a0, 0xdba458, 0x86787a, 0x3a4a8c, 0x0a1038 } },
    [CHANNEL_SPECTRUM] = { WINDOW_DECADES, 0.001, { 0x0c0626, 0x36468c, 0x1f918d, 0x74cf5a, 0xfff7a8 } },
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

/* A background of zeros must not set the window. */
static bool counts(float value)
{
    return isfinite(value) && value != 0;
}

static struct window widened(enum window_rule rule, double low, double high)
{
    double largest = fmax(-low, high);

    if (rule == WINDOW_SYMMETRIC)
        return (struct window){ -largest, largest };
    if (rule == WINDOW_DECADES)
        return (struct window){ fmin(low, high - 1), high };
    if (rule == WINDOW_FROM_ZERO || low == high)
        return (struct window){ fmin(low, 0), fmax(high, 0) };
    return (struct window){ low, high };
}

struct window palette_window(const struct palette *palette, const float *values, size_t count)
{
    float sample[MAX_WINDOW_SAMPLES], least = INFINITY, most = -INFINITY;
    size_t counted = 0, taken = 0;

    if (palette->window == WINDOW_ZERO_TO_PI)
        return (struct window){ 0, M_PI };
    for (size_t i = 0; i < count; i++)
        if (counts(values[i])) {
            least = values[i] < least ? values[i] : least;
            most = values[i] > most ? values[i] : most;
            counted++;
        }
    if (counted == 0)
        return widened(palette->window, 0, palette->window == WINDOW_DECADES ? 0 : 1);
    for (size_t i = 0, wait = 0, step = size_div_up(counted, MAX_WINDOW_SAMPLES); i < count; i++)
        if (counts(values[i]) && wait-- == 0) {
            sample[taken++] = values[i];
            wait = step - 1;
        }
    qsort(sample, taken, sizeof *sample, ascending);

    size_t clipped = (size_t)(palette->clipped * (double)taken);
    double low = sample[clipped], high = sample[taken - 1 - clipped];

    if (high - low <= ROUNDING_NOISE * ((double)most - least))
        return widened(palette->window, least, most);
    return widened(palette->window, low, high);
}
