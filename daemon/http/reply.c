/* Hands replies to libmicrohttpd, with the headers that all of them carry. */
#include "http/reply.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool keep_alive_ended;

void replies_end_keep_alive()
{
    keep_alive_ended = true;
}

static void add_headers(struct MHD_Response *response, const struct header *headers)
{
    for (; response && headers && headers->name; headers++)
        if (headers->value)
            MHD_add_response_header(response, headers->name, headers->value);
}

static void add_usual_headers(struct MHD_Response *response, const char *media_type)
{
    add_headers(response, (struct header[]){ { "Content-Type", media_type },
                                             { "Cache-Control", "no-store" },
                                             { "X-Content-Type-Options", "nosniff" },
                                             { "Connection", keep_alive_ended ? "close" : nullptr },
                                             { 0 } });
}

static void queue(struct connection *connection, unsigned status, struct MHD_Response *response, size_t size)
{
    if (!response)
        return;
    connection_enter(connection, CONNECTION_SENDING, size);
    connection->replied = MHD_queue_response(connection->handle, status, response) == MHD_YES;
    MHD_destroy_response(response);
}

void reply_pieces(struct connection *connection, const char *media_type, const struct freqnorm_bytes *pieces,
                  size_t count, const struct header *headers)
{
    struct MHD_IoVec *vectors = calloc(count, sizeof *vectors);
    size_t size = 0;

    if (!vectors)
        return;
    for (size_t i = 0; i < count; i++) {
        vectors[i] = (struct MHD_IoVec){ pieces[i].data, pieces[i].size };
        size += pieces[i].size;
    }
    struct MHD_Response *response =
        MHD_create_response_from_iovec(vectors, (unsigned)count, nullptr, nullptr);
    free(vectors);
    add_usual_headers(response, media_type);
    add_headers(response, headers);
    queue(connection, MHD_HTTP_OK, response, size);
}

/* The response owns the text. nullptr if memory is short. */
static struct MHD_Response *text_response(const char *media_type, char *text)
{
    struct MHD_Response *response =
        text ? MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE) : nullptr;

    if (!response)
        free(text);
    add_usual_headers(response, media_type);
    return response;
}

static void queue_text(struct connection *connection, const char *media_type, char *text,
                       const struct header *headers)
{
    size_t size = text ? strlen(text) : 0;
    struct MHD_Response *response = text_response(media_type, text);

    add_headers(response, headers);
    queue(connection, MHD_HTTP_OK, response, size);
}

void reply_text(struct connection *connection, const char *media_type, char *text)
{
    queue_text(connection, media_type, text, nullptr);
}

/* Indented and ended with a newline, since people read it in a terminal. Releases the value. */
static char *json_text(json_t *value)
{
    char *bare = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)), *text = nullptr;

    if (bare && asprintf(&text, "%s\n", bare) < 0)
        text = nullptr;
    free(bare);
    json_decref(value);
    return text;
}

void reply_json(struct connection *connection, json_t *value)
{
    reply_json_with(connection, value, nullptr);
}

void reply_json_with(struct connection *connection, json_t *value, const struct header *headers)
{
    queue_text(connection, "application/json", json_text(value), headers);
}

static enum MHD_Result print_header(void *stream, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    if (strcmp(name, "Connection") != 0)
        fprintf(stream, "%s: %s\r\n", name, value);
    return MHD_YES;
}

/* For `curl -f`, which shows no body. The detail may quote a client, so only printable ASCII is kept. */
static void add_error_header(struct MHD_Response *response, const struct error *err)
{
    char line[sizeof err->detail] = "";

    for (size_t i = 0; err->detail[i]; i++)
        line[i] = (char)(err->detail[i] >= ' ' && err->detail[i] <= '~' ? err->detail[i] : '?');
    add_headers(response, (struct header[]){ { "Freqnorm-Error", line }, { 0 } });
}

/* `*body` belongs to the response. */
[[nodiscard]] static struct MHD_Response *problem_response(const struct error *err,
                                                           const struct header *headers, char **body)
{
    unsigned status = problem_of(err->code).status;

    *body = json_text(json_pack("{ss ss si ss ss}", "type", "about:blank", "title",
                                problem_of(err->code).title, "status", (int)status, "code",
                                problem_of(err->code).name, "detail", err->detail));
    struct MHD_Response *response = text_response("application/problem+json", *body);
    add_headers(response, (struct header[]){
                              { "Retry-After", status == MHD_HTTP_SERVICE_UNAVAILABLE ? "2" : nullptr },
                              { "WWW-Authenticate", status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : nullptr },
                              { 0 } });
    add_error_header(response, err);
    add_headers(response, headers);
    return response;
}

/* libmicrohttpd sends nothing while it reads a body, which may never end, so this goes straight out. */
static void interrupt(struct connection *connection, const struct error *err, const struct header *headers)
{
    unsigned status = problem_of(err->code).status;
    char *body, *message = nullptr;
    size_t size = 0;
    struct MHD_Response *response = problem_response(err, headers, &body);
    FILE *stream = response ? open_memstream(&message, &size) : nullptr;

    if (stream) {
        fprintf(stream, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\n", status,
                MHD_get_reason_phrase_for(status), strlen(body));
        MHD_get_response_headers(response, print_header, stream);
        fprintf(stream, "\r\n%s", body);
        if (fclose(stream) == 0)
            connection_write_last(connection, message, size);
    }
    free(message);
    if (response)
        MHD_destroy_response(response);
}

void reply_problem(struct connection *connection, const struct error *err, const struct header *headers)
{
    char *body;

    if (connection->in_body)
        interrupt(connection, err, headers);
    else
        queue(connection, problem_of(err->code).status, problem_response(err, headers, &body), 0);
}

static void interrupt_plainly(struct connection *connection, const struct error *err)
{
    interrupt(connection, err, nullptr);
}

void replies_fail_all(const struct error *err)
{
    connections_dismiss(interrupt_plainly, err);
}
