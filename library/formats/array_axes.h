/* Which axes of an array in NumPy's order count: the same for an npy file and for a caller's array. */
#pragma once

#include "formats/format.h"

struct array_axes {
    size_t count;
    size_t kept[4];   /* places among the array's axes, slowest first */
    size_t of_frames; /* an index into `kept`, or SIZE_MAX */
};

/* Drops axes of length 1 while there are too many. `name` is for messages. */
[[nodiscard]] bool array_axes_choose(struct array_axes *axes, size_t count, const size_t *lengths,
                                     enum frame_axis frame_axis, const char *name, struct error *err);
