/* Lists a stack's pages, and finds those whose pixels need no decoding. */
#include "formats/tiff/pages.h"

#include <stdlib.h>

#include "formats/gzip/gzip.h"
#include "formats/tiff/heap.h"

static bool same_shape(struct tiff_shape a, struct tiff_shape b)
{
    return a.width == b.width && a.height == b.height && a.samples == b.samples && a.bits == b.bits &&
           a.sample_format == b.sample_format && a.separate == b.separate;
}

/* The most that a compression can shrink its input by; a flat page in Zstandard comes to 2^15. */
static size_t max_ratio(uint16_t compression)
{
    switch (compression) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
        return GZIP_MAX_RATIO;
    case COMPRESSION_LZW:
        return 4096;
    default:
        return 1 << 16;
    }
}

[[nodiscard]] static bool check_storage(TIFF *tiff, const struct tiff_stack *stack, struct tiff_blocks blocks,
                                        struct error *err)
{
    uint16_t compression = tiff_short_tag(tiff, TIFFTAG_COMPRESSION);
    uint32_t depth = 1, tile_depth = 1;

    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff, TIFFTAG_TILEDEPTH, &tile_depth);
    if (!TIFFIsCODECConfigured(compression) || compression == COMPRESSION_OJPEG)
        return fail(err, ERR_BAD_VOLUME,
                    "TIFF compression %u is not supported; save the stack plain, or with deflate or LZW",
                    compression);
    if (depth != 1 || tile_depth != 1)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF pages have a depth (SGI's ImageDepth); save a page per slice");
    if (tiff_short_tag(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR && compression != COMPRESSION_JPEG)
        return fail(err, ERR_BAD_VOLUME, "the TIFF pages are YCbCr; save them as RGB or grey");
    if (blocks.count == 0 ||
        size_mul(blocks.row_bytes, blocks.height) > size_max(2 * stack->page_bytes, 32 << 20))
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file is damaged: its strips or tiles do not fit its pages");
    return true;
}

/* Gives the offset of pixels that lie plain and end to end, or else 0. */
[[nodiscard]] static bool locate_pixels(struct tiff_source *source, const struct tiff_shape *shape,
                                        struct tiff_blocks blocks, size_t *offset, struct error *err)
{
    TIFF *tiff = source->tiff;
    bool plain = tiff_short_tag(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    bool end_to_end = plain && !TIFFIsTiled(tiff) && shape->bits % 8 == 0 &&
                      tiff_short_tag(tiff, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    size_t next_start = TIFFGetStrileOffset(tiff, 0);

    for (uint32_t block = 0; block < blocks.count; block++) {
        size_t start = TIFFGetStrileOffset(tiff, block), size = TIFFGetStrileByteCount(tiff, block);
        size_t rows =
            size_min(blocks.height, shape->height - block % blocks.per_plane / blocks.across * blocks.height);
        size_t plain_size = plain ? rows * blocks.row_bytes : 0;

        source->cut |= size_add(start, size_max(size, plain_size)) > source->file.size;
        if (source->cut || start == 0 || size == 0 || size < plain_size)
            return tiff_source_fail(source, err);
        end_to_end &= start == next_start;
        next_start = start + plain_size;
    }
    *offset = end_to_end ? TIFFGetStrileOffset(tiff, 0) : 0;
    return true;
}

[[nodiscard]] static bool add_page(struct tiff_stack *stack, struct tiff_page page, struct error *err)
{
    size_t count = stack->page_count;

    if ((count & (count - 1)) == 0) { /* the list is full at each power of two */
        struct tiff_page *pages = reallocarray(stack->pages, size_max(2 * count, 1), sizeof *pages);

        if (!pages)
            return fail(err, ERR_INTERNAL, "out of memory");
        stack->pages = pages;
    }
    stack->pages[stack->page_count++] = page;
    return true;
}

/* `least_bytes` adds up the least that the pages can take in the file. */
[[nodiscard]] static bool take_directory(struct tiff_source *source, struct tiff_stack *stack,
                                         size_t *least_bytes, struct error *err)
{
    TIFF *tiff = source->tiff;
    struct tiff_shape shape = tiff_shape_of(tiff);
    struct tiff_page page = { .directory = TIFFCurrentDirOffset(tiff) };
    uint32_t subfile_type = 0;

    if (!same_shape(shape, stack->shape)) {
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &subfile_type);
        if (subfile_type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
            return true;
        return fail(
            err, ERR_BAD_VOLUME,
            "TIFF page %zu (%u x %u, %u bits) differs in size or type from the first (%u x %u, %u bits); "
            "save one series, for example with `bfconvert -series 0`",
            stack->page_count + 1, shape.width, shape.height, shape.bits, stack->shape.width,
            stack->shape.height, stack->shape.bits);
    }
    struct tiff_blocks blocks = tiff_blocks_of(tiff, &shape);
    if (!check_storage(tiff, stack, blocks, err) || !locate_pixels(source, &shape, blocks, &page.offset, err))
        return false;

    size_t stored_bytes = stack->page_bytes / size_round_up(shape.bits, 8) * shape.bits;
    *least_bytes += stored_bytes / max_ratio(tiff_short_tag(tiff, TIFFTAG_COMPRESSION));
    if (*least_bytes > source->file.size)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file is cut short: %zu bytes cannot hold its %u x %u pages", source->file.size,
                    shape.width, shape.height);
    stack->decoder_bytes = size_max(stack->decoder_bytes, tiff_decoder_bytes(tiff, &shape, blocks));
    return add_page(stack, page, err);
}

bool tiff_list_pages(struct tiff_source *source, struct tiff_stack *stack, size_t directories,
                     struct error *err)
{
    size_t least_bytes = 0;

    while (take_directory(source, stack, &least_bytes, err)) {
        bool last = TIFFLastDirectory(source->tiff);

        source->message[0] = '\0';
        if (stack->page_count > directories)
            return fail(err, ERR_BAD_VOLUME, "the TIFF file is damaged: its directories overlap");
        if (source->cut || (!last && !TIFFReadDirectory(source->tiff)))
            return tiff_source_fail(source, err);
        if (last)
            return true;
    }
    return false;
}

void tiff_locate_slices(const struct tiff_stack *stack, size_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        offsets[i] = stack->pages[offsets[i] / stack->page_bytes].offset + offsets[i] % stack->page_bytes;
}

void tiff_stack_free(struct tiff_stack *stack)
{
    if (stack)
        free(stack->pages);
    free(stack);
}
