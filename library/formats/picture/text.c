/* A small font of pen strokes, so that pictures need no font file. */
#include "formats/picture/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* A glyph is strokes with spaces between. A stroke is points, each the two digits x and y; "~" before a point
 * makes it the control point of a quadratic curve. y is 0 for descenders, 2 on the baseline, 6 at the top of
 * an "x" and 8 at the top of a digit. */
static const char *const glyphs[128] = {
    ['a'] = "1626~464542 4424~0403~0222~3243",
    ['b'] = "0802 04~0626~4644~4222~0204",
    ['c'] = "3626~0604~022232",
    ['d'] = "4842 44~4626~0604~0222~4244",
    ['e'] = "0444~4626~0604~022232",
    ['f'] = "38~181712 0636",
    ['g'] = "4642~402010 44~4626~0604~0222~4244",
    ['h'] = "0802 04~0626~464442",
    ['i'] = "0602 0808",
    ['j'] = "1611~1000 1818",
    ['k'] = "0802 360432",
    ['l'] = "0803~0212",
    ['m'] = "0602 05~1626~363532 35~4656~666562",
    ['n'] = "0602 04~0626~464442",
    ['o'] = "04~0626~4644~4222~0204",
    ['p'] = "0600 04~0626~4644~4222~0204",
    ['q'] = "4640 44~4626~0604~0222~4244",
    ['r'] = "0602 04~062636",
    ['s'] = "3616~0605~041424~3433~322202",
    ['t'] = "1713~1232 0636",
    ['u'] = "0604~0222~4244 4642",
    ['v'] = "062246",
    ['w'] = "0612365266",
    ['x'] = "0642 4602",
    ['y'] = "0622 4622~1000",
    ['z'] = "06460242",
    ['0'] = "05~0828~4845~4222~0205",
    ['1'] = "072822",
    ['2'] = "07~1828~4846~45240242",
    ['3'] = "0828~4847~4525~4544~422202",
    ['4'] = "280343 3532",
    ['5'] = "48080626~4644~422202",
    ['6'] = "38~0804~0222~4244~4626~0604",
    ['7'] = "084812",
    ['8'] = "25~0507~0828~4847~4525~0503~0222~4243~4525",
    ['9'] = "12~4246~4828~0806~0424~4446",
    ['.'] = "0202",
    [','] = "1201",
    [':'] = "0202 0606",
    ['-'] = "0535",
    ['+'] = "0545 2723",
    ['='] = "0646 0444",
    ['_'] = "0141",
    ['/'] = "0138",
    ['('] = "28~0605~0321",
    [')'] = "08~2625~2301",
    [1] = "0565 476543",
    [2] = "2228 062846",
    [3] = "2822 042244",
};

constexpr int BASELINE = 2;
constexpr int DIGIT_HEIGHT = 6;
constexpr int LETTER_GAP = 2;
constexpr int CURVE_STEPS = 4;

constexpr double X_UNIT = 0.86; /* of the y unit */

static const char *glyph_of(char letter)
{
    const char *glyph = glyphs[letter & 0x7f];

    return glyph ? glyph : "";
}

/* In x units, with the gap to the next letter. */
static int advance_of(char letter)
{
    int width = letter == ' ';

    for (const char *c = glyph_of(letter); *c; c += *c == ' ' || *c == '~' ? 1 : 2)
        if (*c != ' ' && *c != '~' && *c - '0' > width)
            width = *c - '0';
    return width + LETTER_GAP;
}

static struct point grid_point(const char *digits, struct point origin, double unit)
{
    return (struct point){ origin.x + (digits[0] - '0') * unit * X_UNIT,
                           origin.y - (digits[1] - '0' - BASELINE) * unit };
}

static struct point between(struct point a, struct point b, double share)
{
    return (struct point){ a.x + share * (b.x - a.x), a.y + share * (b.y - a.y) };
}

static void draw_glyph(struct canvas *canvas, const char *c, struct point origin, struct text_style style)
{
    double unit = style.height / DIGIT_HEIGHT, thickness = style.height / 9;

    while (*c) {
        struct point pen = grid_point(c, origin, unit);

        for (c += 2; *c && *c != ' '; c += 2) {
            bool curved = *c == '~';
            struct point start = pen, control = grid_point(c + curved, origin, unit);
            int steps = curved ? CURVE_STEPS : 1;

            c += curved ? 3 : 0;
            struct point end = grid_point(c, origin, unit);
            bool is_dot = start.x == end.x && start.y == end.y;

            for (int step = 1; step <= steps; step++) {
                double t = (double)step / steps;
                struct point next = between(between(start, control, t), between(control, end, t), t);

                canvas_line(canvas, pen, next, is_dot ? 1.7 * thickness : thickness, style.colour);
                pen = next;
            }
        }
        c += *c == ' ';
    }
}

double text_draw(struct canvas *canvas, struct point at, struct text_style style, const char *format, ...)
{
    double x_unit = style.height / DIGIT_HEIGHT * X_UNIT, width = 0;
    char text[160];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    for (const char *c = text; *c; c++)
        width += advance_of(*c) * x_unit;
    at.x -= style.align * (width - LETTER_GAP * x_unit) / 2;
    for (const char *c = text; *c; c++) {
        /* On the centre of a pixel, stems and baselines are sharp. */
        draw_glyph(canvas, glyph_of(*c), (struct point){ floor(at.x) + 0.5, floor(at.y) - 0.5 }, style);
        at.x += advance_of(*c) * x_unit;
    }
    return width;
}
