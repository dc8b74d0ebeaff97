/* The callbacks that let libtiff read from memory, and the tags that say how a page is stored. */
#include "formats/tiff/source.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static tmsize_t source_read(thandle_t handle, void *buffer, tmsize_t wanted)
{
    struct tiff_source *source = handle;
    size_t start = size_min(source->position, source->file.size);
    size_t size = size_min((size_t)wanted, source->file.size - start);

    if (size > source->reads_left_bytes) {
        snprintf(source->message, sizeof source->message, "its directories overlap");
        return -1;
    }
    source->reads_left_bytes -= size;
    source->cut |= size < (size_t)wanted;
    source->position = start + size;
    memcpy(buffer, source->file.data + start, size);
    return (tmsize_t)size;
}

static tmsize_t source_write(thandle_t handle, void *buffer, tmsize_t size)
{
    (void)handle, (void)buffer, (void)size;
    return -1;
}

static toff_t source_seek(thandle_t handle, toff_t offset, int whence)
{
    struct tiff_source *source = handle;

    source->position = offset + (whence == SEEK_CUR   ? source->position
                                 : whence == SEEK_END ? source->file.size
                                                      : 0);
    return source->position;
}

static int source_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

static toff_t source_size(thandle_t handle)
{
    return ((struct tiff_source *)handle)->file.size;
}

static int source_map(thandle_t handle, void **base, toff_t *size)
{
    const struct tiff_source *source = handle;

    *base = (void *)source->file.data; /* libtiff only reads a mapped file */
    *size = source->file.size;
    return 1;
}

[[gnu::format(printf, 4, 0)]] static int keep_first_error(TIFF *tiff, void *handle, const char *module,
                                                          const char *format, va_list args)
{
    struct tiff_source *source = handle;

    (void)tiff, (void)module;
    if (!source->message[0])
        vsnprintf(source->message, sizeof source->message, format, args);
    return 1;
}

/* Some versions of libtiff do not try to read a directory or a tag that is larger than the file, and only
 * warn. */
static int note_cut(TIFF *tiff, void *handle, const char *module, const char *format, va_list args)
{
    struct tiff_source *source = handle;

    (void)tiff, (void)module, (void)args;
    source->cut |= strstr(format, "than filesize") != nullptr;
    return 1;
}

/* libtiff's own handlers would print text from the file to the log. */
static void silence_libtiff()
{
    TIFFSetErrorHandler(nullptr);
    TIFFSetWarningHandler(nullptr);
}

bool tiff_source_open(struct tiff_source *source, struct bytes file, size_t page_bytes, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t ample_bytes = 8 * file.size + (64 << 20);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();

    *source = (struct tiff_source){ .file = file, .reads_left_bytes = ample_bytes };
    if (!options)
        return fail(err, ERR_INTERNAL, "out of memory");
    pthread_once(&once, silence_libtiff);
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_first_error, source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_cut, source);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)(ample_bytes + 2 * page_bytes));
    /* "c" keeps strips as the file has them. "m" maps nothing, so that source_read() sees every read. */
    source->tiff = TIFFClientOpenExt("TIFF", page_bytes ? "rc" : "rcm", source, source_read, source_write,
                                     source_seek, source_close, source_size, source_map, nullptr, options);
    TIFFOpenOptionsFree(options);
    return source->tiff || tiff_source_fail(source, err);
}

void tiff_source_close(struct tiff_source *source)
{
    if (source->tiff)
        TIFFClose(source->tiff);
    source->tiff = nullptr;
}

bool tiff_source_fail(const struct tiff_source *source, struct error *err)
{
    if (source->cut)
        return fail(err, ERR_BAD_VOLUME, "the TIFF file is cut short: it refers to data past its %zu bytes",
                    source->file.size);
    return fail(err, ERR_BAD_VOLUME, "the TIFF file is damaged: %s",
                source->message[0] ? source->message : "a directory or a strip cannot be read");
}

uint16_t tiff_short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;

    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

struct tiff_shape tiff_shape_of(TIFF *tiff)
{
    struct tiff_shape shape = {
        .samples = tiff_short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
        .bits = tiff_short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
        .sample_format = tiff_short_tag(tiff, TIFFTAG_SAMPLEFORMAT),
    };

    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &shape.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &shape.height);
    shape.separate = shape.samples > 1 && tiff_short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    return shape;
}

struct tiff_blocks tiff_blocks_of(TIFF *tiff, const struct tiff_shape *shape)
{
    struct tiff_blocks blocks = { .width = shape->width };
    size_t planes = shape->separate ? shape->samples : 1;

    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &blocks.width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &blocks.height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &blocks.height);
        blocks.height = (uint32_t)size_min(blocks.height, shape->height);
    }
    if (blocks.width == 0 || blocks.height == 0)
        return blocks;
    size_t across = size_div_up(shape->width, blocks.width);
    size_t per_plane = across * size_div_up(shape->height, blocks.height);
    if (size_mul(per_plane, planes) > UINT32_MAX)
        return blocks;
    blocks.across = (uint32_t)across;
    blocks.per_plane = (uint32_t)per_plane;
    blocks.count = (uint32_t)(per_plane * planes);
    blocks.row_bytes = size_div_up((size_t)blocks.width * (shape->samples / planes) * shape->bits, 8);
    return blocks;
}

bool tiff_needs_buffer(TIFF *tiff, const struct tiff_shape *shape)
{
    return TIFFIsTiled(tiff) || shape->bits % 8 != 0;
}
