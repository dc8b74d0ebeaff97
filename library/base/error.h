/* Failures that reach the user: a stable code, and a sentence that names the cause and the mend. */
#pragma once

/* X(NAME, code in replies, HTTP status, title) */
#define ERROR_CODES(X)                                             \
    X(BAD_PARAMETER, "bad_parameter", 400, "Bad parameter")        \
    X(BAD_REQUEST, "bad_request", 400, "Bad request")              \
    X(UNAUTHORIZED, "unauthorized", 401, "Token missing or wrong") \
    X(FORBIDDEN, "forbidden", 403, "Request from another site")    \
    X(NOT_FOUND, "not_found", 404, "No such path")                 \
    X(BAD_METHOD, "bad_method", 405, "Method not allowed")         \
    X(STALLED, "stalled", 408, "Upload too slow")                  \
    X(TOO_LARGE, "too_large", 413, "Too large for this server")    \
    X(UNKNOWN_FORMAT, "unknown_format", 415, "Unknown format")     \
    X(BAD_VOLUME, "bad_volume", 422, "Damaged or unusable volume") \
    X(OVERFLOW, "overflow", 422, "Result out of range")            \
    X(ABANDONED, "abandoned", 499, "Client left")                  \
    X(INTERNAL, "internal", 500, "Internal error")                 \
    X(BUSY, "busy", 503, "Server busy")                            \
    X(STOPPING, "stopping", 503, "Server stopping")                \
    X(DEVICE_FULL, "device_full", 503, "GPU memory in use")        \
    X(DEVICE_FAILED, "device_failed", 503, "GPU failed")

#define ERROR_ENUMERATOR(name, code, status, title) ERR_##name,
enum error_code { ERR_NONE, ERROR_CODES(ERROR_ENUMERATOR) };

struct error {
    enum error_code code;
    /* Printable ASCII. It may quote the client or its file, so it goes to that client and never to a log. */
    char detail[1024];
};

/* Fills `err`; bytes of the message outside printable ASCII become '?'. */
[[gnu::format(printf, 3, 4)]] void error_set(struct error *err, enum error_code code, const char *format,
                                             ...);

/* error_set() as an expression that is false, for `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)

const char *error_code_name(enum error_code code);
const char *error_title(enum error_code code);
unsigned error_http_status(enum error_code code);
