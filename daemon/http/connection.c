/* The list of open connections and their clocks. libmicrohttpd's timeouts are not used: they miss a client
 * that drips, and from version 1.0 a connection with its own thread cannot suspend them while it queues. */
#include "http/connection.h"

#include <arpa/inet.h>
#include <errno.h>
#include <gnutls/gnutls.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "http/listener.h"

/* Connections beyond max_jobs. When half are taken the longest idle is cut, so a health check gets in. */
constexpr int SPARE_CONNECTIONS = 512;
constexpr int MAX_LINGER_SECONDS = 120;
/* A client on this machine then reads what is still in the cache: 151 MB over loopback take 32 ms,
 * against 37 ms with the 4 MiB that TCP tunes itself to (2 cores of an EPYC). A network needs that
 * tuning. */
constexpr int LOCAL_SEND_BUFFER_BYTES = 1 << 18;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, connection) connections = TAILQ_HEAD_INITIALIZER(connections);
static unsigned crowded_count;
static double stall_seconds, min_bytes_per_second;

unsigned connections_configure(const struct settings *settings)
{
    stall_seconds = (double)settings->stall_seconds;
    min_bytes_per_second = (double)settings->min_bytes_per_second;
    crowded_count = (unsigned)settings->admission.max_jobs + SPARE_CONNECTIONS / 2;
    return (unsigned)settings->admission.max_jobs + SPARE_CONNECTIONS;
}

/* Wakes the connection's thread, which finds the socket closed and cleans up. An upload can still be told
 * why. */
static void cut(struct connection *connection)
{
    shutdown(connection->fd, connection->phase == CONNECTION_RECEIVING ? SHUT_RD : SHUT_RDWR);
    connection->phase = CONNECTION_CUT;
}

static void make_room()
{
    struct connection *oldest = nullptr;
    unsigned count = 0;

    for (struct connection *each = TAILQ_FIRST(&connections); each; each = TAILQ_NEXT(each, link)) {
        count += each->phase != CONNECTION_CUT;
        if ((each->phase == CONNECTION_IDLE || each->phase == CONNECTION_LINGERING) &&
            (!oldest || each->since < oldest->since))
            oldest = each;
    }
    if (oldest && count >= crowded_count)
        cut(oldest);
}

static struct connection *connection_open(struct MHD_Connection *handle)
{
    struct connection *connection = calloc(1, sizeof *connection);
    const struct sockaddr *peer =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;

    if (!connection)
        return nullptr;
    connection->handle = handle;
    connection->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (peer && peer->sa_family == AF_INET)
        inet_ntop(AF_INET, &((const struct sockaddr_in *)peer)->sin_addr, connection->client,
                  INET6_ADDRSTRLEN);
    else if (peer && peer->sa_family == AF_INET6)
        inet_ntop(AF_INET6, &((const struct sockaddr_in6 *)peer)->sin6_addr, connection->client,
                  INET6_ADDRSTRLEN);
    else
        memcpy(connection->client, "local", sizeof "local");
    if (!peer || address_is_local(peer))
        setsockopt(connection->fd, SOL_SOCKET, SO_SNDBUF, &(int){ LOCAL_SEND_BUFFER_BYTES }, sizeof(int));
    connection->since = clock_seconds();
    connection->deadline = connection->since + stall_seconds;

    pthread_mutex_lock(&lock);
    make_room();
    TAILQ_INSERT_TAIL(&connections, connection, link);
    pthread_mutex_unlock(&lock);
    return connection;
}

void connection_notify(void *unused, struct MHD_Connection *handle, void **context,
                       enum MHD_ConnectionNotificationCode event)
{
    struct connection *connection = *context;

    (void)unused;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = connection_open(handle);
    } else if (connection) {
        pthread_mutex_lock(&lock);
        TAILQ_REMOVE(&connections, connection, link);
        pthread_mutex_unlock(&lock);
        free(connection);
    }
}

struct connection *connection_of(struct MHD_Connection *handle)
{
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

const char *connection_header(const struct connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection->handle, MHD_HEADER_KIND, name);
}

void connection_enter(struct connection *connection, enum connection_phase phase, size_t bytes)
{
    double now = clock_seconds();

    pthread_mutex_lock(&lock);
    if (connection->phase != CONNECTION_CUT)
        connection->phase = phase;
    connection->since = connection->moved_at = now;
    connection->deadline = now + stall_seconds + (double)bytes / min_bytes_per_second;
    pthread_getcpuclockid(pthread_self(), &connection->thread_clock);
    pthread_mutex_unlock(&lock);
}

/* A fast start buys no more than stall_seconds. */
void connection_received(struct connection *connection, size_t bytes)
{
    connection->deadline =
        fmin(connection->deadline + (double)bytes / min_bytes_per_second, clock_seconds() + stall_seconds);
}

bool connection_client_left(const struct connection *connection)
{
    struct pollfd socket = { .fd = connection->fd, .events = POLLRDHUP };

    return poll(&socket, 1, 0) > 0;
}

bool connection_was_cut(const struct connection *connection)
{
    pthread_mutex_lock(&lock);
    bool was_cut = connection->phase == CONNECTION_CUT;
    pthread_mutex_unlock(&lock);
    return was_cut;
}

static gnutls_session_t tls_session(const struct connection *connection)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection->handle, MHD_CONNECTION_INFO_GNUTLS_SESSION);

    return info ? info->tls_session : nullptr;
}

void connection_write_last(struct connection *connection, const char *text, size_t size)
{
    gnutls_session_t session = tls_session(connection);

    if (session)
        gnutls_record_send(session, text, size);
    else
        send(connection->fd, text, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void connection_linger(struct connection *connection)
{
    gnutls_session_t session = tls_session(connection);
    struct pollfd socket = { .fd = connection->fd, .events = POLLIN };
    char discarded[1 << 16];

    connection_enter(connection, CONNECTION_LINGERING, 0);
    if (session)
        gnutls_bye(session, GNUTLS_SHUT_WR);
    shutdown(connection->fd, SHUT_WR);
    while (poll(&socket, 1, -1) > 0 && !connection_was_cut(connection)) {
        ssize_t got = recv(connection->fd, discarded, sizeof discarded, MSG_DONTWAIT);

        if (got > 0)
            connection_received(connection, (size_t)got);
        else if (got == 0 || errno != EAGAIN)
            break;
    }
}

/* libmicrohttpd does not tell how far a reply has got. But its thread sleeps until the socket takes more, so
 * one that has used no CPU time has sent nothing. */
static bool download_stands_still(struct connection *connection, double now)
{
    struct timespec used;

    if (clock_gettime(connection->thread_clock, &used) == 0 &&
        (used.tv_sec != connection->thread_time.tv_sec || used.tv_nsec != connection->thread_time.tv_nsec)) {
        connection->thread_time = used;
        connection->moved_at = now;
    }
    return now - connection->moved_at > stall_seconds;
}

static bool is_overdue(struct connection *connection, double now)
{
    switch (connection->phase) {
    case CONNECTION_WORKING:
    case CONNECTION_CUT:
        return false;
    case CONNECTION_SENDING:
        return now > connection->deadline || download_stands_still(connection, now);
    case CONNECTION_LINGERING:
        return now > connection->deadline || now > connection->since + MAX_LINGER_SECONDS;
    default:
        return now > connection->deadline;
    }
}

void connections_sweep()
{
    double now = clock_seconds();

    pthread_mutex_lock(&lock);
    for (struct connection *each = TAILQ_FIRST(&connections); each; each = TAILQ_NEXT(each, link))
        if (is_overdue(each, now))
            cut(each);
    pthread_mutex_unlock(&lock);
}

void connections_dismiss(void (*last_words)(struct connection *connection, const struct error *err),
                         const struct error *err)
{
    pthread_mutex_lock(&lock);
    for (struct connection *each = TAILQ_FIRST(&connections); each; each = TAILQ_NEXT(each, link)) {
        if (each->phase == CONNECTION_WORKING || each->phase == CONNECTION_RECEIVING) {
            last_words(each, err);
            cut(each);
        }
    }
    pthread_mutex_unlock(&lock);
}

bool connections_idle_for(double seconds)
{
    double limit = clock_seconds() - seconds;
    bool idle = true;

    pthread_mutex_lock(&lock);
    for (struct connection *each = TAILQ_FIRST(&connections); each; each = TAILQ_NEXT(each, link))
        idle &= each->phase == CONNECTION_CUT || (each->phase == CONNECTION_IDLE && each->since <= limit);
    pthread_mutex_unlock(&lock);
    return idle;
}
