/* The names of error codes, and the making of messages. */
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *err, int code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(err->detail, sizeof err->detail, format, args);
    va_end(args);
    for (char *c = err->detail; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    err->code = code;
}

const char *error_code_name(enum freqnorm_code code)
{
#define ERROR_NAME(name, text) [ERR_##name] = (text),
    static const char *const names[] = { [ERR_NONE] = "ok", ERROR_CODES(ERROR_NAME) };

    return names[code];
}
