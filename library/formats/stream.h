/* Compressed data, unpacked in one pass and never past a bound. */
#pragma once

#include "common/error.h"
#include "common/size.h"

/* Moved along by each step. */
struct stream_ends {
    struct bytes packed;
    unsigned char *out;
    unsigned room;
};

enum stream_step { STREAM_GOES_ON, STREAM_MEMBER_ENDS, STREAM_INVALID, STREAM_WRONG_CHECKSUM };

struct decompressor {
    const char *name;
    size_t max_ratio;                      /* of unpacked to packed size */
    size_t state_bytes;                    /* all the memory that it uses */
    bool (*recognise)(struct bytes start); /* a further member; nullptr if there can be none */
    void (*start_member)(void *state);
    enum stream_step (*step)(void *state, struct stream_ends *ends);
};

extern const struct decompressor gzip_decompressor, zlib_decompressor, bzip2_decompressor;

struct stream {
    const struct decompressor *decompressor;
    struct bytes packed;
    void *work; /* stream_work_bytes(), aligned to 64; nullptr takes them from the heap */
};

size_t stream_work_bytes(const struct decompressor *decompressor);

/* Unpacks the first `capacity` bytes, or all if there are fewer. */
[[nodiscard]] bool stream_peek(struct stream stream, unsigned char *memory, size_t capacity,
                               struct bytes *start, struct error *err);

/* Finds the unpacked size by unpacking: gzip's trailer has it modulo 2^32 and of the last member only.
 * Gives up past `max_bytes`, unless that is 0. */
[[nodiscard]] bool stream_measure(struct stream stream, size_t max_bytes, size_t *size, struct error *err);

/* Unpacks `size` bytes that follow `skip_bytes`, and verifies the data up to its end, which may come
 * `padding_bytes` later at most. */
[[nodiscard]] bool stream_unpack(struct stream stream, size_t skip_bytes, unsigned char *memory, size_t size,
                                 size_t padding_bytes, struct error *err);
