/* Takes a request through its steps: framing, route, body, reply. */
#include "http/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "http/job_request.h"
#include "http/reply.h"
#include "http/routes.h"
#include "http/upload.h"

struct request {
    size_t length; /* of the body, or LENGTH_UNKNOWN */
    struct job_request *job;
};

static enum MHD_Result count_framing(void *count, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind, (void)value;
    *(int *)count += !strcasecmp(name, "Content-Length") || !strcasecmp(name, "Transfer-Encoding");
    return MHD_YES;
}

/* libmicrohttpd takes the first of two lengths. A proxy in front might take the other, so both are refused.
 */
[[nodiscard]] static bool read_length(const struct connection *connection, size_t *length, struct error *err)
{
    const char *announced = connection_header(connection, "Content-Length");
    const char *encoding = connection_header(connection, "Transfer-Encoding");
    int count = 0;

    *length = LENGTH_UNKNOWN;
    MHD_get_connection_values(connection->handle, MHD_HEADER_KIND, count_framing, &count);
    if (count > 1 || (encoding && strcasecmp(encoding, "chunked") != 0))
        return fail(err, ERR_BAD_REQUEST,
                    "a request must have one Content-Length or 'Transfer-Encoding: chunked', and no more");
    if (!encoding)
        *length = announced ? size_min(strtoull(announced, nullptr, 10), LENGTH_UNKNOWN - 1) : 0;
    return true;
}

/* True if the request is a job that is admitted. */
static bool begin(struct connection *connection, struct request *request, const char *method,
                  const char *path)
{
    struct freqnorm_job *job = route(connection, method, path);

    if (!job)
        return false;
    freqnorm_job_name_part(job, FREQNORM_VOLUME, path); /* the last name in the path is the volume's */
    request->job = job_request_create(connection, job, request->length);
    return request->job && job_request_admit(request->job, method);
}

/* The three steps return false if the request has had its reply, or is to be dropped. */
static bool take_headers(struct connection *connection, struct request *request, const char *method,
                         const char *path)
{
    struct error err;
    bool framed = read_length(connection, &request->length, &err);

    connection->body_pending = request->length > 0;
    connection_enter(connection, CONNECTION_WORKING, 0);
    if (!framed) {
        reply_problem(connection, &err, nullptr);
        return false;
    }
    /* A reply at this step closes the connection, so a request with no body waits for the next. */
    if (!connection->body_pending)
        return true;
    connection->in_body = begin(connection, request, method, path);
    if (connection->in_body)
        connection_enter(connection, CONNECTION_RECEIVING, 0);
    return connection->in_body;
}

static bool take_piece(struct request *request, const char *piece, size_t *size)
{
    struct bytes bytes = { (const unsigned char *)piece, *size };

    *size = 0;
    return job_request_receive(request->job, bytes);
}

static bool take_end(struct connection *connection, struct request *request, const char *method,
                     const char *path)
{
    connection->body_pending = connection->in_body = false;
    connection_enter(connection, CONNECTION_WORKING, 0);
    if (request->job || begin(connection, request, method, path))
        job_request_serve(request->job);
    return false;
}

enum MHD_Result request_step(void *unused, struct MHD_Connection *handle, const char *path,
                             const char *method, const char *version, const char *piece, size_t *piece_size,
                             void **state)
{
    struct connection *connection = connection_of(handle);
    struct request *request = *state;
    bool goes_on;

    (void)unused, (void)version;
    if (!connection)
        return MHD_NO;
    if (!request) {
        *state = request = calloc(1, sizeof *request);
        goes_on = request && take_headers(connection, request, method, path);
    } else if (*piece_size > 0) {
        goes_on = take_piece(request, piece, piece_size);
    } else {
        goes_on = take_end(connection, request, method, path);
    }
    return goes_on || connection->replied ? MHD_YES : MHD_NO;
}

void request_ended(void *unused, struct MHD_Connection *handle, void **state,
                   enum MHD_RequestTerminationCode how)
{
    struct connection *connection = connection_of(handle);
    struct request *request = *state;

    (void)unused;
    if (!request)
        return;
    if (request->job)
        job_request_end(request->job, how);
    free(request);
    *state = nullptr;
    if (connection->body_pending)
        connection_linger(connection);
    connection->body_pending = connection->in_body = connection->replied = false;
    connection_enter(connection, CONNECTION_IDLE, 0);
}
