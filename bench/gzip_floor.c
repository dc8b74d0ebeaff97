/* gzip_floor SCAN.gz RESULT.gz THREADS: prints the seconds in which every thread unpacks the scan and packs
 * the result's content once, from memory to memory. */
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"

constexpr int MAX_BYTES = 1 << 28;
constexpr int MAX_THREADS = 1024;
constexpr int ROUNDS = 4;

struct buffer {
    unsigned char *data;
    size_t size;
};

static struct buffer scan, content;
static pthread_barrier_t warm;

static void require(bool ok)
{
    if (!ok) {
        fputs("gzip_floor: a file cannot be read, unpacked or packed\n", stderr);
        exit(1);
    }
}

/* Only the pages that are used count. */
static unsigned char *room()
{
    unsigned char *memory = malloc(MAX_BYTES);

    require(memory);
    return memory;
}

static struct buffer load(const char *path)
{
    FILE *file = fopen(path, "re");
    struct buffer buffer = { .data = room() };

    require(file);
    buffer.size = fread(buffer.data, 1, MAX_BYTES, file);
    fclose(file);
    return buffer;
}

static struct buffer unpack(struct buffer packed, unsigned char *to)
{
    struct inflate_state state;

    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP;
    state.next_in = packed.data;
    state.avail_in = packed.size;
    state.next_out = to;
    state.avail_out = MAX_BYTES;
    require(isal_inflate(&state) == ISAL_DECOMP_OK && state.block_state == ISAL_BLOCK_FINISH &&
            state.avail_in == 0);
    return (struct buffer){ to, state.total_out };
}

static void pack(struct buffer plain, unsigned char *to)
{
    unsigned char scratch[ISAL_DEF_LVL1_DEFAULT];
    struct isal_zstream stream;

    isal_deflate_init(&stream);
    stream.level = 1;
    stream.level_buf = scratch;
    stream.level_buf_size = sizeof scratch;
    stream.gzip_flag = IGZIP_GZIP;
    stream.end_of_stream = 1;
    stream.next_in = plain.data;
    stream.avail_in = plain.size;
    stream.next_out = to;
    stream.avail_out = MAX_BYTES;
    require(isal_deflate(&stream) == COMP_OK && stream.internal_state.state == ZSTATE_END);
}

static void *work(void *unused)
{
    unsigned char *to = room();

    for (int round = 0; round <= ROUNDS; round++) {
        unpack(scan, to);
        pack(content, to);
        if (round == 0)
            pthread_barrier_wait(&warm);
    }
    free(to);
    return nullptr;
}

int main(int count, char **words)
{
    const long thread_count = count == 4 ? strtol(words[3], nullptr, 10) : 0;
    pthread_t threads[MAX_THREADS];

    require(thread_count >= 1 && thread_count <= MAX_THREADS);
    scan = load(words[1]);

    const struct buffer result = load(words[2]);

    content = unpack(result, room());
    free(result.data);
    pthread_barrier_init(&warm, nullptr, thread_count + 1);
    for (long i = 0; i < thread_count; i++)
        require(pthread_create(&threads[i], nullptr, work, nullptr) == 0);
    pthread_barrier_wait(&warm);

    const double start = clock_seconds();

    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
    printf("%.6f\n", (clock_seconds() - start) / ROUNDS);
}
