/* The log: one line an event on standard error, as text or JSON. Nothing that a client sent goes in it. */
#pragma once

#include <jansson.h>

/* The values are syslog's priorities. */
enum severity : int { SEVERITY_ERROR = 3, SEVERITY_WARNING = 4, SEVERITY_INFO = 6 };
enum log_format : int { LOG_AS_TEXT, LOG_AS_JSON };

void log_start(enum log_format format);

[[gnu::format(printf, 2, 3)]] void log_line(enum severity severity, const char *format, ...);

/* `fields` is an object of strings and numbers, which is released here. */
void log_fields(enum severity severity, const char *message, json_t *fields);
