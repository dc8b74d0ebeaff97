/* Reads gzip. */
#include <isa-l/igzip_lib.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "formats/codec.h"
#include "formats/gzip/gzip.h"
#include "formats/gzip/split.h"

/* ISA-L counts in 32 bits. */
constexpr size_t MAX_STEP_BYTES = (size_t)1 << 30;

/* Splitting costs two to three times the work of one pass, and half a millisecond for each part. */
constexpr int MIN_SPLIT_PARTS = 6;
constexpr int MIN_SPLIT_BYTES = 1 << 20;
constexpr int MIN_PART_BYTES = 64 << 10;

struct unpacker {
    struct inflate_state state;
    const unsigned char *end;
    bool finished;
    unsigned char scratch[256 << 10];
};

bool gzip_recognise(struct bytes start)
{
    return BYTES_MATCH(start, 0, "\x1f\x8b\x08");
}

static void start_member(struct unpacker *unpacker, const unsigned char *start)
{
    isal_inflate_init(&unpacker->state);
    unpacker->state.crc_flag = ISAL_GZIP;
    unpacker->state.next_in = (uint8_t *)start;
}

[[nodiscard]] static struct unpacker *unpacker_create(struct bytes packed, struct error *err)
{
    struct unpacker *unpacker = malloc(sizeof *unpacker);

    if (!unpacker) {
        error_set(err, ERR_INTERNAL, "out of memory");
        return nullptr;
    }
    unpacker->end = packed.data + packed.size;
    unpacker->finished = false;
    start_member(unpacker, packed.data);
    return unpacker;
}

/* As in gzip(1), zeros after a member are padding, and what is not another member is ignored. Every
 * member's checksum has been verified by then, and missing voxels are noticed by their count. */
static void finish_member(struct unpacker *unpacker)
{
    const unsigned char *next = unpacker->state.next_in;

    while (next < unpacker->end && *next == 0)
        next++;
    if (gzip_recognise((struct bytes){ next, (size_t)(unpacker->end - next) }))
        start_member(unpacker, next);
    else
        unpacker->finished = true;
}

/* Unpacks `size` bytes, or fewer at the end of the file; with no `memory`, only counts them. */
[[nodiscard]] static bool unpack(struct unpacker *unpacker, unsigned char *memory, size_t size, size_t *done,
                                 struct error *err)
{
    struct inflate_state *state = &unpacker->state;

    for (*done = 0; *done < size && !unpacker->finished;) {
        size_t room = size_min(size - *done, memory ? MAX_STEP_BYTES : sizeof unpacker->scratch);
        const unsigned char *input = state->next_in;

        state->avail_in = (uint32_t)size_min((size_t)(unpacker->end - input), MAX_STEP_BYTES);
        state->next_out = memory ? memory + *done : unpacker->scratch;
        state->avail_out = (uint32_t)room;
        int status = isal_inflate(state);
        if (status != ISAL_DECOMP_OK)
            return fail(err, ERR_BAD_VOLUME, "the gzip data is damaged (%s); copy or compress the file again",
                        status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : "invalid stream");
        *done += room - state->avail_out;
        if (state->block_state == ISAL_BLOCK_FINISH)
            finish_member(unpacker);
        else if (state->avail_out == room && state->next_in == input)
            return fail(err, ERR_BAD_VOLUME, "the gzip data is cut short; send the whole file");
    }
    return true;
}

[[nodiscard]] static bool unpack_start(struct bytes packed, unsigned char *memory, size_t size, size_t *done,
                                       struct error *err)
{
    struct unpacker *unpacker = unpacker_create(packed, err);
    bool ok = unpacker && unpack(unpacker, memory, size, done, err);

    free(unpacker);
    return ok;
}

bool gzip_peek(struct bytes packed, unsigned char *memory, size_t capacity, struct bytes *start,
               struct error *err)
{
    start->data = memory;
    return unpack_start(packed, memory, capacity, &start->size, err);
}

bool gzip_measure(struct bytes packed, size_t max_bytes, size_t *size, struct error *err)
{
    size_t limit = max_bytes ? max_bytes : SIZE_MAX;
    size_t found;

    if (!unpack_start(packed, nullptr, size_add(limit, 1), &found, err))
        return false;
    if (found > limit)
        return fail(err, ERR_TOO_LARGE, "the gzip data unpacks to more than the %zu bytes allowed", limit);
    *size = found;
    return true;
}

[[nodiscard]] static bool unpack_in_one_pass(struct bytes packed, size_t skip_bytes, unsigned char *memory,
                                             size_t size, size_t padding_bytes, struct error *err)
{
    struct unpacker *unpacker = unpacker_create(packed, err);
    size_t skipped, unpacked, extra;
    bool ok = unpacker && unpack(unpacker, nullptr, skip_bytes, &skipped, err) &&
              unpack(unpacker, memory, size, &unpacked, err) &&
              unpack(unpacker, nullptr, padding_bytes + 1, &extra, err);

    free(unpacker);
    if (!ok)
        return false;
    if (unpacked < size)
        return fail(err, ERR_BAD_VOLUME,
                    "the file is cut short: its header declares %zu bytes, and it unpacks to %zu",
                    skip_bytes + size, skipped + unpacked);
    if (extra > padding_bytes)
        return fail(err, ERR_BAD_VOLUME,
                    "the file holds far more data than the %zu bytes that its header declares",
                    skip_bytes + size);
    return true;
}

/* Splits only while no other job is unpacking: on a busy server the extra work would cost throughput. */
bool gzip_unpack(struct bytes packed, size_t skip_bytes, unsigned char *memory, size_t size,
                 size_t padding_bytes, struct error *err)
{
    static atomic_uint running;
    size_t parts = size_min(parallel_threads(), packed.size / MIN_PART_BYTES);
    bool alone = atomic_fetch_add(&running, 1) == 0;
    bool pays = parts >= MIN_SPLIT_PARTS && packed.size >= MIN_SPLIT_BYTES && packed.size < size;
    bool ok = (alone && pays && gzip_unpack_split(packed, parts, skip_bytes, memory, size, padding_bytes)) ||
              unpack_in_one_pass(packed, skip_bytes, memory, size, padding_bytes, err);

    atomic_fetch_sub(&running, 1);
    return ok;
}
