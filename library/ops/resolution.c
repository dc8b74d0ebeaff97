/* Low shells have so few bins that chance lifts them over a threshold, or drops them under it. So the curve
 * is read as stretches of shells at or above the threshold, of which only those count that chance cannot
 * explain.
 */
#include "ops/resolution.h"

#include <float.h>
#include <math.h>

/* -2 ln of the likelihood ratio against no correlation: five standard deviations. */
constexpr double CONVINCING = 25;

/* Of halves that are known to correlate, three will do for a stretch that begins where signal does. */
constexpr double CONVINCING_IF_EXPECTED = 9;

/* A dip in shells of fewer bins, which in a cube are the first eight, need not be the end of the signal. */
constexpr double FEW_BINS = 1000;

struct stretch {
    size_t first, end; /* rows; empty if there are no more */
    double evidence;
    double crossing; /* the frequency at which it ends; INFINITY if that is not by Nyquist */
};

static double cell(const json_t *column, size_t row)
{
    const json_t *value = json_array_get(column, row);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The first shell past Nyquist is still needed to interpolate. */
static bool is_in_reach(const struct curve *curve, size_t row)
{
    return row < json_array_size(curve->values) && cell(curve->frequencies, row - 1) <= curve->nyquist;
}

/* A corrected value has the scatter of two curves, and twice that where the mask's own correlation is 1. */
static double freedom_of(const struct curve *curve, size_t row)
{
    const bool is_corrected = curve->randomized && cell(curve->frequencies, row) >= curve->corrected_from;

    return (cell(curve->counts, row) - 1) * curve->share /
           (is_corrected ? 2 + 2 * fmax(cell(curve->randomized, row), 0) : 1);
}

/* The next from `row` on. Shells without a correlation are stepped over. Its evidence is that of its most
 * convincing start: -n ln(1 - c^2), for the mean correlation c over n degrees of freedom. */
static struct stretch next_stretch(const struct curve *curve, double threshold, size_t row)
{
    while (is_in_reach(curve, row) && !(cell(curve->values, row) >= threshold))
        row++;

    struct stretch stretch = { row, row, 0, INFINITY };
    double freedom = 0, sum = 0;

    for (; is_in_reach(curve, row); row++) {
        const double frequency = cell(curve->frequencies, row), value = cell(curve->values, row);
        const double bins = freedom_of(curve, row);

        if (value < threshold) {
            const double last_frequency = cell(curve->frequencies, stretch.end - 1);
            const double last = cell(curve->values, stretch.end - 1);
            const double at =
                last_frequency + (frequency - last_frequency) * (last - threshold) / (last - value);

            stretch.crossing = at <= curve->nyquist ? at : INFINITY;
            break;
        }
        if (isnan(value))
            continue;
        freedom += bins;
        sum += bins * (frequency < curve->corrected_from ? fmin(value, cell(curve->unmasked, row)) : value);
        stretch.end = row + 1;
        if (sum > 0)
            stretch.evidence =
                fmax(stretch.evidence, -freedom * log(fmax(1 - pow(sum / freedom, 2), DBL_EPSILON)));
    }
    return stretch;
}

json_t *curve_crossings(const struct curve *curve, double threshold)
{
    json_t *crossings = json_array();

    for (struct stretch stretch = next_stretch(curve, threshold, 1); isfinite(stretch.crossing);
         stretch = next_stretch(curve, threshold, stretch.end))
        json_array_append_new(crossings, json_real(stretch.crossing));
    return crossings;
}

static struct stretch next_convincing(const struct curve *curve, double threshold, size_t row)
{
    struct stretch stretch = next_stretch(curve, threshold, row);

    while (stretch.end > stretch.first &&
           stretch.evidence <
               (curve->is_expected && stretch.first == 1 ? CONVINCING_IF_EXPECTED : CONVINCING))
        stretch = next_stretch(curve, threshold, stretch.end);
    return stretch;
}

/* Whether the curve only dips between the two: in shells of few bins, and for less long than it recovers. */
static bool resumes(const struct curve *curve, struct stretch before, struct stretch after)
{
    return after.end - after.first > after.first - before.end && cell(curve->counts, before.end) < FEW_BINS;
}

bool curve_is_correlated(const struct curve *curve, double threshold)
{
    const struct stretch signal = next_convincing(curve, threshold, 1);

    return signal.end > signal.first;
}

struct resolution curve_resolution(const struct curve *curve, double threshold)
{
    struct stretch signal = next_convincing(curve, threshold, 1), next;

    if (signal.end == signal.first)
        return (struct resolution){ "uncorrelated", json_null() };
    while (resumes(curve, signal, next = next_convincing(curve, threshold, signal.end)))
        signal = next;
    return isfinite(signal.crossing) ? (struct resolution){ "resolved", json_real(1 / signal.crossing) }
                                     : (struct resolution){ "nyquist", json_null() };
}
