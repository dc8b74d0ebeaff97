/* What each path and method leads to. */
#pragma once

#include "http/connection.h"

/* Gives the operation if the request is a job that may go ahead. Anything else is answered here. */
const struct operation *route(struct connection *connection, const char *method, const char *path);
