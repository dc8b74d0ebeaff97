/* The socket that the server listens on: its own, or one that systemd passes. */
#pragma once

#include <sys/socket.h>

#include "common/error.h"

constexpr int ADDRESS_TEXT_BYTES = 128;

struct listener {
    struct sockaddr_storage address;
    socklen_t address_bytes;
    int fd;         /* -1 until it listens */
    bool inherited; /* systemd keeps it open across a restart */
};

/* Finds the address without binding it. */
[[nodiscard]] bool listener_resolve(struct listener *listener, const char *setting, struct error *err);
[[nodiscard]] bool listener_open(struct listener *listener, struct error *err);

/* Removes a Unix socket that listener_open() made. */
void listener_unlink(const struct listener *listener);

/* Whether it is a Unix socket whose file keeps other users out. One that is yet to be made counts as such. */
bool listener_is_private(const struct listener *listener);

/* Loopback or a Unix socket. */
bool address_is_local(const struct sockaddr *address);

/* "HOST:PORT", "[HOST]:PORT" or "unix:PATH". */
void listener_describe(const struct listener *listener, char text[ADDRESS_TEXT_BYTES]);
