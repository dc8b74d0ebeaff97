/* Writes gzip or zlib: chunks are deflated in parallel, each ending on a byte, so that they join into one
 * member. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zlib.h>

#include "base/parallel.h"
#include "formats/gzip/gzip.h"

constexpr int CHUNK_BYTES = 256 << 10;
constexpr int CHUNK_GROWTH_BYTES = 512; /* ample: at worst a chunk is stored, at 5 bytes for each 64 KiB */

struct chunk {
    struct bytes plain;
    unsigned char *packed;
    size_t packed_bytes; /* 0 if deflating failed */
    uint32_t checksum;
};

struct deflater {
    alignas(64) struct isal_zstream stream;
    alignas(64) uint8_t scratch[ISAL_DEF_LVL1_DEFAULT];
};

struct packing_job {
    enum wrapper wrapper;
    struct deflater *deflaters; /* one for each worker */
    struct chunk *chunks;
    size_t chunk_count;
};

/* Deflate, no name, no time, fastest compression, Unix. */
static const unsigned char gzip_header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 3 };
/* Deflate with a window of 32 KiB, fastest compression. */
static const unsigned char zlib_header[] = { 0x78, 0x01 };

static size_t max_chunks(size_t piece_count, size_t size)
{
    return size_add(piece_count, size / CHUNK_BYTES);
}

size_t gzip_pack_memory(const struct thread_pool *threads, size_t piece_count, size_t size)
{
    size_t for_chunks = size_mul(max_chunks(piece_count, size), sizeof(struct chunk) + CHUNK_GROWTH_BYTES);

    return size_add(size_add(size, for_chunks), parallel_threads(threads) * sizeof(struct deflater));
}

size_t gzip_pack_pieces(size_t piece_count, size_t size)
{
    return size_add(max_chunks(piece_count, size), 1);
}

static void deflate_chunk(void *context, size_t index, unsigned worker)
{
    struct packing_job *job = context;
    struct chunk *chunk = &job->chunks[index];
    struct deflater *deflater = &job->deflaters[worker];
    struct isal_zstream *stream = &deflater->stream;
    bool last = index + 1 == job->chunk_count;

    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->scratch;
    stream->level_buf_size = sizeof deflater->scratch;
    stream->flush = last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = last;
    stream->next_in = (uint8_t *)chunk->plain.data;
    stream->avail_in = (uint32_t)chunk->plain.size;
    stream->next_out = chunk->packed;
    stream->avail_out = stream->avail_in + CHUNK_GROWTH_BYTES / 2; /* the rest is for the gzip trailer */
    chunk->packed_bytes = isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
    chunk->checksum = job->wrapper == WRAP_GZIP ? crc32_gzip_refl(0, chunk->plain.data, chunk->plain.size)
                                                : isal_adler32(1, chunk->plain.data, chunk->plain.size);
}

static void cut_into_chunks(struct packing_job *job, const struct bytes *pieces, size_t piece_count)
{
    for (size_t i = 0; i < piece_count; i++)
        for (size_t at = 0; at < pieces[i].size; at += CHUNK_BYTES)
            job->chunks[job->chunk_count++].plain =
                (struct bytes){ pieces[i].data + at, size_min(pieces[i].size - at, CHUNK_BYTES) };

    unsigned char *room = (unsigned char *)(job->chunks + job->chunk_count);
    for (size_t i = 0; i < job->chunk_count; i++) {
        job->chunks[i].packed = room;
        room += job->chunks[i].plain.size + CHUNK_GROWTH_BYTES;
    }
}

/* gzip ends with a CRC and the size, little-endian; zlib with Adler's checksum, big-endian. */
static void add_trailer(struct packing_job *job)
{
    struct chunk *last = &job->chunks[job->chunk_count - 1];
    bool is_gzip = job->wrapper == WRAP_GZIP;
    uint32_t checksum = is_gzip ? 0 : 1, size = 0;

    for (const struct chunk *chunk = job->chunks; chunk <= last; chunk++) {
        z_off_t length = (z_off_t)chunk->plain.size;

        checksum = (uint32_t)(is_gzip ? crc32_combine(checksum, chunk->checksum, length)
                                      : adler32_combine(checksum, chunk->checksum, length));
        size += (uint32_t)length;
    }
    const uint32_t trailer[] = { is_gzip ? checksum : __builtin_bswap32(checksum), size };
    size_t trailer_bytes = is_gzip ? sizeof trailer : sizeof checksum;

    memcpy(last->packed + last->packed_bytes, trailer, trailer_bytes);
    last->packed_bytes += trailer_bytes;
}

bool gzip_pack(struct thread_pool *threads, enum wrapper wrapper, struct bytes *pieces, size_t *piece_count,
               void *memory, struct error *err)
{
    struct packing_job job = { .wrapper = wrapper, .deflaters = memory };

    job.chunks = (void *)(job.deflaters + parallel_threads(threads));
    cut_into_chunks(&job, pieces, *piece_count);
    parallel_for(threads, job.chunk_count, deflate_chunk, &job);
    for (size_t i = 0; i < job.chunk_count; i++)
        if (job.chunks[i].packed_bytes == 0)
            return fail(err, ERR_INTERNAL, "the result could not be compressed");
    add_trailer(&job);

    pieces[0] = wrapper == WRAP_GZIP ? (struct bytes){ gzip_header, sizeof gzip_header }
                                     : (struct bytes){ zlib_header, sizeof zlib_header };
    for (size_t i = 0; i < job.chunk_count; i++)
        pieces[i + 1] = (struct bytes){ job.chunks[i].packed, job.chunks[i].packed_bytes };
    *piece_count = job.chunk_count + 1;
    return true;
}
