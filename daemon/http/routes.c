/* The table of pages, and the paths of jobs. */
#include "http/routes.h"

#include <stdlib.h>
#include <string.h>

#include "http/access.h"
#include "http/api/openapi.h"
#include "http/console/console.h"
#include "http/reply.h"
#include "http/status.h"
#include "text.h"

static const char read_methods[] = "GET, HEAD";

static void reply_openapi(struct connection *connection)
{
    reply_json(connection, openapi_document());
}

static const struct page {
    const char *path;
    void (*reply)(struct connection *connection);
    bool is_public;
} pages[] = {
    { .path = "/healthz", .reply = reply_health, .is_public = true },
    { .path = "/readyz", .reply = reply_readiness, .is_public = true },
    { .path = "/openapi.json", .reply = reply_openapi, .is_public = true },
    { .path = "/metrics", .reply = reply_metrics },
    { .path = "/v1/info", .reply = reply_info },
    { .path = "/v1/jobs", .reply = reply_jobs },
};

static const struct page *find_page(const char *path)
{
    for (const struct page *page = pages; page < pages + COUNT_OF(pages); page++)
        if (!strcmp(path, page->path))
            return page;
    return nullptr;
}

/* /v1/OP, or /v1/OP/NAME as `curl -T` makes of a trailing slash. The library reads OP. */
[[nodiscard]] static struct freqnorm_job *job_at(const char *path, struct error *err)
{
    static const char prefix[] = "/v1/";

    if (!text_starts_with(path, prefix)) {
        error_set(err, ERR_NOT_FOUND, "nothing is at '%.80s'; jobs go to /v1/OP, and /v1/info lists them",
                  path);
        return nullptr;
    }

    char *operation = strndup(path + strlen(prefix), strcspn(path + strlen(prefix), "/"));
    struct freqnorm_job *job = freqnorm_job_create(operation, err);

    if (!operation)
        error_set(err, ERR_BUSY, "the server is out of memory; try again later");
    free(operation);
    return job;
}

static const char *methods_of(const struct freqnorm_job *job)
{
    static const char *const methods[] = { [FREQNORM_UNUSED] = read_methods,
                                           [FREQNORM_OPTIONAL] = "GET, HEAD, POST, PUT",
                                           [FREQNORM_REQUIRED] = "POST, PUT" };

    return methods[freqnorm_job_needs(job, FREQNORM_VOLUME)];
}

static bool allow_method(struct connection *connection, const char *method, const char *allowed)
{
    struct error err;

    for (const char *item = allowed; *item; item += strcspn(item, " "), item += *item == ' ')
        if (strcspn(item, ",") == strlen(method) && text_starts_with(item, method))
            return true;
    error_set(&err, ERR_BAD_METHOD, "this path takes %s, not %.20s%s", allowed, method,
              strstr(allowed, "GET") ? "" : "; send the file as with curl -T FILE");
    reply_problem(connection, &err, (struct header[]){ { "Allow", allowed }, { 0 } });
    return false;
}

static bool allow_client(struct connection *connection)
{
    struct error err;

    if (access_check(connection, &err))
        return true;
    log_fields(SEVERITY_WARNING, "refused",
               json_pack("{si ss ss}", "status", (int)problem_of(err.code).status, "code",
                         problem_of(err.code).name, "client", connection->client));
    reply_problem(connection, &err, nullptr);
    return false;
}

/* The console's files are the same for everyone, so they need no token. False if the path is none of them. */
static bool serve_console(struct connection *connection, const char *method, const char *path)
{
    static const struct header headers[] = {
        { "Content-Security-Policy", "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; "
                                     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'" },
        { "Referrer-Policy", "same-origin" },
        { 0 },
    };
    struct bytes content;
    const char *media_type;

    if (!console_asset(path, &content, &media_type))
        return false;
    if (allow_method(connection, method, read_methods))
        reply_pieces(connection, media_type, &(struct freqnorm_bytes){ content.data, content.size }, 1,
                     headers);
    return true;
}

struct freqnorm_job *route(struct connection *connection, const char *method, const char *path)
{
    const struct page *page = find_page(path);
    struct error err;

    if (serve_console(connection, method, path) || (!(page && page->is_public) && !allow_client(connection)))
        return nullptr;
    if (page) {
        if (allow_method(connection, method, read_methods))
            page->reply(connection);
        return nullptr;
    }
    struct freqnorm_job *job = job_at(path, &err);
    if (!job)
        reply_problem(connection, &err, nullptr);
    else if (allow_method(connection, method, methods_of(job)))
        return job;
    freqnorm_job_free(job);
    return nullptr;
}
