/* Tables as text. */
#pragma once

#include "formats/format.h"

/* `format` is FORMAT_JSON or FORMAT_CSV. The text is malloc'd. */
[[nodiscard]] bool table_to_text(const json_t *table, enum format format, struct bytes *text,
                                 struct error *err);
