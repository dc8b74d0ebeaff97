/* Cuts slices from a result and resamples them to pixels. */
#include "formats/picture/panel.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/half.h"

constexpr int MIN_SIDE = 12;
constexpr int MIN_LONG_SIDE = 24;
constexpr int LINE_HEIGHT = 48;
constexpr int MAX_VALUES_PER_PIXEL = 2;

static double cosine_between(const struct geometry *geometry, int a, int b)
{
    double cosine = 0;

    for (int i = 0; i < 3; i++)
        cosine += geometry->step[a][i] / geometry_spacing(geometry, a) *
                  (geometry->step[b][i] / geometry_spacing(geometry, b));
    return fmax(-1, fmin(1, cosine));
}

static int choose_axes(const size_t n[3], struct panel panels[MAX_PANELS])
{
    static const struct panel planes[MAX_PANELS] = {
        { .across = 0, .up = 1, .fixed = 2 },
        { .across = 0, .up = 2, .fixed = 1 },
        { .across = 1, .up = 2, .fixed = 0 },
    };

    if (n[0] > 1 && n[1] > 1 && n[2] > 1) {
        for (int i = 0; i < MAX_PANELS; i++)
            panels[i] = planes[i];
        return MAX_PANELS;
    }
    panels[0] = planes[n[2] == 1 ? 0 : n[1] == 1 ? 1 : 2];
    if (n[panels[0].across] == 1 && n[panels[0].up] > 1)
        panels[0] = (struct panel){ .across = panels[0].up, .up = 0, .fixed = panels[0].fixed };
    panels[0].top_down = n[2] == 1;
    return 1;
}

int panels_plan(const struct result *result, int side, struct panel panels[MAX_PANELS])
{
    int count = choose_axes(result->n, panels);
    double extent[3], lean[MAX_PANELS], height[MAX_PANELS], longest = 0;

    for (int axis = 0; axis < 3; axis++)
        extent[axis] = (double)result->n[axis] * geometry_spacing(&result->geometry, axis);
    for (int i = 0; i < count; i++) {
        double cosine = cosine_between(&result->geometry, panels[i].across, panels[i].up);
        double rise = result->n[panels[i].up] > 1 ? extent[panels[i].up] : 0;

        lean[i] = rise * (panels[i].top_down ? -cosine : cosine);
        height[i] = rise * sqrt(1 - cosine * cosine);
        longest = fmax(longest, fmax(extent[panels[i].across] + fabs(lean[i]), height[i]));
    }
    for (int i = 0; i < count; i++) {
        struct panel *panel = &panels[i];
        double across = extent[panel->across] / longest * side;
        double up = result->n[panel->up] > 1 ? height[i] / longest * side : LINE_HEIGHT;
        double larger = fmax(across, up);

        panel->stretched = !(across >= MIN_SIDE && up >= MIN_SIDE && larger >= MIN_LONG_SIDE);
        if (larger > 0 && larger < MIN_LONG_SIDE) {
            across = across / larger * side;
            up = up / larger * side;
        }
        panel->row_width = (int)lround(fmax(across, MIN_SIDE));
        panel->height = (int)lround(fmax(up, MIN_SIDE));
        panel->lean = panel->stretched ? 0 : (int)lround(lean[i] / longest * side);
        panel->columns = size_min(result->n[panel->across], MAX_VALUES_PER_PIXEL * (size_t)panel->row_width);
        panel->rows = size_min(result->n[panel->up], MAX_VALUES_PER_PIXEL * (size_t)panel->height);
    }
    return count;
}

int panel_width(const struct panel *panel)
{
    return panel->row_width + abs(panel->lean);
}

static float value_at(const struct result *result, size_t i)
{
    const float *floats = result->data;

    if (result->type == RESULT_FLOAT32)
        return floats[i];
    if (result->type == RESULT_FLOAT16)
        return float_of_half(((const uint16_t *)result->data)[i]);

    double real = floats[2 * i], imaginary = floats[2 * i + 1];

    return (float)(log(real * real + imaginary * imaginary) / (2 * M_LN10));
}

/* The voxel in the middle of cell `i`, of `cells` equal cells of an axis. */
static size_t middle_of(size_t i, size_t cells, size_t length)
{
    return cells == length ? i : (2 * i + 1) * length / (2 * cells);
}

void panel_read(const struct panel *panel, const struct result *result, size_t channel, float *values)
{
    const size_t *n = result->n, stride[3] = { 1, n[0], n[0] * n[1] };
    size_t slice = channel * result->frames * voxel_count(n) + n[panel->fixed] / 2 * stride[panel->fixed];

    for (size_t row = 0; row < panel->rows; row++) {
        size_t line = slice + middle_of(row, panel->rows, n[panel->up]) * stride[panel->up];

        for (size_t column = 0; column < panel->columns; column++) {
            size_t voxel = middle_of(column, panel->columns, n[panel->across]);

            *values++ = value_at(result, line + voxel * stride[panel->across]);
        }
    }
}

/* The two values under a pixel, and the share of the pixel that the second covers. Enlarged voxels thus stay
 * flat, and all look the same size. */
struct blend {
    size_t first, second;
    double share;
};

static struct blend blend_at(int pixel, int pixels, size_t values)
{
    double zoom = pixels / (double)values;
    double position = fmax((pixel + 0.5) / zoom - 0.5, 0);
    size_t first = (size_t)position;
    double share = (position - (double)first - 0.5) * fmax(zoom, 1) + 0.5;

    return (struct blend){ first, size_min(first + 1, values - 1), fmax(0, fmin(1, share)) };
}

static double mix(double first, double second, double share)
{
    return share <= 0 ? first : share >= 1 ? second : first + share * (second - first);
}

static double clip(double value, struct window window)
{
    return value > window.high ? window.high : value < window.low ? window.low : value;
}

static double row_value(const float *row, struct blend at, struct window window)
{
    return mix(clip(row[at.first], window), clip(row[at.second], window), at.share);
}

void panel_draw(const struct panel *panel, const float *values, struct window window,
                const struct rgb shades[PANEL_SHADES], struct canvas *canvas, int left, int top)
{
    double shades_per_value = (PANEL_SHADES - 1) / (window.high - window.low);
    struct blend across[MAX_PANEL_SIDE];

    for (int x = 0; x < panel->row_width; x++)
        across[x] = blend_at(x, panel->row_width, panel->columns);
    for (int y = 0; y < panel->height; y++) {
        int from_bottom = panel->height - 1 - y;
        struct blend up = blend_at(panel->top_down ? y : from_bottom, panel->height, panel->rows);
        const float *first = values + up.first * panel->columns,
                    *second = values + up.second * panel->columns;
        int indent = abs(panel->lean) * (panel->lean > 0 ? from_bottom : y) / panel->height;
        struct rgb *pixels = canvas_row(canvas, top + y) + left + indent;

        for (int x = 0; x < panel->row_width; x++) {
            double value =
                mix(row_value(first, across[x], window), row_value(second, across[x], window), up.share);

            if (!isnan(value)) /* where there is no data, the paper shows */
                pixels[x] = shades[(int)((value - window.low) * shades_per_value + 0.5)];
        }
    }
}
