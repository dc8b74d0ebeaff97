/* The place beneath a root where a result is to appear, whole or not at all. */
#pragma once

#include <sys/stat.h>

#include "problem.h"
#include "storage/transfer.h"

struct destination {
    int folder;       /* -1 until it is open */
    const char *name; /* within the path that it was opened by */
    bool overwrites;
};

/* Finds out before the work whether the result can go there. `old` is the file that it would replace, or has
 * a mode of 0. The caller closes the folder, even after a failure. */
[[nodiscard]] bool destination_open(struct destination *destination, const char *path, bool overwrites,
                                    struct stat *old, struct error *err);

/* `transfer` needs no descriptor. After a failure the folder is as it was. */
[[nodiscard]] bool destination_write(const struct destination *destination, const struct freqnorm_file *file,
                                     struct transfer transfer, struct error *err);
