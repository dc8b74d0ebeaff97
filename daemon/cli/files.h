/* The files of `freqnormd run`. */
#pragma once

#include <sys/stat.h>

#include "common/size.h"
#include "problem.h"

/* Start with one that is zeroed. */
struct input_file {
    struct freqnorm_bytes content;
    struct stat identity;
    bool mapped;
};

/* Maps a regular file, and reads a pipe to its end. */
[[nodiscard]] bool input_open(struct input_file *input, const char *path, struct error *err);

/* Whether the path leads to this file, through links or not. */
bool input_is_at(const struct input_file *input, const char *path);

/* Safe on a zeroed input and after a failure. */
void input_close(struct input_file *input);

/* Finds out before the work whether the path can be written. */
[[nodiscard]] bool output_check(const char *path, struct error *err);

/* The name holds its old content or the whole new one, never a fragment. */
[[nodiscard]] bool output_write(const char *path, const struct freqnorm_file *file, struct error *err);
