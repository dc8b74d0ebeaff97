/* Parses, binds and describes the listening address. */
#include "http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "text.h"

static const char *unix_path(const struct listener *listener)
{
    return ((const struct sockaddr_un *)&listener->address)->sun_path;
}

[[nodiscard]] static bool resolve_unix(struct listener *listener, const char *path, struct error *err)
{
    struct sockaddr_un *address = (struct sockaddr_un *)&listener->address;

    if (!*path || strlen(path) >= sizeof address->sun_path)
        return fail(err, ERR_BAD_PARAMETER, "listen: the path of a Unix socket must have 1 to %zu bytes",
                    sizeof address->sun_path - 1);
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, path, strlen(path) + 1);
    listener->address_bytes = sizeof *address;
    return true;
}

[[nodiscard]] static bool resolve_tcp(struct listener *listener, const char *setting, struct error *err)
{
    const char *colon = strrchr(setting, ':'), *port = colon ? colon + 1 : "";
    struct addrinfo *found, hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    char host[NI_MAXHOST];

    if (colon == setting || !*port || port[strspn(port, "0123456789")] || strtoul(port, nullptr, 10) > 65535)
        return fail(err, ERR_BAD_PARAMETER,
                    "listen must be HOST:PORT with a port up to 65535, or unix:PATH, not '%.80s'", setting);
    int brackets = setting[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - setting) - 2 * brackets, setting + brackets);
    int status = getaddrinfo(host, port, &hints, &found);
    if (status != 0)
        return fail(err, ERR_BAD_PARAMETER, "listen: cannot resolve '%.80s': %s", host, gai_strerror(status));

    /* Where a name has both kinds of address, every client reaches the IPv4 one. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    memcpy(&listener->address, chosen->ai_addr, chosen->ai_addrlen);
    listener->address_bytes = chosen->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

static bool learn_address(struct listener *listener)
{
    listener->address_bytes = sizeof listener->address;
    return getsockname(listener->fd, (struct sockaddr *)&listener->address, &listener->address_bytes) == 0;
}

bool listener_resolve(struct listener *listener, const char *setting, struct error *err)
{
    int passed = sd_listen_fds(true);

    *listener = (struct listener){ .fd = -1, .inherited = passed > 0 };
    if (listener->inherited) {
        listener->fd = SD_LISTEN_FDS_START;
        return (passed == 1 && sd_is_socket(listener->fd, AF_UNSPEC, SOCK_STREAM, true) > 0 &&
                learn_address(listener)) ||
               fail(err, ERR_BAD_PARAMETER, "the socket unit must have exactly one ListenStream");
    }
    if (text_starts_with(setting, "unix:"))
        return resolve_unix(listener, setting + strlen("unix:"), err);
    return resolve_tcp(listener, setting, err);
}

/* A socket file that nothing listens on was left by a process that was killed. */
static void remove_stale_socket(const struct listener *listener)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct stat file;

    if (probe < 0)
        return;
    if (lstat(unix_path(listener), &file) == 0 && S_ISSOCK(file.st_mode) &&
        connect(probe, (const struct sockaddr *)&listener->address, listener->address_bytes) != 0 &&
        errno == ECONNREFUSED)
        unlink(unix_path(listener));
    close(probe);
}

bool listener_open(struct listener *listener, struct error *err)
{
    char text[ADDRESS_TEXT_BYTES];
    int on = 1;

    if (listener->inherited)
        return true;
    if (listener->address.ss_family == AF_UNIX)
        remove_stale_socket(listener);
    listener_describe(listener, text);
    listener->fd = socket(listener->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->fd >= 0 && setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener->fd, (struct sockaddr *)&listener->address, listener->address_bytes) == 0 &&
        listen(listener->fd, SOMAXCONN) == 0 && learn_address(listener))
        return true;

    error_set(err, ERR_INTERNAL, "listen: cannot use %s: %s", text, strerror(errno));
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = -1;
    return false;
}

void listener_unlink(const struct listener *listener)
{
    if (listener->fd >= 0 && !listener->inherited && listener->address.ss_family == AF_UNIX)
        unlink(unix_path(listener));
}

bool listener_is_private(const struct listener *listener)
{
    struct stat file;

    /* An abstract socket has an empty path. */
    return listener->address.ss_family == AF_UNIX &&
           (listener->fd < 0 || (stat(unix_path(listener), &file) == 0 && !(file.st_mode & S_IWOTH)));
}

bool address_is_local(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
               IN_LOOPBACKNET;
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return address->sa_family == AF_UNIX;
}

void listener_describe(const struct listener *listener, char text[ADDRESS_TEXT_BYTES])
{
    char host[INET6_ADDRSTRLEN + 32] = "", port[8] = "";

    if (listener->address.ss_family == AF_UNIX) {
        snprintf(text, ADDRESS_TEXT_BYTES, "unix:%s", unix_path(listener));
        return;
    }
    getnameinfo((const struct sockaddr *)&listener->address, listener->address_bytes, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, ADDRESS_TEXT_BYTES, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
