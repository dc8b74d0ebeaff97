/* The folders whose files clients may name, and the only way in which a client's path is opened. */
#pragma once

#include <jansson.h>

#include "problem.h"

/* `list` holds absolute paths between commas, or is nullptr. Each folder is held open from here on. */
[[nodiscard]] bool roots_open(const char *list, struct error *err);
void roots_close();

/* A new array of the folders, as they were listed. */
json_t *roots_json();

/* As open(), for an absolute path of which no step leads out of its root. */
int roots_open_beneath(const char *path, int flags);

/* Reports errno, after the path that `parameter` gave could not be used. The words are the same whatever is
 * or is not at that path. */
[[nodiscard]] bool roots_refuse(const char *parameter, struct error *err);
