/* Headers of results past 4 GiB and 2^31 voxels read back. The voxels are address space that is never
 * touched. */
#include <sys/mman.h>

#include "formats/format.h"
#include "tests/unit/check.h"

constexpr int HEADER_ROOM = 1 << 16;

static void check_round_trip(enum format format, const struct result *result, unsigned char *file)
{
    alignas(64) static unsigned char memory[1 << 16];
    const struct read_options options = { .frame_axis = FRAMES_FIRST };
    struct writing writing = {};
    struct reading reading = {};
    struct error err;
    size_t bytes = SIZE_MAX;

    CHECK(writing_measure(format, result, &bytes, &err) && bytes <= sizeof memory);
    CHECK(writing_encode(&writing, format, result, memory, &err));
    CHECK(writing.size == writing.pieces[0].size + result_bytes(result));
    memcpy(file, writing.pieces[0].data, writing.pieces[0].size);

    CHECK(reading_probe(&reading, (struct bytes){ file, writing.size }, &options, &err));
    CHECK(reading.decode_bytes == 0 && reading_decode(&reading, nullptr, &err));
    CHECK(reading.volume.data == file + writing.pieces[0].size);
    CHECK(memcmp(reading.volume.n, result->n, sizeof result->n) == 0 && reading.volume.frames == 2);
    CHECK(reading.volume.frame_stride_bytes == result_bytes(result) / 2);
    reading_free(&reading);
    writing_free(&writing);
}

int main()
{
    static const enum format formats[] = { FORMAT_NII, FORMAT_NRRD, FORMAT_TIFF, FORMAT_NPY };
    struct result result = {
        .n = { 2048, 2048, 600 }, .frames = 2, .channels = 1, .geometry = geometry_unknown()
    };
    unsigned char *file =
        mmap(nullptr, HEADER_ROOM + result_bytes(&result), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(file != MAP_FAILED && mprotect(file, HEADER_ROOM, PROT_READ | PROT_WRITE) == 0);
    result.data = file + HEADER_ROOM;
    for (size_t i = 0; i < COUNT_OF(formats) && file != MAP_FAILED; i++)
        check_round_trip(formats[i], &result, file);
    return check_status();
}
