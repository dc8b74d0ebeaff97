/* The axes of all of a stack's values, as its description or the caller gives them. */
#pragma once

#include "formats/tiff/description.h"

constexpr int MAX_TIFF_AXES = 3 + MAX_PAGE_AXES;

/* Fastest first. */
struct tiff_axes {
    struct file_axis axes[MAX_TIFF_AXES];
    char letters[MAX_TIFF_AXES];
    size_t count;
};

/* Refuses a stack whose axes are in doubt, unless the options give them. */
[[nodiscard]] bool tiff_settle_axes(struct tiff_axes *axes, const struct tiff_description *description,
                                    const struct tiff_stack *stack, size_t file_bytes,
                                    const struct read_options *options, struct error *err);

/* Keeps for the writer which frames are channels. The axes must be within the limits. */
void tiff_note_frame_axes(const struct tiff_axes *axes, struct tiff_placement *placement);
