/* Tables as files. */
#pragma once

#include <jansson.h>

#include "base/chart.h"
#include "formats/format.h"

struct table {
    size_t frames;
    /* A new object, or nullptr with an error. */
    json_t *(*frame)(void *context, size_t frame, struct error *err);
    void *context;
    const struct chart *chart; /* for FORMAT_PNG */
};

struct table_needs {
    size_t text_bytes; /* to lend, for JSON or CSV */
    size_t heap_bytes; /* for one frame's values */
};

/* For frames that have the members of `outline`, and up to `rows` numbers in each of its arrays. */
struct table_needs table_measure(const json_t *outline, size_t rows, size_t frames);

/* `format` is FORMAT_JSON, FORMAT_CSV, or FORMAT_PNG, which needs no `memory`. */
[[nodiscard]] bool table_encode(struct writing *writing, enum format format, const struct table *table,
                                void *memory, size_t bytes, struct error *err);
