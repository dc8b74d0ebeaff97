/* libmicrohttpd's two callbacks for a request. Both are called on the connection's own thread. */
#pragma once

#include <microhttpd.h>

/* Called for the headers, for each piece of the body, and for its end. */
enum MHD_Result request_step(void *unused, struct MHD_Connection *handle, const char *path,
                             const char *method, const char *version, const char *piece, size_t *piece_size,
                             void **state);

void request_ended(void *unused, struct MHD_Connection *handle, void **state,
                   enum MHD_RequestTerminationCode how);
