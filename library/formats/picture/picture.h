/* Results as PNG pictures for people to look at. The caller frees `png->data`. */
#pragma once

#include <jansson.h>

#include "base/volume.h"
#include "common/error.h"

/* The three middle slices of each channel of the first frame. The picture's size, and the time that it takes,
 * are bounded whatever the volume's. */
[[nodiscard]] bool picture_of_result(const struct result *result, struct bytes *png, struct error *err);

/* A plot of the JSON reply of `spectrum` or `fsc`; of its first frame, if it has several. */
[[nodiscard]] bool picture_of_table(const json_t *table, struct bytes *png, struct error *err);
