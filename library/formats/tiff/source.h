/* libtiff on a file in memory. */
#pragma once

#include <tiffio.h>

#include "formats/tiff/tiff.h"

struct tiff_source {
    TIFF *tiff;
    struct bytes file;
    uint64_t position;
    size_t reads_left_bytes; /* so that directories that share one huge tag cannot take for ever */
    bool cut;                /* libtiff reached past the end, which it often takes in silence */
    char message[200];       /* libtiff's first error */
};

/* A page's strips or tiles. `count` is 0 if its tags make no sense. */
struct tiff_blocks {
    uint32_t width, height, across, per_plane, count;
    size_t row_bytes; /* as stored */
};

/* Reads the first directory. `page_bytes` is that of the pages to decode, or 0 to read directories only.
 * The source must stay where it is until it is closed, which is safe on a zeroed one and after a failure. */
[[nodiscard]] bool tiff_source_open(struct tiff_source *source, struct bytes file, size_t page_bytes,
                                    struct error *err);
void tiff_source_close(struct tiff_source *source);

/* Fails with what went wrong in libtiff. */
[[nodiscard]] bool tiff_source_fail(const struct tiff_source *source, struct error *err);

/* Of the current directory. */
struct tiff_shape tiff_shape_of(TIFF *tiff);
struct tiff_blocks tiff_blocks_of(TIFF *tiff, const struct tiff_shape *shape);

/* Whether its blocks are other than whole rows of whole bytes, which can be decoded into their place. */
bool tiff_needs_buffer(TIFF *tiff, const struct tiff_shape *shape);

/* Of a tag that is one 16-bit number: its value, its default, or 0. */
uint16_t tiff_short_tag(TIFF *tiff, uint32_t tag);
