/* Several volumes, tables and pictures as one zip file. */
#pragma once

#include "formats/table.h"

constexpr int MAX_MEMBERS = MAX_CHANNELS + 8;

/* One file of an archive: of a table if `table.frame` is set, and otherwise of a result. */
struct member {
    const char *stem; /* its name without the ending: ASCII, and never a client's text */
    enum format format;
    struct result result;
    struct table table;
    struct table_needs table_needs;
};

struct archive_needs {
    size_t memory_bytes; /* to lend */
    size_t heap_bytes;   /* taken only during archive_encode() */
};

/* The member for one channel of a result, named after it. */
struct member member_of_channel(const struct result *result, size_t channel, enum format format);

/* As writing_measure() and writing_encode(), for up to MAX_MEMBERS, which must have the same needs in both.
 */
[[nodiscard]] bool archive_measure(const struct member *members, size_t count, struct archive_needs *needs,
                                   struct error *err);
[[nodiscard]] bool archive_encode(struct thread_pool *threads, struct writing *writing,
                                  const struct member *members, size_t count, void *memory,
                                  struct error *err);
