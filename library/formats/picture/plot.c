/* The picture of a table: power or correlation against frequency. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/picture/picture.h"
#include "formats/picture/text.h"

/* Pixels: the picture, and the edges of the plot in it. */
constexpr int WIDTH = 900;
constexpr int HEIGHT = 540;
constexpr int LEFT = 76;
constexpr int RIGHT = 868;
constexpr int TOP = 56;
constexpr int BOTTOM = 474;
constexpr int COLOUR_CURVE = 0x5cc8ff;
constexpr int COLOUR_THRESHOLD = 0xffb35c;
constexpr int MOST_TICKS = 10;
constexpr int DASH = 6;

constexpr double LEAST_FILL = 0.05;

/* A table has the power, or the correlation, which a mask gives three more curves. The last lies on top. */
static const struct line {
    const char *column, *label;
    uint32_t colour;
    double thickness;
} lines[] = {
    { "randomized", "randomized", 0xf07178, 1.4 }, { "unmasked", "unmasked", COLOUR_FAINT, 1.4 },
    { "masked", "masked", 0x8fd18a, 1.4 },         { "correlation", "corrected", COLOUR_CURVE, 2.2 },
    { "power", "power", COLOUR_CURVE, 2.2 },
};

struct axis {
    double low, high, tick;
};

struct plot {
    struct canvas canvas;
    const json_t *table, *frequencies;
    size_t shells;
    bool is_power; /* the y axis is then log10 of the value */
    const char *unit;
    struct axis x, y;
};

/* NAN for a shell that cannot be drawn. Shell 0 is the mean, which would dwarf the rest. */
static double height_of(const struct plot *plot, const struct line *line, size_t shell)
{
    const json_t *value = json_array_get(json_object_get(plot->table, line->column), shell);
    double height = plot->is_power ? log10(json_number_value(value)) : json_number_value(value);

    return shell > 0 && json_is_number(value) && isfinite(height) ? height : NAN;
}

static double frequency_of(const struct plot *plot, size_t shell)
{
    return json_number_value(json_array_get(plot->frequencies, shell));
}

/* The last shells lie in the corners of the spectrum, and have too few bins to mean anything. */
static size_t shells_worth_drawing(const json_t *counts)
{
    size_t shells = 0;
    double fullest = 0;

    for (size_t shell = 0; shell < json_array_size(counts); shell++) {
        double count = json_number_value(json_array_get(counts, shell));

        fullest = fmax(fullest, count);
        if (count >= LEAST_FILL * fullest)
            shells = shell + 1;
    }
    return shells;
}

/* A correlation ends with the first shell that reaches Nyquist. */
static size_t shells_to_draw(const struct plot *plot)
{
    const double nyquist = json_number_value(json_object_get(plot->table, "nyquist"));
    size_t shells = shells_worth_drawing(json_object_get(plot->table, "count"));

    while (!plot->is_power && shells > 2 && frequency_of(plot, shells - 2) >= nyquist)
        shells--;
    return shells;
}

/* The least of 1, 2 or 5 times a power of ten that gives few enough ticks. */
static double tick_for(double span)
{
    double least = span / MOST_TICKS, decade = pow(10, floor(log10(least)));

    return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

static void choose_axes(struct plot *plot)
{
    double last = plot->shells > 1 ? frequency_of(plot, plot->shells - 1) : 1, low = NAN, high = NAN;

    for (const struct line *line = lines; line < lines + COUNT_OF(lines); line++) {
        for (size_t shell = 0; shell < plot->shells; shell++) {
            double height = height_of(plot, line, shell);

            low = fmin(low, height);
            high = fmax(high, height);
        }
    }
    plot->x = (struct axis){ 0, last, tick_for(last) };
    if (!plot->is_power) {
        plot->y = (struct axis){ fmin(floor(low / 0.2), 0) * 0.2, 1, 0.2 };
        return;
    }
    low = isnan(low) ? 0 : floor(low);
    high = fmax(ceil(high), low + 1);
    plot->y = (struct axis){ low, high, fmax(tick_for(high - low), 1) };
}

static struct point place(const struct plot *plot, double x, double y)
{
    return (struct point){ LEFT + (RIGHT - LEFT) * (x / plot->x.high) + 0.5,
                           BOTTOM - (BOTTOM - TOP) * (y - plot->y.low) / (plot->y.high - plot->y.low) + 0.5 };
}

static int first_tick(struct axis axis)
{
    return (int)ceil(axis.low / axis.tick - 1e-9);
}

static int last_tick(struct axis axis)
{
    return (int)floor(axis.high / axis.tick + 1e-9);
}

static void draw_axes(struct plot *plot)
{
    struct canvas *canvas = &plot->canvas;

    for (int i = first_tick(plot->x); i <= last_tick(plot->x); i++) {
        double x = place(plot, i * plot->x.tick, 0).x;

        canvas_fill(canvas, (int)x, TOP, 1, BOTTOM - TOP, rgb_of(COLOUR_RULE));
        text_draw(canvas, (struct point){ x, BOTTOM + 22 }, TEXT_NOTE(TEXT_CENTRE), "%g", i * plot->x.tick);
        if (i > 0 && !plot->is_power)
            text_draw(canvas, (struct point){ x, BOTTOM + 39 }, TEXT_NOTE(TEXT_CENTRE), "(%.3g)",
                      1 / (i * plot->x.tick));
    }
    for (int i = first_tick(plot->y); i <= last_tick(plot->y); i++) {
        double value = i * plot->y.tick, y = place(plot, 0, value).y;

        canvas_fill(canvas, LEFT, (int)y, RIGHT - LEFT, 1, rgb_of(COLOUR_RULE));
        text_draw(canvas, (struct point){ LEFT - 10, y + 6 }, TEXT_NOTE(TEXT_RIGHT), "%s%g",
                  plot->is_power ? "1e" : "", value);
    }
    canvas_fill(canvas, LEFT, TOP, 1, BOTTOM - TOP, rgb_of(COLOUR_FAINT));
    canvas_fill(canvas, LEFT, BOTTOM, RIGHT - LEFT, 1, rgb_of(COLOUR_FAINT));
    text_draw(canvas, (struct point){ LEFT, TOP - 22 }, TEXT_TITLE, "%s",
              plot->is_power ? "mean power in each shell" : "fourier shell correlation");
    text_draw(canvas, (struct point){ (LEFT + RIGHT) / 2.0, BOTTOM + (plot->is_power ? 48 : 58) },
              TEXT_NOTE(TEXT_CENTRE), "frequency, cycles per %s%s",
              plot->unit ? plot->unit : "unit of length", plot->is_power ? "" : " (resolution)");
}

static void draw_curve(struct plot *plot, const struct line *line)
{
    struct point pen = { NAN, NAN };
    double top = 0, bottom = 0; /* of what is drawn in the pen's column of pixels */

    for (size_t shell = 0; shell < plot->shells; shell++) {
        struct point next = place(plot, frequency_of(plot, shell), height_of(plot, line, shell));
        bool same_column = !isnan(pen.y) && floor(next.x) == floor(pen.x);

        /* A table may have millions of shells: within a column, draw only what reaches further. */
        if (!isnan(next.y) && (!same_column || next.y < top || next.y > bottom)) {
            canvas_line(&plot->canvas, isnan(pen.y) ? next : pen, next, line->thickness, line->colour);
            top = same_column ? fmin(top, floor(next.y)) : next.y;
            bottom = same_column ? fmax(bottom, ceil(next.y)) : next.y;
        }
        pen = next;
    }
}

static void draw_legend(struct plot *plot)
{
    struct point pen = { LEFT + 260, TOP - 22 };

    for (size_t i = COUNT_OF(lines); i-- > 0;) {
        struct text_style style = TEXT_NOTE(TEXT_LEFT);

        style.colour = lines[i].colour;
        if (json_object_get(plot->table, lines[i].column))
            pen.x += text_draw(&plot->canvas, pen, style, "%s", lines[i].label) + 16;
    }
}

/* The label goes where the curves are not: signal is high on the left, where noise is at its wildest. */
static void draw_threshold(struct plot *plot, const char *level, const json_t *resolution)
{
    const char *status = json_string_value(json_object_get(json_object_get(plot->table, "status"), level));
    const bool is_noise = status && !strcmp(status, "uncorrelated");
    struct text_style style = TEXT_NOTE(is_noise ? TEXT_RIGHT : TEXT_LEFT);
    double threshold = strtod(level, nullptr), y = place(plot, 0, threshold).y;
    struct point label = { is_noise ? RIGHT - 6 : LEFT + 8, y - 8 };

    style.colour = COLOUR_THRESHOLD;
    for (int x = LEFT; x < RIGHT; x += 2 * DASH)
        canvas_fill(&plot->canvas, x, (int)y, DASH, 1, rgb_of(COLOUR_THRESHOLD));
    if (!json_is_number(resolution)) {
        text_draw(&plot->canvas, label, style, "%s: %s", level, is_noise ? status : "above it up to nyquist");
        return;
    }
    struct point crossing = place(plot, 1 / json_number_value(resolution), threshold);

    canvas_line(&plot->canvas, crossing, crossing, 9, COLOUR_THRESHOLD);
    text_draw(&plot->canvas, label, style, "%s: resolution %.4g %s", level, json_number_value(resolution),
              plot->unit ? plot->unit : "");
}

bool picture_of_table(const json_t *table, struct bytes *png, struct error *err)
{
    const json_t *frames = json_object_get(table, "frames"), *resolution;
    const json_t *shown = json_is_array(frames) ? json_array_get(frames, 0) : table;
    const json_t *power = json_object_get(shown, "power");
    const char *unit = json_string_value(json_object_get(shown, "unit")), *level;
    struct plot plot = { .table = shown,
                         .frequencies = json_object_get(shown, "frequency"),
                         .is_power = power != nullptr,
                         .unit = unit && strcmp(unit, unit_name(UNIT_UNKNOWN)) != 0 ? unit : nullptr };

    if (!power && !json_object_get(shown, "correlation"))
        return fail(err, ERR_BAD_PARAMETER, "this table has no plot; ask for format=json");
    if (!canvas_create(&plot.canvas, WIDTH, HEIGHT))
        return canvas_no_memory(err);
    plot.shells = shells_to_draw(&plot);
    choose_axes(&plot);
    draw_axes(&plot);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        draw_curve(&plot, &lines[i]);
    if (json_object_get(shown, "masked"))
        draw_legend(&plot);
    json_object_foreach(json_object_get(shown, "resolution"), level, resolution)
        draw_threshold(&plot, level, resolution);
    if (json_array_size(frames) > 1)
        text_draw(&plot.canvas, (struct point){ RIGHT, TOP - 22 }, TEXT_NOTE(TEXT_RIGHT),
                  "first of %zu frames", json_array_size(frames));
    return canvas_finish(&plot.canvas, png, err);
}
