/* Small helpers for the text that the program reads and writes. */
#pragma once

#include <time.h>

#include "common/error.h"
#include "common/text.h"

struct utc_text {
    char text[sizeof "2000-01-01T00:00:00Z"];
};

struct utc_text utc_text(time_t moment);

/* A small file as a string for free(), without a UTF-8 byte order mark. nullptr on failure, with a message
 * that begins with `purpose`. */
[[nodiscard]] char *text_file_read(const char *purpose, const char *path, struct error *err);
