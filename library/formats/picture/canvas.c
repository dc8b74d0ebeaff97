/* Rectangles and lines on a canvas. */
#include "formats/picture/canvas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct rgb rgb_mix(struct rgb from, struct rgb to, double share)
{
    return (struct rgb){ (unsigned char)lrint(from.red + share * (to.red - from.red)),
                         (unsigned char)lrint(from.green + share * (to.green - from.green)),
                         (unsigned char)lrint(from.blue + share * (to.blue - from.blue)) };
}

bool canvas_no_memory(struct error *err)
{
    return fail(err, ERR_BUSY, "no memory is free for the picture; try again");
}

bool canvas_create(struct canvas *canvas, int width, int height)
{
    *canvas = (struct canvas){ width, height, 1 + (size_t)width * sizeof(struct rgb), nullptr };
    canvas->rows = malloc(canvas->row_bytes * (size_t)height);
    if (!canvas->rows)
        return false;
    canvas->rows[0] = 0;
    canvas_fill(canvas, 0, 0, width, 1, rgb_of(COLOUR_PAPER));
    for (int y = 1; y < height; y++)
        memcpy(canvas->rows + (size_t)y * canvas->row_bytes, canvas->rows, canvas->row_bytes);
    return true;
}

static int within(double position, int size)
{
    return position > size ? size : position > 0 ? (int)position : 0;
}

void canvas_fill(struct canvas *canvas, int left, int top, int width, int height, struct rgb colour)
{
    int right = within(left + width, canvas->width), bottom = within(top + height, canvas->height);

    for (int y = within(top, canvas->height); y < bottom; y++) {
        struct rgb *row = canvas_row(canvas, y);

        for (int x = within(left, canvas->width); x < right; x++)
            row[x] = colour;
    }
}

void canvas_line(struct canvas *canvas, struct point from, struct point to, double thickness, uint32_t colour)
{
    double reach = thickness / 2 + 0.5;
    double dx = to.x - from.x, dy = to.y - from.y, length2 = dx * dx + dy * dy;
    int left = within(fmin(from.x, to.x) - reach, canvas->width);
    int right = within(fmax(from.x, to.x) + reach + 1, canvas->width);
    int bottom = within(fmax(from.y, to.y) + reach + 1, canvas->height);

    for (int y = within(fmin(from.y, to.y) - reach, canvas->height); y < bottom; y++) {
        struct rgb *row = canvas_row(canvas, y);

        for (int x = left; x < right; x++) {
            double px = x + 0.5 - from.x, py = y + 0.5 - from.y, dot = px * dx + py * dy;
            double along = dot <= 0 ? 0 : dot >= length2 ? 1 : dot / length2;
            double across_x = px - along * dx, across_y = py - along * dy;
            double cover = reach - sqrt(across_x * across_x + across_y * across_y);

            if (cover > 0)
                row[x] = rgb_mix(row[x], rgb_of(colour), cover < 1 ? cover : 1);
        }
    }
}
