/* gzip on ISA-L: any number of members in, one member out. */
#pragma once

#include "base/parallel.h"
#include "formats/stream.h"

/* Deflate's best case is 258 bytes from two bits. */
constexpr int GZIP_MAX_RATIO = 1032;

bool gzip_recognise(struct bytes start);

static inline struct stream gzip_stream(struct bytes packed)
{
    return (struct stream){ .decompressor = &gzip_decompressor, .packed = packed };
}

/* stream_unpack(), on several threads where that pays. */
[[nodiscard]] bool gzip_unpack(struct thread_pool *threads, struct bytes packed, size_t skip_bytes,
                               unsigned char *memory, size_t size, size_t padding_bytes, struct error *err);

/* Upper bounds for packing `piece_count` pieces of `size` bytes in all. */
size_t gzip_pack_memory(const struct thread_pool *threads, size_t piece_count, size_t size);
size_t gzip_pack_pieces(size_t piece_count, size_t size);

enum wrapper { WRAP_GZIP, WRAP_ZLIB };

/* Packs in parallel, and replaces the pieces with those of the packed data, which lie in `memory`. */
[[nodiscard]] bool gzip_pack(struct thread_pool *threads, enum wrapper wrapper, struct bytes *pieces,
                             size_t *piece_count, void *memory, struct error *err);
