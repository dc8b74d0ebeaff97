/* Finds the start of a block in the middle of a deflate stream (RFC 1951, section 3.2.7). */
#include <string.h>
#include <zlib.h>

#include "formats/gzip/split.h"

constexpr int LOOK_AHEAD_BYTES = 16;
constexpr int MAX_HEADER_BYTES = 1024;
constexpr int ZLIB_AFTER_HEADER = 256;

/* At least 57 of them. */
static uint64_t bits_at(const unsigned char *stream, size_t bit)
{
    uint64_t bits;

    memcpy(&bits, stream + bit / 8, sizeof bits);
    return bits >> bit % 8;
}

/* Not the last block, dynamic codes, counts in range, and a complete code for the code lengths. */
static bool may_be_header(const unsigned char *stream, size_t bit)
{
    uint64_t bits = bits_at(stream, bit);

    if ((bits & 7) != 4 || (bits >> 3 & 31) > 29 || (bits >> 8 & 31) > 29)
        return false;
    uint64_t lengths = bits_at(stream, bit + 17) & (((uint64_t)1 << 3 * (4 + (bits >> 13 & 15))) - 1);
    unsigned kraft_sum = 0;
    for (int i = 0; i < 19; i++)
        kraft_sum += 128 >> (lengths >> 3 * i & 7) & 127; /* a length of 0 adds nothing */
    return kraft_sum == 128;
}

/* zlib, unlike ISA-L, insists on complete codes and can stop after the header. */
static bool is_header(z_stream *checker, struct bytes stream, size_t bit)
{
    size_t byte = bit / 8;
    unsigned char unused;

    inflateReset(checker);
    inflatePrime(checker, (int)(8 - bit % 8), stream.data[byte] >> bit % 8);
    checker->next_in = (Bytef *)stream.data + byte + 1;
    checker->avail_in = (uInt)size_min(stream.size - byte - 1, MAX_HEADER_BYTES);
    checker->next_out = &unused;
    checker->avail_out = 0;
    return inflate(checker, Z_TREES) == Z_OK && (checker->data_type & ZLIB_AFTER_HEADER);
}

size_t deflate_find_block(struct bytes stream, size_t from_bit, size_t to_bit)
{
    z_stream checker = {};
    size_t bit = from_bit;

    if (stream.size < LOOK_AHEAD_BYTES || inflateInit2(&checker, -MAX_WBITS) != Z_OK)
        return SIZE_MAX;
    to_bit = size_min(to_bit, 8 * (stream.size - LOOK_AHEAD_BYTES));
    while (bit < to_bit && !(may_be_header(stream.data, bit) && is_header(&checker, stream, bit)))
        bit++;
    inflateEnd(&checker);
    return bit < to_bit ? bit : SIZE_MAX;
}
