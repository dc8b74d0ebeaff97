/* A segment of a deflate stream may copy from the 32 KiB before it, the window, which is unknown until the
 * segments before it are unpacked. So each segment is first scouted with two made-up windows that differ in
 * every byte. Where the two outputs agree, the byte is the segment's own; where they differ, the pair tells
 * which byte of the window it is a copy of. That gives every segment's size and, one after another, their
 * true windows. Then the segments are unpacked into their places, and the file's checksum proves the whole.
 */
#include "formats/gzip/split.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/parallel.h"

constexpr int WINDOW_BYTES = 32 << 10;
constexpr int STEP_BYTES = 256 << 10;
constexpr int SEARCH_BYTES = 384 << 10; /* more than a block of zlib, libdeflate or ISA-L */

struct trailer {
    uint32_t crc, size;
};

struct segment {
    size_t start_bit, end_bit;
    size_t offset, size; /* unpacked */
    uint32_t crc;
    unsigned char window[WINDOW_BYTES];
    unsigned char tails[2][WINDOW_BYTES]; /* the last output with each made-up window */
};

struct inflater {
    struct inflate_state state;
    unsigned char output[WINDOW_BYTES + STEP_BYTES];
};

struct split {
    struct thread_pool *threads;
    struct bytes stream; /* without gzip's header and trailer */
    struct segment *segments;
    size_t segment_count;
    struct inflater (*inflaters)[2]; /* for each worker */
    unsigned char *memory;
    size_t skip_bytes, size, max_bytes;
    atomic_bool failed;
};

static void find_start(void *context, size_t index, unsigned worker)
{
    struct split *split = context;
    size_t share = split->stream.size / split->segment_count, from = index * share;

    (void)worker;
    if (index > 0)
        split->segments[index].start_bit =
            deflate_find_block(split->stream, 8 * from, 8 * (from + size_min(share, SEARCH_BYTES)));
}

/* A segment whose start was not found joins the one before. */
static bool find_segments(struct split *split)
{
    struct segment *segments = split->segments;
    size_t count = 1;

    parallel_for(split->threads, split->segment_count, find_start, split);
    for (size_t i = 1; i < split->segment_count; i++)
        if (segments[i].start_bit != SIZE_MAX)
            segments[count++].start_bit = segments[i].start_bit;
    for (size_t i = 0; i < count; i++) {
        segments[i].end_bit = i + 1 < count ? segments[i + 1].start_bit : 8 * split->stream.size;
        if (segments[i].end_bit - segments[i].start_bit >
            size_min(3 * split->stream.size, 8 * (size_t)INT32_MAX))
            return false; /* a segment of over 3/8 of the stream would take longer than one pass over all */
    }
    split->segment_count = count;
    return true;
}

static void start_segment(struct inflate_state *state, struct bytes stream, const struct segment *segment,
                          unsigned char *window)
{
    size_t byte = segment->start_bit / 8, used_bits = segment->start_bit % 8;

    isal_inflate_init(state);
    isal_inflate_set_dict(state, window, WINDOW_BYTES);
    state->read_in = stream.data[byte] >> used_bits;
    state->read_in_length = (int32_t)(8 - used_bits);
    state->next_in = (uint8_t *)stream.data + byte + 1;
    state->avail_in = (uint32_t)(size_div_up(segment->end_bit, 8) - byte - 1);
}

/* The number of bytes unpacked: 0 at the segment's end and after any failure. */
static size_t step(struct split *split, struct inflate_state *state, unsigned char *output, size_t room)
{
    state->next_out = output;
    state->avail_out = (uint32_t)room;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        atomic_store(&split->failed, true);
    return atomic_load(&split->failed) ? 0 : room - state->avail_out;
}

/* Byte i is i mod 256 in the first, and 1 + i div 256 more in the second. */
static void make_up_windows(unsigned char *first, unsigned char *second)
{
    for (unsigned i = 0; i < WINDOW_BYTES; i++) {
        first[i] = (unsigned char)i;
        second[i] = (unsigned char)(i + 1 + i / 256);
    }
}

static void resolve_window(const struct segment *before, unsigned char *window)
{
    for (unsigned i = 0; i < WINDOW_BYTES; i++) {
        unsigned first = before->tails[0][i], more = (before->tails[1][i] - first) % 256;

        window[i] = more == 0 ? first : before->window[((more - 1) * 256 + first) % WINDOW_BYTES];
    }
}

static void scout_segment(void *context, size_t index, unsigned worker)
{
    struct split *split = context;
    struct segment *segment = &split->segments[index];
    struct inflater *pair = split->inflaters[worker];
    size_t in_use = 2, made = 0;

    make_up_windows(pair[0].output, pair[1].output);
    for (size_t i = 0; i < in_use; i++)
        start_segment(&pair[i].state, split->stream, segment, pair[i].output);
    do {
        for (size_t i = 0; i < in_use; i++) {
            made = step(split, &pair[i].state, pair[i].output + WINDOW_BYTES, STEP_BYTES);
            memmove(pair[i].output, pair[i].output + made, WINDOW_BYTES);
        }
        if (in_use == 2 && memcmp(pair[0].output, pair[1].output, WINDOW_BYTES) == 0)
            in_use = 1; /* nothing later can reach the window any more */
        segment->size += made;
    } while (made > 0 && segment->size <= split->max_bytes);
    memcpy(segment->tails[0], pair[0].output, WINDOW_BYTES);
    memcpy(segment->tails[1], pair[in_use - 1].output, WINDOW_BYTES);

    enum isal_block_state end = pair[0].state.block_state;
    bool between_blocks = end == ISAL_BLOCK_NEW_HDR || end == ISAL_BLOCK_HDR;
    if (index + 1 < split->segment_count ? !between_blocks : end != ISAL_BLOCK_FINISH)
        atomic_store(&split->failed, true);
}

/* What lies before or after the wanted bytes goes to the inflater's own output, for the checksum's sake. */
static void unpack_segment(void *context, size_t index, unsigned worker)
{
    struct split *split = context;
    struct segment *segment = &split->segments[index];
    struct inflater *inflater = split->inflaters[worker];
    size_t at = segment->offset, end = segment->offset + segment->size,
           wanted_end = split->skip_bytes + split->size;

    start_segment(&inflater->state, split->stream, segment, segment->window);
    for (size_t made = 1; at < end && made > 0; at += made) {
        size_t stop = at < split->skip_bytes ? split->skip_bytes : at < wanted_end ? wanted_end : end;
        bool wanted = at >= split->skip_bytes && at < wanted_end;
        unsigned char *output = wanted ? split->memory + (at - split->skip_bytes) : inflater->output;

        made = step(split, &inflater->state, output, size_min(size_min(stop, end) - at, STEP_BYTES));
        segment->crc = crc32_gzip_refl(segment->crc, output, made);
    }
    if (at != end)
        atomic_store(&split->failed, true);
}

static bool unpack_segments(struct split *split, struct trailer trailer)
{
    struct segment *segments = split->segments;
    size_t total = 0;
    uLong crc = 0;

    parallel_for(split->threads, split->segment_count, scout_segment, split);
    for (size_t i = 0; i < split->segment_count; i++) {
        segments[i].offset = total;
        total += segments[i].size;
        if (i > 0)
            resolve_window(&segments[i - 1], segments[i].window);
    }
    if (atomic_load(&split->failed) || (uint32_t)total != trailer.size ||
        total < split->skip_bytes + split->size || total > split->max_bytes)
        return false;

    parallel_for(split->threads, split->segment_count, unpack_segment, split);
    for (size_t i = 0; i < split->segment_count; i++)
        crc = crc32_combine(crc, segments[i].crc, (z_off_t)segments[i].size);
    return !atomic_load(&split->failed) && crc == trailer.crc;
}

static bool find_stream(struct split *split, struct bytes packed)
{
    struct inflate_state *state = &split->inflaters[0]->state;
    struct isal_gzip_header header;
    size_t before_trailer = packed.size - sizeof(struct trailer);

    isal_inflate_init(state);
    isal_gzip_header_init(&header);
    state->next_in = (uint8_t *)packed.data;
    state->avail_in = (uint32_t)size_min(before_trailer, INT32_MAX);
    if (isal_read_gzip_header(state, &header) != ISAL_DECOMP_OK)
        return false;
    split->stream = (struct bytes){ state->next_in, before_trailer - (size_t)(state->next_in - packed.data) };
    return split->stream.size > 0;
}

bool gzip_unpack_split(struct thread_pool *threads, struct bytes packed, size_t segment_count,
                       size_t skip_bytes, void *memory, size_t size, size_t padding_bytes)
{
    struct trailer trailer;

    if (packed.size <= sizeof trailer)
        return false;
    memcpy(&trailer, packed.data + packed.size - sizeof trailer, sizeof trailer);
    if ((uint32_t)(trailer.size - (skip_bytes + size)) > padding_bytes)
        return false; /* several members, trailing zeros, or a wrong size */

    struct split split = {
        .threads = threads,
        .segments = calloc(segment_count, sizeof *split.segments),
        .segment_count = segment_count,
        .inflaters = malloc(parallel_threads(threads) * sizeof *split.inflaters),
        .memory = memory,
        .skip_bytes = skip_bytes,
        .size = size,
        .max_bytes = skip_bytes + size + padding_bytes,
    };
    bool ok = split.segments && split.inflaters && find_stream(&split, packed) && find_segments(&split) &&
              unpack_segments(&split, trailer);
    free(split.segments);
    free(split.inflaters);
    return ok;
}
