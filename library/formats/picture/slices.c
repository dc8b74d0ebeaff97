/* The picture of a volume: for each channel a block with its name, its slices and a colour bar. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/picture/panel.h"
#include "formats/picture/picture.h"
#include "formats/picture/text.h"

/* Pixels. */
constexpr int MARGIN = 16;
constexpr int GAP = 8;
constexpr int TITLE_HEIGHT = 26;
constexpr int CAPTION_HEIGHT = 20;
constexpr int CAPTION_WIDTH = 132;
constexpr int BAR_WIDTH = 12;
constexpr int BAR_LABEL_WIDTH = 84;
constexpr int MIN_BAR_HEIGHT = 48;
constexpr int FOOTER_HEIGHT = 12;
constexpr int MIN_WIDTH = 640;
constexpr int MAX_WIDTH = 1400;

struct layout {
    struct panel panels[MAX_PANELS];
    int panel_count;
    size_t value_count; /* of all panels */
    int panels_height, block_width, block_height;
    int columns, rows; /* of blocks */
};

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int panel_pitch(const struct panel *panel)
{
    return larger(panel_width(panel), CAPTION_WIDTH) + GAP;
}

static struct layout plan_layout(const struct result *result)
{
    bool is_flat = result->n[0] == 1 || result->n[1] == 1 || result->n[2] == 1;
    int channels = (int)result->channels;
    int side = channels > 8 ? 160 : is_flat && channels <= 2 ? MAX_PANEL_SIDE : 320;
    struct layout layout = { .panels_height = MIN_BAR_HEIGHT, .block_width = BAR_WIDTH + BAR_LABEL_WIDTH };

    layout.panel_count = panels_plan(result, side, layout.panels);
    for (int i = 0; i < layout.panel_count; i++) {
        const struct panel *panel = &layout.panels[i];

        layout.value_count += panel->columns * panel->rows;
        layout.block_width += panel_pitch(panel);
        layout.panels_height = larger(layout.panels_height, panel->height);
    }
    layout.block_height = TITLE_HEIGHT + layout.panels_height + CAPTION_HEIGHT + MARGIN;
    layout.rows = (int)size_div_up(channels, (MAX_WIDTH - MARGIN) / layout.block_width);
    layout.columns = (int)size_div_up(channels, layout.rows);
    return layout;
}

static void draw_caption(struct canvas *canvas, const struct result *result, const struct panel *panel,
                         struct point at)
{
    if (result->n[panel->fixed] > 1)
        at.x += text_draw(canvas, at, TEXT_NOTE(TEXT_LEFT), "%c = %zu   ", 'x' + panel->fixed,
                          result->n[panel->fixed] / 2);
    at.x += text_draw(canvas, at, TEXT_NOTE(TEXT_LEFT), "%c" ARROW_RIGHT " ", 'x' + panel->across);
    if (result->n[panel->up] > 1)
        text_draw(canvas, at, TEXT_NOTE(TEXT_LEFT), "%c%s", 'x' + panel->up,
                  panel->top_down ? ARROW_DOWN : ARROW_UP);
}

static void draw_bar(struct canvas *canvas, const struct palette *palette, struct window window, int left,
                     int top, int height)
{
    static const char *const phases[] = { "0 bright", "pi/2 edge", "pi dark" };
    /* Enough digits to tell the ends of a narrow window apart. */
    double narrowness = fmax(fabs(window.low), fabs(window.high)) / (window.high - window.low);
    int digits = 3 + (int)fmax(0, log10(narrowness));

    for (int y = 0; y < height; y++)
        canvas_fill(canvas, left, top + y, BAR_WIDTH, 1, palette_colour(palette, 1 - y / (height - 1.0)));
    for (int i = 0; i < 3; i++) {
        struct point at = { left + BAR_WIDTH + 5, top + height - i * (height - 11) / 2.0 };
        double value = window.low + i * (window.high - window.low) / 2;

        if (fabs(value) < 1e-4 * (window.high - window.low))
            value = 0;
        bool is_plain = fabs(value) >= pow(10, digits) - 1 && fabs(value) < 1e6;

        if (palette->window == WINDOW_ZERO_TO_PI)
            text_draw(canvas, at, TEXT_NOTE(TEXT_LEFT), "%s", phases[i]);
        else
            text_draw(canvas, at, TEXT_NOTE(TEXT_LEFT), is_plain ? "%.*f" : "%.*g", is_plain ? 0 : digits,
                      value);
    }
}

static void draw_block(struct canvas *canvas, const struct layout *layout, const struct result *result,
                       size_t channel, float *values)
{
    const struct palette *palette = palette_of(result->channel_kinds[channel]);
    int left = MARGIN + (int)channel % layout->columns * layout->block_width;
    int top = MARGIN + (int)channel / layout->columns * layout->block_height + TITLE_HEIGHT;
    struct point title = { left, top - 11 };
    struct rgb shades[PANEL_SHADES];
    float *next = values;

    title.x += text_draw(canvas, title, TEXT_TITLE, "%s   ", result->channel_names[channel]);
    if (result->type == RESULT_COMPLEX64)
        text_draw(canvas, title, TEXT_NOTE(TEXT_LEFT), "log10 of the magnitude");
    for (int i = 0; i < PANEL_SHADES; i++)
        shades[i] = palette_colour(palette, i / (PANEL_SHADES - 1.0));
    for (int i = 0; i < layout->panel_count; i++) {
        panel_read(&layout->panels[i], result, channel, next);
        next += layout->panels[i].columns * layout->panels[i].rows;
    }
    struct window window = palette_window(palette, values, layout->value_count);

    for (int i = 0; i < layout->panel_count; i++) {
        const struct panel *panel = &layout->panels[i];

        panel_draw(panel, values, window, shades, canvas, left, top);
        draw_caption(canvas, result, panel, (struct point){ left, top + panel->height + CAPTION_HEIGHT - 2 });
        values += panel->columns * panel->rows;
        left += panel_pitch(panel);
    }
    draw_bar(canvas, palette, window, left, top, layout->panels_height);
}

static void draw_footer(struct canvas *canvas, const struct layout *layout, const struct result *result)
{
    const struct geometry *geometry = &result->geometry;
    struct text_style style = TEXT_NOTE(TEXT_LEFT);
    struct point at = { MARGIN, canvas->height - MARGIN };
    bool stretched = false;

    at.x += text_draw(canvas, at, style, "%zu x %zu x %zu %s", result->n[0], result->n[1], result->n[2],
                      result->in_frequency_space ? "frequencies, 0 in the middle" : "voxels");
    if (!result->in_frequency_space && geometry->spacing_known[0])
        at.x += text_draw(canvas, at, style, " of %.3g x %.3g x %.3g%s%s", geometry_spacing(geometry, 0),
                          geometry_spacing(geometry, 1), geometry_spacing(geometry, 2),
                          geometry->unit ? " " : "", geometry->unit ? unit_name(geometry->unit) : "");
    if (result->frames > 1)
        at.x += text_draw(canvas, at, style, ", first of %zu frames", result->frames);
    for (int i = 0; i < layout->panel_count; i++)
        stretched |= layout->panels[i].stretched;
    if (stretched)
        text_draw(canvas, at, style, ", not to scale");
}

bool picture_of_result(const struct result *result, struct bytes *png, struct error *err)
{
    struct layout layout = plan_layout(result);
    int width = larger(MARGIN + layout.columns * layout.block_width, MIN_WIDTH);
    int height = 2 * MARGIN + layout.rows * layout.block_height + FOOTER_HEIGHT;
    float *values = malloc(layout.value_count * sizeof *values);
    struct canvas canvas;

    if (!values || !canvas_create(&canvas, width, height)) {
        free(values);
        return canvas_no_memory(err);
    }
    for (size_t channel = 0; channel < result->channels; channel++)
        draw_block(&canvas, &layout, result, channel, values);
    free(values);
    draw_footer(&canvas, &layout, result);
    return canvas_finish(&canvas, png, err);
}
