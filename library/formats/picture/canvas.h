/* An RGB picture to draw on. Coordinates are pixels from the top left; what falls outside is left out. */
#pragma once

#include "common/error.h"
#include "common/size.h"

/* Colours are 0xRRGGBB. */
constexpr int COLOUR_PAPER = 0x1b1f27;
constexpr int COLOUR_RULE = 0x343b48;
constexpr int COLOUR_FAINT = 0xa3adbd;
constexpr int COLOUR_INK = 0xf0f3f8;

struct rgb {
    unsigned char red, green, blue;
};

struct point {
    double x, y;
};

struct canvas {
    int width, height;
    size_t row_bytes;
    unsigned char *rows; /* as PNG has them: a 0, for no filter, and then the pixels */
};

static inline struct rgb rgb_of(uint32_t colour)
{
    return (struct rgb){ colour >> 16, colour >> 8 & 0xff, colour & 0xff };
}

static inline struct rgb *canvas_row(const struct canvas *canvas, int y)
{
    return (struct rgb *)(canvas->rows + (size_t)y * canvas->row_bytes + 1);
}

/* `from` at share 0, `to` at 1. */
struct rgb rgb_mix(struct rgb from, struct rgb to, double share);

/* False if memory is short; canvas_no_memory() says so, and is false too. */
bool canvas_create(struct canvas *canvas, int width, int height);
[[nodiscard]] bool canvas_no_memory(struct error *err);

void canvas_fill(struct canvas *canvas, int left, int top, int width, int height, struct rgb colour);

/* Smooth, with round ends. */
void canvas_line(struct canvas *canvas, struct point from, struct point to, double thickness,
                 uint32_t colour);

/* Encodes the canvas (png.c), and frees it even if that fails. */
[[nodiscard]] bool canvas_finish(struct canvas *canvas, struct bytes *png, struct error *err);
