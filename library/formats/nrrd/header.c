/* The syntax of a NRRD header: lines, fields and lists. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "formats/lines.h"
#include "formats/nrrd/nrrd.h"

#define NRRD_NAME(name, text) text,
static const char *const field_names[] = { NRRD_FIELDS(NRRD_NAME) };

bool nrrd_recognise(struct bytes start)
{
    return BYTES_MATCH(start, 0, "NRRD00") || BYTES_MATCH(start, 0, "\ufeffNRRD00");
}

/* Letter case and spaces do not count: "byte skip" is also "ByteSkip". */
static bool is_named(struct bytes text, const char *name)
{
    for (size_t i = 0; i < text.size; i++) {
        name += *name == ' ';
        if (isspace(text.data[i]))
            continue;
        if (*name == '\0' || tolower(text.data[i]) != *name)
            return false;
        name++;
    }
    return *name == '\0';
}

[[nodiscard]] static bool read_field(struct nrrd_header *header, struct bytes line, struct error *err)
{
    const unsigned char *colon = memchr(line.data, ':', line.size), *end = line.data + line.size;

    if (line.data[0] == '#' || (colon && colon + 1 < end && colon[1] == '='))
        return true; /* a comment, or a key and its value */
    if (!colon)
        return fail(
            err, ERR_BAD_VOLUME,
            "the NRRD header has the line \"%.*s\", which is no `field: value`; an empty line must end it",
            (int)size_min(line.size, 40), line.data);

    struct bytes value = line_trimmed(colon + 1, end);
    for (int field = 0; field < NRRD_FIELD_COUNT; field++) {
        char *stored = header->values[field];

        if (!is_named(line_trimmed(line.data, colon), field_names[field]))
            continue;
        if (field == NRRD_DATA_FILE)
            return fail(err, ERR_BAD_VOLUME,
                        "the NRRD header has `data file:`, and the server opens no path that a client names; "
                        "attach the voxels with `unu save -f nrrd -i scan.nhdr -o scan.nrrd`");
        if (*stored || value.size >= sizeof header->values[field])
            return fail(err, ERR_BAD_VOLUME, "the NRRD field `%s` is %s", field_names[field],
                        *stored ? "given twice" : "too long");
        memcpy(stored, value.data, value.size);
    }
    return true;
}

bool nrrd_header_read(struct nrrd_header *header, struct bytes *rest, struct error *err)
{
    struct bytes line;

    memset(header, 0, sizeof *header);
    for (bool whole = line_next(rest, &line); whole;) {
        whole = line_next(rest, &line);
        if (whole && line.size == 0)
            return true;
        if ((whole || memchr(line.data, ':', line.size)) && !read_field(header, line, err))
            return false;
    }
    return fail(
        err, ERR_BAD_VOLUME,
        "no empty line ends the NRRD header: the file is cut short, or its lines do not end in LF or CRLF");
}

bool nrrd_refuse(const struct nrrd_header *header, enum nrrd_field field, const char *expected,
                 struct error *err)
{
    if (!header->values[field][0])
        return fail(err, ERR_BAD_VOLUME, "the NRRD header has no `%s`; it needs %s", field_names[field],
                    expected);
    return fail(err, ERR_BAD_VOLUME, "the NRRD header has `%s: %.200s`; it needs %s", field_names[field],
                header->values[field], expected);
}

bool nrrd_split(const struct nrrd_header *header, enum nrrd_field field, size_t count,
                struct nrrd_items *items, struct error *err)
{
    const char *at = header->values[field];

    memset(items, 0, sizeof *items);
    for (; *at && items->count < MAX_FILE_AXES; at += strspn(at, " \t")) {
        const char *closing = *at == '(' ? ")" : *at == '"' ? "\"" : nullptr;

        at += closing != nullptr;
        size_t length = strcspn(at, closing ? closing : " \t");
        if (length >= sizeof items->text[0])
            return nrrd_refuse(header, field, "shorter values", err);
        memcpy(items->text[items->count++], at, length);
        at += length + (at[length] != '\0');
    }
    if (count > 0 && items->count > 0 && (items->count != count || *at)) {
        char expected[64];

        snprintf(expected, sizeof expected, "%zu value(s), separated by spaces", count);
        return nrrd_refuse(header, field, expected, err);
    }
    return true;
}
