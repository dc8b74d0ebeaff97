/* gzip on ISA-L: any number of members in, one member out. */
#pragma once

#include "base/error.h"
#include "base/size.h"

/* Deflate's best case is 258 bytes from two bits. */
constexpr int GZIP_MAX_RATIO = 1032;

bool gzip_recognise(struct bytes start);

/* Unpacks the first `capacity` bytes, or all if there are fewer. */
[[nodiscard]] bool gzip_peek(struct bytes packed, unsigned char *memory, size_t capacity, struct bytes *start,
                             struct error *err);

/* Finds the unpacked size by unpacking: the trailer's is modulo 2^32 and of the last member only.
 * Gives up past `max_bytes`, unless that is 0. */
[[nodiscard]] bool gzip_measure(struct bytes packed, size_t max_bytes, size_t *size, struct error *err);

/* Unpacks `size` bytes that follow `skip_bytes`, and verifies the file up to its end, which may come
 * `padding_bytes` later at most. */
[[nodiscard]] bool gzip_unpack(struct bytes packed, size_t skip_bytes, unsigned char *memory, size_t size,
                               size_t padding_bytes, struct error *err);

/* Upper bounds for packing `piece_count` pieces of `size` bytes in all. */
size_t gzip_pack_memory(size_t piece_count, size_t size);
size_t gzip_pack_pieces(size_t piece_count, size_t size);

/* Packs in parallel, and replaces the pieces with those of the gzip file, which lie in `memory`. */
[[nodiscard]] bool gzip_pack(struct bytes *pieces, size_t *piece_count, void *memory, struct error *err);
