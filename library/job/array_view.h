/* A caller's array as a volume, and the memory that it reaches. */
#pragma once

#include "base/volume.h"
#include "engine/context.h"

/* The bytes from `first` to `last`, both included. With no `name` there are none. */
struct reach {
    const char *name;
    uintptr_t first, last;
    bool on_device;
};

/* Checks all that the description alone can tell. `name` is for messages. */
[[nodiscard]] bool array_view(const struct freqnorm_array *array, const char *name, struct volume *volume,
                              struct reach *reach, struct error *err);

/* Checks that the memory exists where it is said to be, and gives the number of the one GPU that holds any of
 * it, or -1. */
[[nodiscard]] bool reaches_locate(struct freqnorm_context *context, const struct reach *reaches, size_t count,
                                  int *device, struct error *err);
