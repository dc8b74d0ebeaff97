/* For the dialects that give each page its own place in the data set, of which the file may hold only some.
 */
#pragma once

#include "formats/tiff/description.h"

constexpr int PLACE_AXES = 4;

struct tiff_place {
    size_t along[PLACE_AXES];
    bool is_known;
};

/* Adds the axes of the box that the pages fill, and sorts the pages with the first axis fastest. If they fill
 * none, or it lacks some of `slices`, the description gets a doubt. */
[[nodiscard]] bool tiff_arrange_pages(struct tiff_description *description, struct tiff_stack *stack,
                                      const struct tiff_place *places, const char letters[PLACE_AXES],
                                      size_t slices, struct error *err);
