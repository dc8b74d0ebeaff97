/* A canvas as a PNG file, compressed by ISA-L: zlib would take three quarters of a picture's time. */
#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

#include "formats/picture/canvas.h"

constexpr int CHUNK_HEAD_BYTES = 8;
constexpr int CHUNK_TAIL_BYTES = 4;
constexpr int IHDR_BYTES = 13;
constexpr int SPARE_BYTES = 1024;

static const unsigned char signature[] = { 0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n' };
/* 8 bits a sample, RGB, deflate, the standard filters, not interlaced. */
static const unsigned char pixel_format[] = { 8, 2, 0, 0, 0 };

static void put_u32(unsigned char *at, uint32_t value)
{
    value = htobe32(value);
    memcpy(at, &value, sizeof value);
}

/* Frames the `size` bytes that lie after the chunk's head. Returns where the next chunk starts. */
static unsigned char *close_chunk(unsigned char *chunk, const char type[4], uint32_t size)
{
    put_u32(chunk, size);
    memcpy(chunk + 4, type, 4);
    put_u32(chunk + CHUNK_HEAD_BYTES + size, crc32_gzip_refl(0, chunk + 4, 4 + size));
    return chunk + CHUNK_HEAD_BYTES + size + CHUNK_TAIL_BYTES;
}

/* Returns the file's size, or 0. What does not compress is stored, which takes 5 bytes in 65535 more. */
static size_t write_file(const struct canvas *canvas, unsigned char *file, size_t room,
                         unsigned char *scratch)
{
    unsigned char *chunk = file + sizeof signature;
    struct isal_zstream stream;

    memcpy(file, signature, sizeof signature);
    put_u32(chunk + CHUNK_HEAD_BYTES, canvas->width);
    put_u32(chunk + CHUNK_HEAD_BYTES + 4, canvas->height);
    memcpy(chunk + CHUNK_HEAD_BYTES + 8, pixel_format, sizeof pixel_format);
    chunk = close_chunk(chunk, "IHDR", IHDR_BYTES);

    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = scratch;
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.end_of_stream = 1;
    stream.next_in = canvas->rows;
    stream.avail_in = canvas->row_bytes * canvas->height;
    stream.next_out = chunk + CHUNK_HEAD_BYTES;
    stream.avail_out = room - SPARE_BYTES / 2;
    if (isal_deflate_stateless(&stream) != COMP_OK)
        return 0;
    chunk = close_chunk(chunk, "IDAT", stream.total_out);
    return (size_t)(close_chunk(chunk, "IEND", 0) - file);
}

bool canvas_finish(struct canvas *canvas, struct bytes *png, struct error *err)
{
    size_t pixel_bytes = canvas->row_bytes * canvas->height;
    size_t room = pixel_bytes + pixel_bytes / 1024 + SPARE_BYTES;
    unsigned char *file = malloc(room), *scratch = malloc(ISAL_DEF_LVL1_DEFAULT);
    size_t size = file && scratch ? write_file(canvas, file, room, scratch) : 0;

    free(scratch);
    free(canvas->rows);
    if (size == 0) {
        free(file);
        return canvas_no_memory(err);
    }
    *png = (struct bytes){ file, size };
    return true;
}
