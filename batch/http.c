#include "batch/http.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "batch/messages.h"
#include "common/size.h"
#include "common/text.h"

constexpr size_t MAX_TEXT_BYTES = 1 << 18;
constexpr long BUFFER_BYTES = 1 << 19;

static const char *base_url, *socket_path;
static struct curl_slist *headers;
static bool is_on_this_machine;

void http_start(const struct options *options)
{
    const char *server = options->server;

    curl_global_init(CURL_GLOBAL_DEFAULT);
    socket_path = text_starts_with(server, "unix:") ? server + strlen("unix:") : nullptr;
    base_url = socket_path ? "http://localhost"
                           : text_of("%.*s", (int)strlen(server) - (fnmatch("*/", server, 0) == 0), server);
    is_on_this_machine =
        fnmatch("?(http?(s)://)@(localhost|127.+([0-9.])|\\[::1\\])?([:/]*)", base_url, FNM_EXTMATCH) == 0;
    /* So that a job that is refused is not uploaded first. */
    headers = curl_slist_append(nullptr, "Expect: 100-continue");
    if (*options->token)
        headers = curl_slist_append(headers, text_of("Authorization: Bearer %s", options->token));
}

static int abort_if_stopped(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                            curl_off_t sent)
{
    return is_stopped();
}

/* The curl program reads these variables, and libcurl does not. */
static void trust_named_authorities(CURL *handle)
{
    const char *file = getenv("CURL_CA_BUNDLE"), *folder = getenv("SSL_CERT_DIR");

    file = file ? file : getenv("SSL_CERT_FILE");
    if (file)
        curl_easy_setopt(handle, CURLOPT_CAINFO, file);
    if (folder)
        curl_easy_setopt(handle, CURLOPT_CAPATH, folder);
}

CURL *http_prepare(CURL *handle, const char *path)
{
    handle = handle ? handle : curl_easy_init();
    if (!handle)
        die("out of memory");
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, text_of("%s%s", base_url, path));
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_UNIX_SOCKET_PATH, socket_path);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, is_on_this_machine ? "*" : nullptr);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "freqnorm-batch/" FREQNORM_VERSION);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, abort_if_stopped);
    trust_named_authorities(handle);
    return handle;
}

struct sink {
    CURL *handle;
    FILE *file;
    size_t size;
    char text[MAX_TEXT_BYTES];
};

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    struct sink *sink = context;
    const size_t kept = size_min(size, sizeof sink->text - 1 - sink->size);
    long status = 0;

    curl_easy_getinfo(sink->handle, CURLINFO_RESPONSE_CODE, &status);
    if (sink->file && status == 200)
        return fwrite(data, 1, size, sink->file);
    memcpy(sink->text + sink->size, data, kept);
    sink->size += kept;
    return size;
}

static const char *cause_of(const struct reply *reply, const char *curls_words)
{
    json_t *problem = json_loads(reply->body, 0, nullptr);
    const char *detail = json_string_value(json_object_get(problem, "detail")), *cause;

    if (detail && reply->status >= 400)
        cause = text_of("%s", detail);
    else if (reply->code != CURLE_OK)
        cause = text_of("%s", *curls_words ? curls_words : curl_easy_strerror(reply->code));
    else
        cause = text_of("HTTP %ld", reply->status);
    json_decref(problem);
    return cause;
}

struct reply http_perform(CURL *handle, FILE *file)
{
    struct sink sink = { .handle = handle, .file = file };
    char curls_words[CURL_ERROR_SIZE] = "";
    curl_off_t sent = 0;

    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &sink);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, curls_words);

    struct reply reply = { .code = curl_easy_perform(handle) };

    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, (char *)nullptr);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(handle, CURLINFO_SIZE_UPLOAD_T, &sent);
    reply.sent_body = sent > 0;
    reply.body = text_of("%s", sink.text);
    reply.cause = http_succeeded(&reply) ? nullptr : cause_of(&reply, curls_words);
    return reply;
}

bool http_succeeded(const struct reply *reply)
{
    return reply->code == CURLE_OK && reply->status == 200;
}

const char *http_header(CURL *handle, const char *name)
{
    struct curl_header *header;

    return curl_easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? text_of("%s", header->value)
               : nullptr;
}
