/* Unpacking in segments really happens, and gives zlib's bytes. Over HTTP a failure would hide behind the
 * fallback to one pass. */
#include <stdlib.h>
#include <zlib.h>

#include "base/parallel.h"
#include "formats/gzip/split.h"
#include "tests/unit/check.h"

constexpr int SIZE = 4 << 20;
constexpr int SKIP = 352;
constexpr int PADDING = 100;
constexpr int WANTED = SIZE - SKIP - PADDING;
constexpr int SEGMENTS = 8;

static unsigned char plain[SIZE], packed[SIZE], unpacked[WANTED];

/* Noise of 4 bits a byte. With `echoes`, every other 1000 bytes repeat earlier ones, so that copies of the
 * first window pass through every segment. */
static void fill(bool echoes)
{
    uint32_t state = 1;

    for (size_t i = 0; i < SIZE; i++) {
        state = state * 1664525 + 1013904223;
        plain[i] = echoes && i >= 30000 && i / 1000 % 2 ? plain[i - 30000] : state >> 28;
    }
}

static struct bytes pack(int level)
{
    z_stream stream = { .next_in = plain, .avail_in = SIZE, .next_out = packed, .avail_out = SIZE };

    CHECK(deflateInit2(&stream, level, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    deflateEnd(&stream);
    return (struct bytes){ packed, stream.total_out };
}

static void check_split(struct thread_pool *threads, bool echoes, int level)
{
    fill(echoes);
    struct bytes file = pack(level);

    CHECK(gzip_unpack_split(threads, file, SEGMENTS, SKIP, unpacked, WANTED, PADDING));
    CHECK(memcmp(unpacked, plain + SKIP, WANTED) == 0);
    CHECK(!gzip_unpack_split(threads, file, SEGMENTS, SKIP, unpacked, WANTED, PADDING - 1));
    packed[file.size / 2] ^= 1;
    CHECK(!gzip_unpack_split(threads, file, SEGMENTS, SKIP, unpacked, WANTED, PADDING));
}

int main()
{
    struct thread_pool *threads = parallel_start(3);

    check_split(threads, false, 1);
    check_split(threads, true, 6);
    parallel_stop(threads);
    return check_status();
}
