/* formats_time IN VOXELS [OUT]: times the decoding of IN, a dense float32 volume, and its encoding in the
 * format that OUT's name gives. Leaves the decoded voxels in VOXELS and the file in OUT, for the caller to
 * check, and prints JSON: the best times, and the memory lent for each step. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "common/clock.h"
#include "formats/format.h"

constexpr int REPEATS = 3;

static struct thread_pool *threads;

static struct error err;

static void require(bool ok, const char *step)
{
    if (!ok) {
        fprintf(stderr, "formats_time: %s failed. %s\n", step, err.detail);
        exit(EXIT_FAILURE);
    }
}

/* Touched beforehand, as the daemon's pooled memory is. */
static void *lend(size_t bytes)
{
    void *memory = aligned_alloc(64, size_round_up(bytes + 1, 64));

    require(memory, "allocating");
    return memset(memory, 1, bytes);
}

static struct bytes load(const char *path)
{
    FILE *file = fopen(path, "rb");

    require(file && fseek(file, 0, SEEK_END) == 0, path);
    size_t size = (size_t)ftell(file);
    void *data = lend(size);
    require(fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size && fclose(file) == 0, path);
    return (struct bytes){ data, size };
}

static void save(const char *path, const struct bytes *pieces, size_t count)
{
    FILE *file = fopen(path, "wb");

    require(file, path);
    for (size_t i = 0; i < count; i++)
        require(fwrite(pieces[i].data, 1, pieces[i].size, file) == pieces[i].size, path);
    require(fclose(file) == 0, path);
}

static struct reading time_decoding(struct bytes body)
{
    const struct read_options options = { .threads = threads, .frame_axis = FRAMES_UNSAID };
    struct reading reading = {};
    double best = INFINITY;

    require(reading_probe(&reading, body, &options, &err) && reading.unwrap_bytes == 0, "probing");
    void *memory = lend(reading.decode_bytes);
    for (int i = 0; i < REPEATS; i++) {
        reading_free(&reading);
        reading = (struct reading){};
        double start = clock_seconds();
        require(reading_probe(&reading, body, &options, &err) && reading_decode(&reading, memory, &err),
                "decoding");
        best = fmin(best, clock_seconds() - start);
    }
    printf("\"decode_ms\": %g, \"decode_bytes\": %zu", 1e3 * best, reading.decode_bytes);
    return reading;
}

static struct result time_copying(const struct volume *volume)
{
    struct result result = { .frames = 1, .channels = 1, .geometry = volume->geometry };
    double best = INFINITY;

    memcpy(result.n, volume->n, sizeof result.n);
    void *copy = lend(result_bytes(&result));
    for (int i = 0; i < REPEATS; i++) {
        double start = clock_seconds();
        memcpy(copy, volume->data, result_bytes(&result));
        best = fmin(best, clock_seconds() - start);
    }
    printf(", \"memcpy_ms\": %g", 1e3 * best);
    result.data = copy;
    return result;
}

static void time_encoding(const struct result *result, const char *path)
{
    struct writing writing = {};
    enum format format = FORMAT_RAW;
    size_t bytes = 0;
    double best = INFINITY;

    require(format_of_file_name(path, &format) && writing_measure(format, result, &bytes, &err), path);
    void *memory = lend(bytes);
    for (int i = 0; i < REPEATS; i++) {
        writing_free(&writing);
        double start = clock_seconds();
        require(writing_encode(&writing, format, result, memory, &err), "encoding");
        best = fmin(best, clock_seconds() - start);
    }
    printf(", \"encode_ms\": %g, \"encode_bytes\": %zu", 1e3 * best, bytes);
    save(path, writing.pieces, writing.piece_count);
    writing_free(&writing);
    free(memory);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fputs("usage: formats_time IN VOXELS [OUT]\n", stderr);
        return EXIT_FAILURE;
    }
    threads = parallel_start(0);
    printf("{");
    struct reading reading = time_decoding(load(argv[1]));
    require(reading.volume.type == SAMPLE_F32 && !reading.volume.slice_offsets, "finding dense float32");
    struct result result = time_copying(&reading.volume);
    result.threads = threads;
    save(argv[2], &(struct bytes){ result.data, result_bytes(&result) }, 1);
    if (argc == 4)
        time_encoding(&result, argv[3]);
    printf("}\n");
    return EXIT_SUCCESS;
}
