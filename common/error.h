/* Failures that reach the user: a stable code, and a sentence that names the cause and the mend. */
#pragma once

#include "freqnorm.h"

/* Nearly every function takes one, so inside the project the public error and its codes have short names. The
 * detail may quote a client or its file, so it goes to that client and never to a log. */
#define error freqnorm_error

/* X(NAME, code in replies) */
#define ERROR_CODES(X)                  \
    X(BAD_PARAMETER, "bad_parameter")   \
    X(BAD_REQUEST, "bad_request")       \
    X(NOT_FOUND, "not_found")           \
    X(TOO_LARGE, "too_large")           \
    X(UNKNOWN_FORMAT, "unknown_format") \
    X(BAD_VOLUME, "bad_volume")         \
    X(OVERFLOW, "overflow")             \
    X(ABANDONED, "abandoned")           \
    X(INTERNAL, "internal")             \
    X(BUSY, "busy")                     \
    X(DEVICE_FULL, "device_full")       \
    X(DEVICE_FAILED, "device_failed")

#define ERROR_CONSTANT(name, text) constexpr int ERR_##name = FREQNORM_##name;
constexpr int ERR_NONE = FREQNORM_OK;
ERROR_CODES(ERROR_CONSTANT)

/* Fills `err`; bytes of the message outside printable ASCII become '?'. */
[[gnu::format(printf, 3, 4)]] void error_set(struct error *err, int code, const char *format, ...);

/* error_set() as an expression that is false, for `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)

const char *error_code_name(enum freqnorm_code code);
