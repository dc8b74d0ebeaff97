/* Builds each log line in memory and writes it in one piece, so that threads never interleave. */
#include "log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"

static enum log_format line_format;
static bool to_journal; /* which stamps the time itself, and takes the severity as a "<N>" prefix */

static const char *const severity_names[] = {
    [SEVERITY_ERROR] = "error",
    [SEVERITY_WARNING] = "warning",
    [SEVERITY_INFO] = "info",
};

void log_start(enum log_format format)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    char identity[64];

    line_format = format;
    if (journal && fstat(STDERR_FILENO, &stream) == 0) {
        snprintf(identity, sizeof identity, "%lu:%lu", stream.st_dev, stream.st_ino);
        to_journal = !strcmp(journal, identity);
    }
}

static void print_text(FILE *line, enum severity severity, const char *message, json_t *fields)
{
    const char *key;
    json_t *value;

    if (!to_journal)
        fprintf(line, "%s %s: ", utc_text(time(nullptr)).text, severity_names[severity]);
    fputs(message, line);
    json_object_foreach(fields, key, value)
    {
        if (json_is_string(value))
            fprintf(line, " %s=%s", key, json_string_value(value));
        else
            fprintf(line, " %s=%.15g", key, json_number_value(value));
    }
}

static void print_json(FILE *line, enum severity severity, const char *message, json_t *fields)
{
    json_t *event = json_pack("{ss ss ss}", "time", utc_text(time(nullptr)).text, "level",
                              severity_names[severity], "message", message);

    json_object_update(event, fields);
    json_dumpf(event, line, JSON_ONE_LINE);
    json_decref(event);
}

void log_fields(enum severity severity, const char *message, json_t *fields)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *line = open_memstream(&text, &size);

    if (line) {
        if (to_journal)
            fprintf(line, "<%d>", severity);
        (line_format == LOG_AS_JSON ? print_json : print_text)(line, severity, message, fields);
        fputc('\n', line);
        if (fclose(line) == 0)
            fwrite(text, 1, size, stderr);
    }
    free(text);
    json_decref(fields);
}

void log_line(enum severity severity, const char *format, ...)
{
    char message[1200];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    log_fields(severity, message, nullptr);
}
