/* From the tags of a TIFF file's first page to the meaning of all its pages. */
#pragma once

#include <tiffio.h>

#include "formats/tiff/description.h"

/* Reads whichever description the current directory has. May reorder the stack's pages. */
[[nodiscard]] bool tiff_describe(TIFF *tiff, struct tiff_stack *stack, struct tiff_description *description,
                                 struct error *err);

/* From the description and, where that is silent, the resolution tags. */
struct geometry tiff_geometry(TIFF *tiff, struct tiff_description description, bool has_slices);
