/* Decodes compressed, tiled and bit-packed pages with libtiff, each thread on a handle of its own. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "formats/tiff/source.h"

struct decoding {
    const struct tiff_stack *stack;
    struct bytes file;
    unsigned char *voxels;
    struct tiff_source *sources; /* one for each worker, opened when it first has a page */
    atomic_bool failed;
    struct error *err; /* the first to fail fills it */
};

/* Samples of fewer than 16 bits follow each other from the high bit on. */
static void unpack_row(unsigned char *out, const unsigned char *row, size_t count, unsigned bits)
{
    uint32_t window = 0;
    unsigned held = 0;

    for (size_t i = 0; i < count; i++) {
        for (; held < bits; held += 8)
            window = window << 8 | *row++;
        held -= bits;
        uint32_t value = window >> held & ((1U << bits) - 1);

        *out++ = (unsigned char)value;
        if (bits > 8)
            *out++ = (unsigned char)(value >> 8);
    }
}

/* Some of libtiff's codecs leave some of the output unwritten on damaged input, and `out` holds old data. */
static bool read_block(TIFF *tiff, uint32_t block, unsigned char *out, size_t size)
{
    memset(out, 0, size);
    return (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, block, out,
                                                                            (tmsize_t)size) == (tmsize_t)size;
}

/* Without a `buffer` the block is decoded into its place. */
static bool decode_block(TIFF *tiff, const struct tiff_shape *shape, const struct tiff_blocks *blocks,
                         uint32_t block, unsigned char *buffer, unsigned char *page)
{
    size_t pixel_samples = shape->separate ? 1 : shape->samples;
    size_t pixel_bytes = pixel_samples * size_div_up(shape->bits, 8), row_bytes = shape->width * pixel_bytes;
    size_t plane = block / blocks->per_plane;
    size_t top = (size_t)(block % blocks->per_plane / blocks->across) * blocks->height;
    size_t left = (size_t)(block % blocks->across) * blocks->width;
    size_t rows = size_min(blocks->height, shape->height - top);
    size_t columns = size_min(blocks->width, shape->width - left);
    unsigned char *out = page + (plane * shape->height + top) * row_bytes + left * pixel_bytes;

    if (!buffer)
        return read_block(tiff, block, out, rows * row_bytes);
    if (!read_block(tiff, block, buffer, (TIFFIsTiled(tiff) ? blocks->height : rows) * blocks->row_bytes))
        return false;
    for (size_t row = 0; row < rows; row++, out += row_bytes, buffer += blocks->row_bytes)
        if (shape->bits % 8 == 0)
            memcpy(out, buffer, columns * pixel_bytes);
        else
            unpack_row(out, buffer, columns * pixel_samples, shape->bits);
    return true;
}

[[nodiscard]] static bool decode_page(const struct decoding *decoding, struct tiff_source *source,
                                      size_t index, struct error *err)
{
    const struct tiff_stack *stack = decoding->stack;

    if (!source->tiff && !tiff_source_open(source, decoding->file, stack->page_bytes, err))
        return false;
    TIFF *tiff = source->tiff;
    if (!TIFFSetSubDirectory(tiff, stack->pages[index].directory))
        return tiff_source_fail(source, err);
    if (tiff_short_tag(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    source->message[0] = '\0';

    struct tiff_blocks blocks = tiff_blocks_of(tiff, &stack->shape);
    if (blocks.count == 0)
        return tiff_source_fail(source, err);
    bool needs_buffer = tiff_needs_buffer(tiff, &stack->shape), ok = true;
    unsigned char *buffer = needs_buffer ? malloc(blocks.row_bytes * blocks.height) : nullptr;
    if (needs_buffer && !buffer)
        return fail(err, ERR_INTERNAL, "out of memory");
    for (uint32_t block = 0; ok && block < blocks.count; block++)
        ok = decode_block(tiff, &stack->shape, &blocks, block, buffer,
                          decoding->voxels + index * stack->page_bytes);
    free(buffer);
    return ok || tiff_source_fail(source, err);
}

static void decode_task(void *context, size_t index, unsigned worker)
{
    struct decoding *decoding = context;
    struct error err;

    if (!atomic_load(&decoding->failed) && !decode_page(decoding, &decoding->sources[worker], index, &err) &&
        !atomic_exchange(&decoding->failed, true))
        *decoding->err = err;
}

bool tiff_decode(struct thread_pool *threads, const struct tiff_stack *stack, struct bytes file, void *voxels,
                 struct error *err)
{
    unsigned workers = parallel_threads(threads);
    struct decoding decoding = { stack, file, voxels, calloc(workers, sizeof *decoding.sources), false, err };

    if (!decoding.sources)
        return fail(err, ERR_INTERNAL, "out of memory");
    parallel_for(threads, stack->page_count, decode_task, &decoding);
    for (unsigned worker = 0; worker < workers; worker++)
        tiff_source_close(&decoding.sources[worker]);
    free(decoding.sources);
    return !atomic_load(&decoding.failed);
}
