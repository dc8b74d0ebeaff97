/* The picture of a table, as its chart describes it. */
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
constexpr int COLOUR_THRESHOLD = 0xffb35c;
constexpr int MOST_TICKS = 10;
constexpr int DASH = 6;

constexpr double LEAST_FILL = 0.05;

static const uint32_t line_colours[MAX_CHART_LINES] = { 0x5cc8ff, 0x8fd18a, COLOUR_FAINT, 0xf07178 };

struct axis {
    double low, high, tick;
};

struct plot {
    struct canvas canvas;
    const struct chart *chart;
    const json_t *table, *frequencies, *lines[MAX_CHART_LINES];
    size_t shells;
    const char *unit;
    struct axis x, y;
};

static const json_t *member_of(const struct plot *plot, const char *name)
{
    return name ? json_object_get(plot->table, name) : nullptr;
}

/* NAN for a shell that cannot be drawn. Shell 0 is the mean, which would dwarf the rest. */
static double height_of(const struct plot *plot, int line, size_t shell)
{
    const json_t *value = json_array_get(plot->lines[line], shell);
    double height =
        plot->chart->scale == CHART_DECADES ? log10(json_number_value(value)) : json_number_value(value);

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

/* Ends with the first shell that reaches the limit. */
static size_t shells_to_draw(const struct plot *plot)
{
    const json_t *limit = member_of(plot, plot->chart->limit);
    size_t shells = shells_worth_drawing(member_of(plot, plot->chart->counts));

    while (limit && shells > 2 && frequency_of(plot, shells - 2) >= json_number_value(limit))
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

    for (int line = 0; line < MAX_CHART_LINES; line++) {
        for (size_t shell = 0; shell < plot->shells; shell++) {
            double height = height_of(plot, line, shell);

            low = fmin(low, height);
            high = fmax(high, height);
        }
    }
    plot->x = (struct axis){ 0, last, tick_for(last) };
    if (plot->chart->scale == CHART_UP_TO_ONE) {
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
    const struct chart *chart = plot->chart;
    const char *unit = plot->unit ? plot->unit : "unit of length";
    struct canvas *canvas = &plot->canvas;

    for (int i = first_tick(plot->x); i <= last_tick(plot->x); i++) {
        double x = place(plot, i * plot->x.tick, 0).x;

        canvas_fill(canvas, (int)x, TOP, 1, BOTTOM - TOP, rgb_of(COLOUR_RULE));
        text_draw(canvas, (struct point){ x, BOTTOM + 22 }, TEXT_NOTE(TEXT_CENTRE), "%g", i * plot->x.tick);
        if (i > 0 && chart->inverse)
            text_draw(canvas, (struct point){ x, BOTTOM + 39 }, TEXT_NOTE(TEXT_CENTRE), "(%.3g)",
                      1 / (i * plot->x.tick));
    }
    for (int i = first_tick(plot->y); i <= last_tick(plot->y); i++) {
        double value = i * plot->y.tick, y = place(plot, 0, value).y;

        canvas_fill(canvas, LEFT, (int)y, RIGHT - LEFT, 1, rgb_of(COLOUR_RULE));
        text_draw(canvas, (struct point){ LEFT - 10, y + 6 }, TEXT_NOTE(TEXT_RIGHT), "%s%g",
                  chart->scale == CHART_DECADES ? "1e" : "", value);
    }
    canvas_fill(canvas, LEFT, TOP, 1, BOTTOM - TOP, rgb_of(COLOUR_FAINT));
    canvas_fill(canvas, LEFT, BOTTOM, RIGHT - LEFT, 1, rgb_of(COLOUR_FAINT));
    text_draw(canvas, (struct point){ LEFT, TOP - 22 }, TEXT_TITLE, "%s", chart->title);
    if (chart->inverse)
        text_draw(canvas, (struct point){ (LEFT + RIGHT) / 2.0, BOTTOM + 58 }, TEXT_NOTE(TEXT_CENTRE),
                  "frequency, cycles per %s (%s)", unit, chart->inverse);
    else
        text_draw(canvas, (struct point){ (LEFT + RIGHT) / 2.0, BOTTOM + 48 }, TEXT_NOTE(TEXT_CENTRE),
                  "frequency, cycles per %s", unit);
}

static void draw_curve(struct plot *plot, int line)
{
    struct point pen = { NAN, NAN };
    double top = 0, bottom = 0; /* of what is drawn in the pen's column of pixels */

    for (size_t shell = 0; shell < plot->shells; shell++) {
        struct point next = place(plot, frequency_of(plot, shell), height_of(plot, line, shell));
        bool same_column = !isnan(pen.y) && floor(next.x) == floor(pen.x);

        /* A table may have millions of shells: within a column, draw only what reaches further. */
        if (!isnan(next.y) && (!same_column || next.y < top || next.y > bottom)) {
            canvas_line(&plot->canvas, isnan(pen.y) ? next : pen, next, line == 0 ? 2.2 : 1.4,
                        line_colours[line]);
            top = same_column ? fmin(top, floor(next.y)) : next.y;
            bottom = same_column ? fmax(bottom, ceil(next.y)) : next.y;
        }
        pen = next;
    }
}

static void draw_legend(struct plot *plot)
{
    struct point pen = { LEFT + 260, TOP - 22 };

    for (int line = 0; line < MAX_CHART_LINES; line++) {
        struct text_style style = TEXT_NOTE(TEXT_LEFT);

        style.colour = line_colours[line];
        if (plot->lines[line])
            pen.x += text_draw(&plot->canvas, pen, style, "%s", plot->chart->lines[line].label) + 16;
    }
}

static struct chart_miss miss_of(const struct plot *plot, const char *threshold)
{
    const char *status =
        json_string_value(json_object_get(member_of(plot, plot->chart->statuses), threshold));
    const struct chart_miss *misses = plot->chart->misses;

    for (int i = 0; status && i < MAX_CHART_MISSES && misses[i].status; i++)
        if (!strcmp(status, misses[i].status))
            return misses[i];
    return (struct chart_miss){ .label = "no crossing" };
}

/* The label goes where the curves are not: signal is high on the left, where noise is at its wildest. */
static void draw_threshold(struct plot *plot, const char *threshold, const json_t *length)
{
    const struct chart_miss miss = miss_of(plot, threshold);
    struct text_style style = TEXT_NOTE(miss.lies_below ? TEXT_RIGHT : TEXT_LEFT);
    double height = strtod(threshold, nullptr), y = place(plot, 0, height).y;
    struct point label = { miss.lies_below ? RIGHT - 6 : LEFT + 8, y - 8 };

    style.colour = COLOUR_THRESHOLD;
    for (int x = LEFT; x < RIGHT; x += 2 * DASH)
        canvas_fill(&plot->canvas, x, (int)y, DASH, 1, rgb_of(COLOUR_THRESHOLD));
    if (!json_is_number(length)) {
        text_draw(&plot->canvas, label, style, "%s: %s", threshold, miss.label);
        return;
    }
    struct point crossing = place(plot, 1 / json_number_value(length), height);

    canvas_line(&plot->canvas, crossing, crossing, 9, COLOUR_THRESHOLD);
    text_draw(&plot->canvas, label, style, "%s: %s %.4g %s", threshold, plot->chart->inverse,
              json_number_value(length), plot->unit ? plot->unit : "");
}

bool picture_of_table(const struct chart *chart, const json_t *table, size_t frames, struct bytes *png,
                      struct error *err)
{
    const char *unit = json_string_value(json_object_get(table, "unit")), *threshold;
    struct plot plot = { .chart = chart,
                         .table = table,
                         .frequencies = json_object_get(table, chart->frequencies),
                         .unit = unit && strcmp(unit, unit_name(UNIT_UNKNOWN)) != 0 ? unit : nullptr };
    const json_t *length;
    int line_count = 0;

    for (int line = 0; line < MAX_CHART_LINES; line++) {
        plot.lines[line] = member_of(&plot, chart->lines[line].column);
        line_count += plot.lines[line] != nullptr;
    }
    if (!canvas_create(&plot.canvas, WIDTH, HEIGHT))
        return canvas_no_memory(err);
    plot.shells = shells_to_draw(&plot);
    choose_axes(&plot);
    draw_axes(&plot);
    for (int line = MAX_CHART_LINES; line-- > 0;)
        draw_curve(&plot, line);
    if (line_count > 1)
        draw_legend(&plot);
    json_object_foreach((json_t *)member_of(&plot, chart->crossings), threshold, length)
        draw_threshold(&plot, threshold, length);
    if (frames > 1)
        text_draw(&plot.canvas, (struct point){ RIGHT, TOP - 22 }, TEXT_NOTE(TEXT_RIGHT),
                  "first of %zu frames", frames);
    return canvas_finish(&plot.canvas, png, err);
}
