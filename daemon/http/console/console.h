/* The web console's files, which the binary holds. */
#pragma once

#include "common/size.h"

/* False if `path` is neither "/" nor one of the files that the page loads. The content is static. */
bool console_asset(const char *path, struct bytes *content, const char **media_type);
