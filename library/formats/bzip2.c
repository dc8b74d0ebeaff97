/* Reads bzip2, with libbz2 working in the memory that it is lent. */
#include <bzlib.h>

#include "formats/codec.h"
#include "formats/stream.h"

struct bzip2_state {
    bz_stream stream;
    size_t used;
    /* libbz2 takes 4 bytes for each of a block's 900,000, and 64 KiB of tables. */
    alignas(64) unsigned char arena[3'800'000];
};

static void *take(void *context, int count, int size)
{
    struct bzip2_state *state = context;
    size_t start = state->used, bytes = size_round_up((size_t)count * (size_t)size, 64);

    if (bytes > sizeof state->arena - start)
        return nullptr;
    state->used += bytes;
    return state->arena + start;
}

static void keep(void *context, void *memory)
{
}

static bool recognise(struct bytes start)
{
    return BYTES_MATCH(start, 0, "BZh");
}

/* If this fails, so does the first step. */
static void start_member(void *context)
{
    struct bzip2_state *state = context;

    state->used = 0;
    state->stream = (bz_stream){ .bzalloc = take, .bzfree = keep, .opaque = state };
    BZ2_bzDecompressInit(&state->stream, 0, 0);
}

static enum stream_step step(void *context, struct stream_ends *ends)
{
    bz_stream *stream = &((struct bzip2_state *)context)->stream;

    stream->next_in = (char *)ends->packed.data;
    stream->avail_in = (unsigned)ends->packed.size;
    stream->next_out = (char *)ends->out;
    stream->avail_out = ends->room;
    int status = BZ2_bzDecompress(stream);
    ends->packed.data = (const unsigned char *)stream->next_in;
    ends->room = stream->avail_out;
    return status == BZ_OK ? STREAM_GOES_ON : status == BZ_STREAM_END ? STREAM_MEMBER_ENDS : STREAM_INVALID;
}

const struct decompressor bzip2_decompressor = {
    .name = "bzip2",
    .max_ratio = 2'400'000, /* a block unpacks to 46.6 MB at most, and takes over 20 bytes */
    .state_bytes = sizeof(struct bzip2_state),
    .recognise = recognise,
    .start_member = start_member,
    .step = step,
};
