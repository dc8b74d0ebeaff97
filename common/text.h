/* Small helpers for text. */
#pragma once

#include <jansson.h>
#include <string.h>

/* Flags for json_dumps(): fit for a header or a log line, with 0.1 printed as 0.1. */
constexpr size_t JSON_ONE_LINE = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}
