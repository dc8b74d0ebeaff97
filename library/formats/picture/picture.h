/* Results as PNG pictures for people to look at. The caller frees `png->data`. */
#pragma once

#include <jansson.h>

#include "base/chart.h"
#include "base/volume.h"
#include "common/error.h"

/* The three middle slices of each channel of the first frame. The picture's size, and the time that it takes,
 * are bounded whatever the volume's. */
[[nodiscard]] bool picture_of_result(const struct result *result, struct bytes *png, struct error *err);

/* A plot of the first of `frames` tables. Its member `unit`, which every table has, names the unit of length.
 */
[[nodiscard]] bool picture_of_table(const struct chart *chart, const json_t *table, size_t frames,
                                    struct bytes *png, struct error *err);
