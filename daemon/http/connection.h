/* Clients' connections, and the deadlines that keep a slow or silent one from holding anything for long. */
#pragma once

#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/queue.h>

#include "settings.h"

enum connection_phase {
    CONNECTION_IDLE,    /* waits for the head of a request */
    CONNECTION_WORKING, /* the client waits for us */
    CONNECTION_RECEIVING,
    CONNECTION_SENDING,
    CONNECTION_LINGERING, /* discards the rest of a body that was refused */
    CONNECTION_CUT
};

struct connection {
    struct MHD_Connection *handle;
    int fd;
    char client[INET6_ADDRSTRLEN]; /* its address, or "local" */
    bool body_pending;             /* the client has announced a body that is not all read */
    bool in_body;                  /* libmicrohttpd is reading that body, and takes no reply until its end */
    bool replied;

    /* Private to connection.c. */
    enum connection_phase phase;
    double since;
    _Atomic double deadline;
    clockid_t
        thread_clock; /* while sending: the CPU time of the connection's thread, and when it last grew */
    struct timespec thread_time;
    double moved_at;
    TAILQ_ENTRY(connection) link;
};

/* Returns how many connections the server must allow. */
unsigned connections_configure(const struct settings *settings);

/* libmicrohttpd's MHD_NotifyConnectionCallback. */
void connection_notify(void *unused, struct MHD_Connection *handle, void **context,
                       enum MHD_ConnectionNotificationCode event);

/* nullptr if memory was short when it opened. */
struct connection *connection_of(struct MHD_Connection *handle);

/* nullptr if the request has no such header. */
const char *connection_header(const struct connection *connection, const char *name);

/* Starts the clock of that phase. `bytes` is the size of what is to be sent, or 0. */
void connection_enter(struct connection *connection, enum connection_phase phase, size_t bytes);

/* Moves the deadline of an upload on by what these bytes are worth at the minimum rate. */
void connection_received(struct connection *connection, size_t bytes);

bool connection_client_left(const struct connection *connection);

/* Whether it was we who closed it, past its deadline. */
bool connection_was_cut(const struct connection *connection);

/* Writes a few bytes past libmicrohttpd, without waiting. The connection is of no further use. */
void connection_write_last(struct connection *connection, const char *text, size_t size);

/* Reads the rest of a refused body off the socket. Closing at once would reset the connection, and a client
 * that reads only after it has sent everything would never see the refusal. */
void connection_linger(struct connection *connection);

/* Cuts the connections that are past their deadline. Call it several times a second. */
void connections_sweep();

/* For a process that is about to end: calls `last_words` for each client that awaits a reply, and cuts it. */
void connections_dismiss(void (*last_words)(struct connection *connection, const struct error *err),
                         const struct error *err);

/* Whether every connection has been idle for that long. */
bool connections_idle_for(double seconds);
