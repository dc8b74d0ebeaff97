/* Receives a body into one admitted block, in which its parts are then used where they lie. */
#include "http/upload.h"

#include <ctype.h>
#include <string.h>

#include "http/job_paths.h"
#include "http/status.h"

constexpr int LOOK_AHEAD_BYTES = 1 << 16; /* holds the header of nearly every file, packed or not */
constexpr int MAX_VALUE_BYTES = 4096;
constexpr int FIRST_CHUNKED_BYTES = 1 << 20;
constexpr int FAST_GROWTH_BYTES = 1 << 26;

static bool is_text(struct bytes value)
{
    return value.size <= MAX_VALUE_BYTES && !memchr(value.data, '\0', value.size);
}

/* FREQNORM_PART_COUNT if the name is no part's. */
static int part_named(const char *name)
{
    int part = 0;

    while (part < FREQNORM_PART_COUNT && strcmp(name, freqnorm_part_name(part)) != 0)
        part++;
    return part;
}

static struct bytes content_of(const struct upload *upload, const struct multipart_field *field)
{
    return (struct bytes){ upload->data + field->start, field->size };
}

/* A query turns the + of 1e+05 into a space. */
static void restore_exponent_sign(char *text)
{
    char *exponent = strcasestr(text, "e ");

    if (exponent && exponent > text && isdigit((unsigned char)exponent[-1]))
        exponent[1] = '+';
}

bool parameter_set(struct freqnorm_job *job, const char *name, struct bytes value, struct error *err)
{
    char text[MAX_VALUE_BYTES + 1];

    if (part_named(name) < FREQNORM_PART_COUNT)
        return fail(err, ERR_BAD_PARAMETER,
                    "%s is a file and not a parameter: send the files as a form, with curl -F %s=@FILE", name,
                    name);
    if (params_find(path_params, name))
        return fail(err, ERR_BAD_PARAMETER, "%s goes in the query, and not in a field of the form", name);
    if (!is_text(value))
        return fail(err, ERR_BAD_PARAMETER, "the value of '%.80s' must be text of at most %d bytes", name,
                    MAX_VALUE_BYTES);
    memcpy(text, value.data, value.size);
    text[value.size] = '\0';
    restore_exponent_sign(text);
    return freqnorm_job_set(job, name, text, err);
}

[[nodiscard]] static bool too_large(const struct upload *upload, size_t bytes, struct error *err)
{
    return fail(err, ERR_TOO_LARGE,
                "the body has %s%zu bytes, and %zu are allowed (max_body_bytes); send a smaller or a gzipped "
                "file",
                upload->length == LENGTH_UNKNOWN ? "at least " : "", bytes, upload->max_bytes);
}

[[nodiscard]] static bool move_to(struct upload *upload, size_t capacity, struct error *err)
{
    struct freqnorm_block block = { .bytes = capacity, .for_device = true };

    if (!admission_take(upload->ticket, &block, 1, false, err))
        return false;
    if (upload->size > 0)
        memcpy(block.memory, upload->data, upload->size);
    admission_give(upload->ticket, upload->data);
    upload->data = block.memory;
    upload->capacity = capacity;
    return true;
}

bool upload_begin(struct upload *upload, const char *content_type, struct error *err)
{
    upload->is_multipart = upload->length > 0 && is_multipart(content_type);
    if (upload->is_multipart && !multipart_start(&upload->multipart, content_type, err))
        return false;
    if (upload->length == LENGTH_UNKNOWN)
        return true;
    return upload->length <= upload->max_bytes ? move_to(upload, upload->length, err)
                                               : too_large(upload, upload->length, err);
}

/* Sizes are max_bytes halved some number of times, so that the last move needs only 1.5 times max_bytes. */
[[nodiscard]] static bool grow(struct upload *upload, size_t needed, struct error *err)
{
    size_t least = size_max(needed < FAST_GROWTH_BYTES ? 2 * needed : needed, FIRST_CHUNKED_BYTES);
    size_t capacity = size_min(upload->max_bytes, admission_job_bytes() / 5 * 3);

    if (needed > upload->max_bytes)
        return too_large(upload, needed, err);
    if (needed > capacity)
        return fail(err, ERR_TOO_LARGE,
                    "the body has at least %zu bytes, and %zu are allowed in chunks; send its Content-Length",
                    needed, capacity);
    while (capacity / 2 >= least)
        capacity /= 2;
    return move_to(upload, capacity, err);
}

[[nodiscard]] static bool receive_field(void *context, const struct multipart_field *field, struct error *err)
{
    struct upload *upload = context;
    struct bytes content = content_of(upload, field);
    int part = part_named(field->name);

    if (part < FREQNORM_PART_COUNT) {
        if (upload->parts[part].name[0])
            return fail(err, ERR_BAD_PARAMETER, "the part '%s' is sent twice", field->name);
        upload->parts[part] = *field;
        freqnorm_job_name_part(upload->job, part, field->file_name_end);
        return true;
    }
    /* Some clients give every field a file name, so only a file that is no text is a misnamed part. */
    if (field->is_file && !is_text(content))
        return fail(err, ERR_BAD_PARAMETER, "unknown part '%s'; files go in the parts %s, %s and %s",
                    field->name, freqnorm_part_name(FREQNORM_VOLUME), freqnorm_part_name(FREQNORM_REFERENCE),
                    freqnorm_part_name(FREQNORM_MASK));
    return parameter_set(upload->job, field->name, content, err);
}

static void look_ahead(struct upload *upload)
{
    const struct multipart *multipart = &upload->multipart;
    size_t start = upload->is_multipart ? multipart->field.start : 0;

    if (upload->is_multipart && (multipart->state != MULTIPART_CONTENT ||
                                 strcmp(multipart->field.name, freqnorm_part_name(FREQNORM_VOLUME)) != 0))
        return;
    if (!upload->looked_ahead && upload->size - start >= LOOK_AHEAD_BYTES && upload->size < upload->length) {
        upload->looked_ahead = true;
        freqnorm_job_look_ahead(upload->job, status_context(),
                                (struct freqnorm_bytes){ upload->data + start, upload->size - start });
    }
}

bool upload_append(struct upload *upload, struct bytes piece, struct error *err)
{
    if (upload->size + piece.size > upload->capacity && !grow(upload, upload->size + piece.size, err))
        return false;
    memcpy(upload->data + upload->size, piece.data, piece.size);
    upload->size += piece.size;
    /* Scanned now, while the piece is in the cache. */
    if (upload->is_multipart &&
        !multipart_scan(&upload->multipart, (struct bytes){ upload->data, upload->size }, receive_field,
                        upload, err))
        return false;
    look_ahead(upload);
    return true;
}

bool upload_finish(struct upload *upload, struct freqnorm_bytes parts[FREQNORM_PART_COUNT], struct error *err)
{
    /* Spare room that a chunked body holds could keep its own job from fitting. */
    if (upload->capacity - upload->size > admission_job_bytes() / 32 && !move_to(upload, upload->size, err) &&
        err->code != ERR_TOO_LARGE)
        return false;

    memset(parts, 0, FREQNORM_PART_COUNT * sizeof *parts);
    if (!upload->is_multipart) {
        parts[FREQNORM_VOLUME] = (struct freqnorm_bytes){ upload->data, upload->size };
        return true;
    }
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        if (upload->parts[part].name[0])
            parts[part] =
                (struct freqnorm_bytes){ upload->data + upload->parts[part].start, upload->parts[part].size };
    return multipart_finish(&upload->multipart, err);
}

void upload_blame_missing_file(const struct upload *upload, struct error *err)
{
    if (err->code != ERR_UNKNOWN_FORMAT && err->code != ERR_BAD_VOLUME)
        return;
    for (const struct multipart_field *part = upload->parts; part < upload->parts + FREQNORM_PART_COUNT;
         part++) {
        struct bytes text = content_of(upload, part);

        if (part->size > 0 && !part->is_file && is_text(text) && !memchr(text.data, '\n', text.size))
            error_set(err, ERR_BAD_REQUEST,
                      "the part '%s' is only the text '%.*s'; to send the file, put @ before its name: curl "
                      "-F %s=@FILE",
                      part->name, (int)size_min(text.size, 200), text.data, part->name);
    }
}

void upload_release(struct upload *upload)
{
    admission_give(upload->ticket, upload->data);
    upload->data = nullptr;
}
