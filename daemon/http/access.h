/* Who may use the server: whoever has the token or, where there is none, anyone but another site's web page.
 */
#pragma once

#include "http/connection.h"
#include "http/listener.h"

/* Reads the token, and refuses an address that would be open to the network without one. */
[[nodiscard]] bool access_configure(const struct settings *settings, const struct listener *listener,
                                    struct error *err);

/* Fails with ERR_UNAUTHORIZED or ERR_FORBIDDEN. */
[[nodiscard]] bool access_check(const struct connection *connection, struct error *err);
