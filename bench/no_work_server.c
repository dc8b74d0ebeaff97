/* The wire's floor: an HTTP server that takes a body into one warm buffer and answers ?bytes=N from another.
 * It prints its loopback port and serves until its standard input closes. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int BUFFER_BYTES = 1 << 29;
constexpr int CONNECTION_BYTES = 1 << 20;

static char uploads[BUFFER_BYTES], replies[BUFFER_BYTES];

static enum MHD_Result reply(struct MHD_Connection *connection)
{
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "bytes");
    size_t bytes = text ? strtoull(text, nullptr, 10) : 0;
    bool fits = bytes <= BUFFER_BYTES;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(fits ? bytes : 0, replies, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result queued =
        MHD_queue_response(connection, fits ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST, response);

    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *data, size_t *size,
                              void **state)
{
    char *end = *state; /* of what this request has uploaded; concurrent ones overwrite each other */

    (void)context, (void)url, (void)method, (void)version;
    if (!end) {
        *state = uploads;
        return MHD_YES;
    }
    if (*size == 0)
        return reply(connection);
    if (*size > (size_t)(uploads + BUFFER_BYTES - end))
        return MHD_NO;
    *state = mempcpy(end, data, *size);
    *size = 0;
    return MHD_YES;
}

int main()
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

    memset(uploads, 1, sizeof uploads);
    memset(replies, 2, sizeof replies);

    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, nullptr, nullptr,
                         handle, nullptr, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                         (size_t)CONNECTION_BYTES, MHD_OPTION_END);
    if (!server) {
        fputs("cannot listen on loopback\n", stderr);
        return EXIT_FAILURE;
    }
    printf("%u\n", MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    MHD_stop_daemon(server);
    return EXIT_SUCCESS;
}
