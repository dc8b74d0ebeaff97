/* What all decompressors share: members, bounds, and what is said of damage. */
#include "formats/stream.h"

#include <stdlib.h>

/* The libraries count in 32 bits. */
constexpr size_t MAX_STEP_BYTES = (size_t)1 << 30;

struct unpacker {
    const struct decompressor *decompressor;
    struct bytes rest;
    bool finished;
    unsigned char scratch[256 << 10];
    alignas(64) unsigned char state[];
};

size_t stream_work_bytes(const struct decompressor *decompressor)
{
    return size_round_up(sizeof(struct unpacker) + decompressor->state_bytes, 64);
}

[[nodiscard]] static struct unpacker *unpacker_start(struct stream stream, struct error *err)
{
    struct unpacker *unpacker =
        stream.work ? stream.work : aligned_alloc(64, stream_work_bytes(stream.decompressor));

    if (!unpacker) {
        error_set(err, ERR_INTERNAL, "out of memory");
        return nullptr;
    }
    unpacker->decompressor = stream.decompressor;
    unpacker->rest = stream.packed;
    unpacker->finished = false;
    stream.decompressor->start_member(unpacker->state);
    return unpacker;
}

static void unpacker_end(struct unpacker *unpacker, struct stream stream)
{
    if (!stream.work)
        free(unpacker);
}

/* As in gzip(1), zeros after a member are padding, and what is not another member is ignored. Every
 * member's checksum has been verified by then, and missing voxels are noticed by their count. */
static void finish_member(struct unpacker *unpacker)
{
    const struct decompressor *decompressor = unpacker->decompressor;
    struct bytes *rest = &unpacker->rest;

    while (rest->size > 0 && *rest->data == 0)
        *rest = (struct bytes){ rest->data + 1, rest->size - 1 };
    if (decompressor->recognise && decompressor->recognise(*rest))
        decompressor->start_member(unpacker->state);
    else
        unpacker->finished = true;
}

/* Unpacks `size` bytes, or fewer at the end of the file; with no `memory`, only counts them. */
[[nodiscard]] static bool unpack(struct unpacker *unpacker, unsigned char *memory, size_t size, size_t *done,
                                 struct error *err)
{
    const struct decompressor *decompressor = unpacker->decompressor;
    struct bytes *rest = &unpacker->rest;

    for (*done = 0; *done < size && !unpacker->finished;) {
        size_t room = size_min(size - *done, memory ? MAX_STEP_BYTES : sizeof unpacker->scratch);
        struct stream_ends ends = { { rest->data, size_min(rest->size, MAX_STEP_BYTES) },
                                    memory ? memory + *done : unpacker->scratch,
                                    (unsigned)room };
        enum stream_step step = decompressor->step(unpacker->state, &ends);

        if (step == STREAM_INVALID || step == STREAM_WRONG_CHECKSUM)
            return fail(err, ERR_BAD_VOLUME, "the %s data is damaged (%s); copy or compress the file again",
                        decompressor->name, step == STREAM_INVALID ? "invalid stream" : "wrong checksum");
        size_t used = (size_t)(ends.packed.data - rest->data);

        *rest = (struct bytes){ ends.packed.data, rest->size - used };
        *done += room - ends.room;
        if (step == STREAM_MEMBER_ENDS)
            finish_member(unpacker);
        else if (ends.room == room && used == 0)
            return fail(err, ERR_BAD_VOLUME, "the %s data is cut short; send the whole file",
                        decompressor->name);
    }
    return true;
}

[[nodiscard]] static bool unpack_start(struct stream stream, unsigned char *memory, size_t size, size_t *done,
                                       struct error *err)
{
    struct unpacker *unpacker = unpacker_start(stream, err);
    bool ok = unpacker && unpack(unpacker, memory, size, done, err);

    unpacker_end(unpacker, stream);
    return ok;
}

bool stream_peek(struct stream stream, unsigned char *memory, size_t capacity, struct bytes *start,
                 struct error *err)
{
    start->data = memory;
    return unpack_start(stream, memory, capacity, &start->size, err);
}

bool stream_measure(struct stream stream, size_t max_bytes, size_t *size, struct error *err)
{
    size_t limit = max_bytes ? max_bytes : SIZE_MAX;
    size_t found;

    if (!unpack_start(stream, nullptr, size_add(limit, 1), &found, err))
        return false;
    if (found > limit)
        return fail(err, ERR_TOO_LARGE, "the %s data unpacks to more than the %zu bytes allowed",
                    stream.decompressor->name, limit);
    *size = found;
    return true;
}

bool stream_unpack(struct stream stream, size_t skip_bytes, unsigned char *memory, size_t size,
                   size_t padding_bytes, struct error *err)
{
    struct unpacker *unpacker = unpacker_start(stream, err);
    size_t skipped, unpacked, extra;
    bool ok = unpacker && unpack(unpacker, nullptr, skip_bytes, &skipped, err) &&
              unpack(unpacker, memory, size, &unpacked, err) &&
              unpack(unpacker, nullptr, padding_bytes + 1, &extra, err);

    unpacker_end(unpacker, stream);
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
