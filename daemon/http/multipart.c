/* libmicrohttpd's own parser copies every byte through a small buffer; this one only searches, with memmem().
 */
#include "http/multipart.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

constexpr int MAX_HEAD_BYTES = 8192;

enum step { STEP_FAILED, STEP_NEEDS_MORE, STEP_DONE };

static bool has_prefix(const char *text, const char *prefix)
{
    return !strncasecmp(text, prefix, strlen(prefix));
}

bool is_multipart(const char *content_type)
{
    return content_type && has_prefix(content_type, "multipart/form-data");
}

/* Finds `; key=value` or `; key="value"` in one header line. Gives the value's length, or -1. */
static int header_parameter(const char *line, const char *key, const char **value)
{
    for (const char *at = line + strcspn(line, ";\r"); *at == ';'; at += strcspn(at, ";\r")) {
        at += 1 + strspn(at + 1, " \t");
        bool wanted = has_prefix(at, key) && at[strlen(key)] == '=';

        at += strcspn(at, "=;\r");
        if (*at != '=')
            continue;
        bool quoted = *++at == '"';
        *value = at + quoted;
        size_t length = strcspn(*value, quoted ? "\"\r" : "; \t\r");
        if (wanted)
            return (int)length;
        at = *value + length;
    }
    return -1;
}

bool multipart_start(struct multipart *multipart, const char *content_type, struct error *err)
{
    const char *boundary = nullptr;
    int length = header_parameter(content_type, "boundary", &boundary);

    if (length < 1 || length > MAX_BOUNDARY)
        return fail(err, ERR_BAD_REQUEST,
                    "Content-Type says multipart but has no boundary of 1 to %d characters; let the client "
                    "set that header itself, as curl -F does",
                    MAX_BOUNDARY);
    *multipart = (struct multipart){ .state = MULTIPART_PREAMBLE };
    multipart->delimiter_bytes =
        (size_t)snprintf(multipart->delimiter, sizeof multipart->delimiter, "\r\n--%.*s", length, boundary);
    return true;
}

/* Moves past the next delimiter, and gives the offset at which it starts. */
static enum step pass_delimiter(struct multipart *multipart, struct bytes body, size_t *start)
{
    size_t length = multipart->delimiter_bytes;

    if (body.size < multipart->scanned + length)
        return STEP_NEEDS_MORE;
    /* The first one need not follow a line break. */
    if (multipart->scanned == 0 && !memcmp(body.data, multipart->delimiter + 2, length - 2)) {
        multipart->scanned = length - 2;
        return STEP_DONE;
    }
    const unsigned char *found =
        memmem(body.data + multipart->scanned, body.size - multipart->scanned, multipart->delimiter, length);
    if (!found) {
        multipart->scanned = body.size - length + 1;
        return STEP_NEEDS_MORE;
    }
    *start = (size_t)(found - body.data);
    multipart->scanned = *start + length;
    return STEP_DONE;
}

[[nodiscard]] static bool name_field(struct multipart_field *field, const char *head, struct error *err)
{
    const char *line = strcasestr(head, "\r\nContent-Disposition:"), *value = nullptr;
    int length = line ? header_parameter(line + 2, "name", &value) : -1;

    if (length < 1)
        return fail(err, ERR_BAD_REQUEST,
                    "a field of the multipart body has no name in its Content-Disposition");
    snprintf(field->name, sizeof field->name, "%.*s", length, value);
    length = header_parameter(line + 2, "filename", &value);
    field->is_file = length >= 0;

    int kept = field->is_file ? (int)size_min((size_t)length, sizeof field->file_name_end - 1) : 0;
    snprintf(field->file_name_end, sizeof field->file_name_end, "%.*s", kept,
             kept ? value + length - kept : "");
    return true;
}

/* After a delimiter come either two dashes, or the next field's header lines and an empty line. */
static enum step read_head(struct multipart *multipart, struct bytes body, struct error *err)
{
    const unsigned char *start = body.data + multipart->scanned;
    size_t available = size_min(body.size - multipart->scanned, MAX_HEAD_BYTES);
    char head[MAX_HEAD_BYTES];

    if (available >= 2 && !memcmp(start, "--", 2)) {
        multipart->state = MULTIPART_ENDED;
        return STEP_DONE;
    }
    const unsigned char *end = memmem(start, available, "\r\n\r\n", 4);
    if (!end && available < MAX_HEAD_BYTES)
        return STEP_NEEDS_MORE;
    if (!end) {
        error_set(err, ERR_BAD_REQUEST, "a field of the multipart body has over %d bytes of headers",
                  MAX_HEAD_BYTES);
        return STEP_FAILED;
    }
    memcpy(head, start, (size_t)(end - start));
    head[end - start] = '\0';
    multipart->scanned = multipart->field.start = (size_t)(end - body.data) + 4;
    multipart->state = MULTIPART_CONTENT;
    return name_field(&multipart->field, head, err) ? STEP_DONE : STEP_FAILED;
}

bool multipart_scan(struct multipart *multipart, struct bytes body, multipart_receiver *receive,
                    void *context, struct error *err)
{
    enum step step = STEP_DONE;

    while (step == STEP_DONE && multipart->state != MULTIPART_ENDED) {
        size_t end = 0;

        if (multipart->state == MULTIPART_HEAD) {
            step = read_head(multipart, body, err);
        } else if ((step = pass_delimiter(multipart, body, &end)) == STEP_DONE) {
            multipart->field.size = end - multipart->field.start;
            if (multipart->state == MULTIPART_CONTENT && !receive(context, &multipart->field, err))
                return false;
            multipart->state = MULTIPART_HEAD;
        }
    }
    return step != STEP_FAILED;
}

bool multipart_finish(const struct multipart *multipart, struct error *err)
{
    return multipart->state == MULTIPART_ENDED ||
           fail(err, ERR_BAD_REQUEST, "the multipart body %s",
                multipart->state == MULTIPART_PREAMBLE
                    ? "does not hold the boundary that Content-Type names"
                    : "ends before its closing boundary; it was cut short");
}
