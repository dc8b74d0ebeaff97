/* Unpacking one gzip member on many threads. */
#pragma once

#include "base/parallel.h"
#include "common/size.h"

/* What gzip_unpack() does, in up to `segment_count` segments at once. Returns false, with any bytes in
 * `memory`, unless the file is a single sound member of a fitting size that can be split. */
bool gzip_unpack_split(struct thread_pool *threads, struct bytes packed, size_t segment_count,
                       size_t skip_bytes, void *memory, size_t size, size_t padding_bytes);

/* The first bit from `from_bit` on and before `to_bit` where a deflate block seems to start, or SIZE_MAX.
 * Only blocks with Huffman codes of their own are found: their headers are rarely met by chance. */
size_t deflate_find_block(struct bytes stream, size_t from_bit, size_t to_bit);
