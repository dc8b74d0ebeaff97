/* The lines of a text header. */
#pragma once

#include "common/size.h"

/* Without white space at either end. */
struct bytes line_trimmed(const unsigned char *start, const unsigned char *end);

/* Moves `rest` past a line, gives that trimmed, and returns false if it has no end. */
bool line_next(struct bytes *rest, struct bytes *line);
