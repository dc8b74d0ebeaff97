/* One slice through the middle of a result: its shape in a picture, its values and its pixels. */
#pragma once

#include "formats/picture/palette.h"

constexpr int MAX_PANELS = 3;
constexpr int MAX_PANEL_SIDE = 512;
constexpr int PANEL_SHADES = 511; /* odd, so that 0 has the middle of a symmetric window */

struct panel {
    int across, up, fixed; /* axes of the volume */
    bool top_down;         /* `up` points down, as in any 2D image */
    int row_width, height; /* pixels */
    int lean;              /* how far the top row lies to the right of the bottom one, for skewed voxels */
    bool stretched;        /* too small to see in true proportions */
    size_t columns, rows;  /* of the values that it is drawn from */
};

/* Three panels for a volume and one for anything flatter, to one scale that makes none larger than `side`.
 * Returns how many. */
int panels_plan(const struct result *result, int side, struct panel panels[MAX_PANELS]);

int panel_width(const struct panel *panel);

/* Fills `values` with rows times columns. A complex value gives log10 of its magnitude. */
void panel_read(const struct panel *panel, const struct result *result, size_t channel, float *values);

void panel_draw(const struct panel *panel, const float *values, struct window window,
                const struct rgb shades[PANEL_SHADES], struct canvas *canvas, int left, int top);
