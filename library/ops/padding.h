/* The flat planes around what a volume shows. */
#pragma once

#include "base/volume.h"

struct padding {
    int32_t planes[3][2]; /* along each axis, at its start and at its end */
};

/* Of a decoded volume: what goes if a face is taken off for as long as one holds a single value in each
 * frame. A volume of which no more than a line would be left has none. */
struct padding padding_of(const struct volume *volume);

/* Without one there is no padding. */
bool has_flat_face(const struct volume *volume);
