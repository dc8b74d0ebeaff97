/* Labels on a canvas: lower-case letters, digits and a little punctuation. */
#pragma once

#include "formats/picture/canvas.h"

#define ARROW_RIGHT "\x01"
#define ARROW_UP "\x02"
#define ARROW_DOWN "\x03"

enum text_align { TEXT_LEFT, TEXT_CENTRE, TEXT_RIGHT };

struct text_style {
    double height; /* of a digit, in pixels */
    uint32_t colour;
    enum text_align align;
};

#define TEXT_TITLE ((struct text_style){ 13.5, COLOUR_INK, TEXT_LEFT })
#define TEXT_NOTE(align) ((struct text_style){ 10.5, COLOUR_FAINT, align })

/* `at` is on the baseline. Returns the width drawn. */
double text_draw(struct canvas *canvas, struct point at, struct text_style style, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
