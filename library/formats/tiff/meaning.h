/* From the tags of a TIFF file's first page to the meaning of all its pages. */
#pragma once

#include "formats/tiff/description.h"
#include "formats/tiff/source.h"

/* Reads whichever description the current directory has. May reorder the stack's pages and leave some out,
 * unless they are to be kept. */
[[nodiscard]] bool tiff_describe(const struct tiff_source *source, struct tiff_stack *stack, bool keeps_pages,
                                 struct tiff_description *description, struct error *err);

/* From the description and, where that is silent, the resolution tags. */
struct geometry tiff_geometry(TIFF *tiff, struct tiff_description description, bool has_slices);
