/* Moves a whole file into or out of memory, on several threads. */
#pragma once

#include "freqnorm.h"

struct transfer {
    int fd;
    unsigned threads; /* the most, the caller's included. All transfers share that many helpers, less one. */
    bool (*abandoned)(void *context); /* polled on the caller's thread */
    void *context;
};

/* Both return 0 or an errno: ECANCELED if abandoned, and ENODATA if the file ends early. */
[[nodiscard]] int transfer_read(struct transfer transfer, unsigned char *memory, size_t size);

/* To an empty file that is open for reading and writing. */
[[nodiscard]] int transfer_write(struct transfer transfer, const struct freqnorm_file *file);
