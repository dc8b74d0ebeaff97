/* The table of error codes, and the making of their messages. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#define ERROR_ROW(name, code, status, title) [ERR_##name] = { code, status, title },
static const struct {
    const char *name;
    unsigned status;
    const char *title;
} errors[] = { [ERR_NONE] = { "ok", 200, "OK" }, ERROR_CODES(ERROR_ROW) };

void error_set(struct error *err, enum error_code code, const char *format, ...)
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

const char *error_code_name(enum error_code code)
{
    return errors[code].name;
}

const char *error_title(enum error_code code)
{
    return errors[code].title;
}

unsigned error_http_status(enum error_code code)
{
    return errors[code].status;
}
