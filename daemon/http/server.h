/* The HTTP server. The calls come in this order, from one thread. */
#pragma once

#include "settings.h"

/* Checks the address, the token, the certificate and the roots. The settings must outlive the server. */
[[nodiscard]] bool server_configure(const struct settings *settings, struct error *err);

/* Binds the address. Clients that connect wait until server_start(). */
[[nodiscard]] bool server_listen(struct error *err);

/* "http://HOST:PORT", "https://HOST:PORT" or "unix:PATH". */
const char *server_address();

/* The context must be in use, and admission have started. */
[[nodiscard]] bool server_start(struct error *err);

/* Takes no new work, and lets the accepted jobs go on. */
void server_drain();

/* While draining: whether no request is being answered or likely to be on its way. */
bool server_is_quiet();

/* Cuts every connection, and waits for its thread. */
void server_stop();

/* In place of server_stop() and server_free(), for a process that cannot wait for its threads: every client
 * that still waits gets this problem. */
void server_abandon(const struct error *err);

/* Safe after any step, failed or not. */
void server_free();
