/* Reads gzip, and zlib, which is the same but for its header and checksum. */
#include <isa-l/igzip_lib.h>

#include "base/parallel.h"
#include "formats/codec.h"
#include "formats/gzip/gzip.h"
#include "formats/gzip/split.h"

/* Splitting costs two to three times the work of one pass, and half a millisecond for each segment. */
constexpr int MIN_SPLIT_SEGMENTS = 6;
constexpr int MIN_SPLIT_BYTES = 1 << 20;
constexpr int MIN_SEGMENT_BYTES = 64 << 10;

bool gzip_recognise(struct bytes start)
{
    return BYTES_MATCH(start, 0, "\x1f\x8b\x08");
}

static void start_gzip(void *state)
{
    isal_inflate_init(state);
    ((struct inflate_state *)state)->crc_flag = ISAL_GZIP;
}

static void start_zlib(void *state)
{
    isal_inflate_init(state);
    ((struct inflate_state *)state)->crc_flag = ISAL_ZLIB;
}

static enum stream_step step(void *context, struct stream_ends *ends)
{
    struct inflate_state *state = context;

    state->next_in = (uint8_t *)ends->packed.data;
    state->avail_in = (uint32_t)ends->packed.size;
    state->next_out = ends->out;
    state->avail_out = ends->room;
    int status = isal_inflate(state);
    ends->packed.data = state->next_in;
    ends->room = state->avail_out;
    if (status != ISAL_DECOMP_OK)
        return status == ISAL_INCORRECT_CHECKSUM ? STREAM_WRONG_CHECKSUM : STREAM_INVALID;
    return state->block_state == ISAL_BLOCK_FINISH ? STREAM_MEMBER_ENDS : STREAM_GOES_ON;
}

const struct decompressor gzip_decompressor = {
    .name = "gzip",
    .max_ratio = GZIP_MAX_RATIO,
    .state_bytes = sizeof(struct inflate_state),
    .recognise = gzip_recognise,
    .start_member = start_gzip,
    .step = step,
};

const struct decompressor zlib_decompressor = {
    .name = "zlib",
    .max_ratio = GZIP_MAX_RATIO,
    .state_bytes = sizeof(struct inflate_state),
    .start_member = start_zlib,
    .step = step,
};

/* Splits only while no other job is unpacking: on a busy server the extra work would cost throughput. */
bool gzip_unpack(struct thread_pool *threads, struct bytes packed, size_t skip_bytes, unsigned char *memory,
                 size_t size, size_t padding_bytes, struct error *err)
{
    size_t segments = size_min(parallel_threads(threads), packed.size / MIN_SEGMENT_BYTES);
    bool alone = parallel_begin_costly(threads);
    bool pays = segments >= MIN_SPLIT_SEGMENTS && packed.size >= MIN_SPLIT_BYTES && packed.size < size;
    bool ok = (alone && pays &&
               gzip_unpack_split(threads, packed, segments, skip_bytes, memory, size, padding_bytes)) ||
              stream_unpack(gzip_stream(packed), skip_bytes, memory, size, padding_bytes, err);

    parallel_end_costly(threads);
    return ok;
}
