/* The zip container around files that are already written. They are stored, so their pieces become its own.
 */
#pragma once

#include "formats/format.h"

struct zip_entry {
    char name[64]; /* ASCII */
    struct writing file;
};

/* For entries that have up to `piece_count` pieces in all. */
size_t zip_memory(size_t entry_count, size_t piece_count);

/* The entries' pieces must stay where they are, but the entries need not. */
void zip_write(struct thread_pool *threads, struct writing *archive, const struct zip_entry *entries,
               size_t count, void *memory);
