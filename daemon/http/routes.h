/* What each path and method leads to. */
#pragma once

#include "http/connection.h"

/* Gives a new job if the request is one that may go ahead. Anything else is answered here. */
struct freqnorm_job *route(struct connection *connection, const char *method, const char *path);
