/* Small helpers for the text that the program reads and writes. */
#pragma once

#include <jansson.h>
#include <time.h>

#include "base/error.h"

/* Flags for json_dumps(): fit for a header or a log line, with 0.1 printed as 0.1. */
constexpr size_t JSON_ONE_LINE = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);

struct utc_text {
    char text[sizeof "2000-01-01T00:00:00Z"];
};

struct utc_text utc_text(time_t moment);

bool text_starts_with(const char *text, const char *prefix);

/* A small file as a string for free(), without a UTF-8 byte order mark. nullptr on failure, with a message
 * that begins with `purpose`. */
[[nodiscard]] char *text_file_read(const char *purpose, const char *path, struct error *err);
