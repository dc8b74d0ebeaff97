/* From a body to a volume: tells the format, looks through gzip, and hands over to the format's parser. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/codec.h"
#include "formats/gzip/gzip.h"
#include "formats/tiff/tiff.h"

/* The last three have no magic number, or none in their older files. */
static const struct readable {
    enum format plain, gzipped;
} readables[] = {
    { FORMAT_NPY, FORMAT_NPY_GZ }, { FORMAT_NRRD, FORMAT_NRRD_GZ }, { FORMAT_TIFF, FORMAT_TIFF_GZ },
    { FORMAT_NII, FORMAT_NII_GZ }, { FORMAT_MHA, FORMAT_MHA_GZ },   { FORMAT_MRC, FORMAT_MRC_GZ },
    { FORMAT_MGH, FORMAT_MGZ },
};

static const struct readable *recognise(struct bytes start)
{
    for (size_t i = 0; i < COUNT_OF(readables); i++)
        if (format_codec(readables[i].plain)->recognise(start))
            return &readables[i];
    return nullptr;
}

[[nodiscard]] static bool parse(struct reading *reading, struct bytes header, struct error *err)
{
    if (!format_codec(reading->format)->parse(reading, header, err) || !stack_arrange(reading, err) ||
        !layout_check(reading, err))
        return false;
    reading->decode_bytes += reading->widened_bytes;
    return true;
}

[[nodiscard]] static bool parse_gzipped_header(struct reading *reading, size_t header_bytes,
                                               struct error *err)
{
    unsigned char *memory = malloc(header_bytes);
    struct bytes header;

    if (!memory)
        return fail(err, ERR_INTERNAL, "out of memory");
    bool ok = stream_peek(gzip_stream(reading->layout.source), memory, header_bytes, &header, err) &&
              parse(reading, header, err);
    free(memory);
    return ok;
}

[[nodiscard]] static bool probe_gzipped(struct reading *reading, struct bytes body, struct error *err)
{
    unsigned char memory[HEADER_BYTES];
    struct bytes start;

    if (!stream_peek(gzip_stream(body), memory, sizeof memory, &start, err))
        return false;
    const struct readable *readable = recognise(start);
    if (!readable)
        return foreign_refuse(start, err);

    size_t header_bytes = format_codec(readable->gzipped)->parse_bytes;
    reading->format = readable->gzipped;
    reading->layout.encoding = ENCODING_GZIP;
    if (header_bytes == 0)
        return stream_measure(gzip_stream(body), reading->options.max_unwrap_bytes, &reading->unwrap_bytes,
                              err);
    return parse_gzipped_header(reading, header_bytes, err);
}

[[nodiscard]] static bool probe_raw(struct reading *reading, struct bytes body, struct error *err)
{
    reading->format = FORMAT_RAW;
    if (parse(reading, body, err))
        return true;
    if (err->code == ERR_BAD_VOLUME && (gzip_recognise(body) || recognise(body)))
        error_set(err, ERR_BAD_VOLUME,
                  "nx, ny and nz declare raw voxels, but the body is a file with a header, or gzipped; "
                  "leave them out, or unpack raw voxels first");
    return false;
}

[[nodiscard]] static bool probe(struct reading *reading, struct bytes body, struct error *err)
{
    if (reading->options.raw_n[0] != 0)
        return probe_raw(reading, body, err);
    if (gzip_recognise(body))
        return probe_gzipped(reading, body, err);

    const struct readable *readable = recognise(body);
    if (!readable)
        return foreign_refuse(body, err);
    reading->format = readable->plain;
    return parse(reading, body, err);
}

/* `curl -d @file` drops every NUL, CR and LF, and no volume file is without all three. */
static void blame_curl_if_likely(struct bytes body, struct error *err)
{
    size_t size = size_min(body.size, 1 << 16);
    size_t used = strlen(err->detail);

    if (size == 0 || strstr(err->detail, "curl") || memchr(body.data, 0, size) ||
        memchr(body.data, '\n', size) || memchr(body.data, '\r', size))
        return;
    snprintf(err->detail + used, sizeof err->detail - used,
             ". The body has no NUL or line end: `curl -d` drops those bytes, so send a file with `curl -T`");
}

bool reading_probe(struct reading *reading, struct bytes body, const struct read_options *options,
                   struct error *err)
{
    reading->volume = (struct volume){ .frames = 1, .geometry = geometry_unknown(), .slope = 1 };
    reading->options = *options;
    reading->layout.source = body;
    if (probe(reading, body, err))
        return true;
    blame_curl_if_likely(body, err);
    return false;
}

bool reading_unwrap(struct reading *reading, void *memory, struct error *err)
{
    struct bytes file = { memory, reading->unwrap_bytes };

    if (!gzip_unpack(reading->options.threads, reading->layout.source, 0, memory, file.size, 0, err))
        return false;
    reading->layout.source = file;
    reading->layout.encoding = ENCODING_RAW;
    return parse(reading, file, err);
}

bool reading_decode(struct reading *reading, void *memory, struct error *err)
{
    if (!layout_decode(reading, memory, err))
        return false;
    if (reading->widened_bytes > 0)
        nibbles_widen(reading, (unsigned char *)memory + reading->decode_bytes - reading->widened_bytes);
    return true;
}

void reading_free(struct reading *reading)
{
    tiff_stack_free(reading->layout.tiff);
    reading->layout.tiff = nullptr;
}
