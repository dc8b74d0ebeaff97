/* The libFuzzer targets, one for each parser; FUZZ_TARGET chooses. Each keeps to inputs of its own kind. */
#include <stdlib.h>
#include <string.h>

#include "formats/codec.h"
#include "formats/gzip/gzip.h"
#include "formats/gzip/split.h"
#include "tests/fuzz/exercise.h"

#ifndef FUZZ_TARGET
#define FUZZ_TARGET "npy"
#endif

/* Makes the input the description of a TIFF file of 12 pages, by pointing that tag at the file's end. */
static void exercise_description(struct bytes text)
{
    constexpr int DESCRIPTION_COUNT_OFFSET =
        8 + 2 + 5 * 12 + 4; /* in the sixth entry of the first directory */
    alignas(64) static const float voxels[12 * 3 * 4];
    struct result result = {
        .n = { 4, 3, 12 }, .frames = 1, .channels = 1, .geometry = geometry_unknown(), .data = voxels
    };
    alignas(64) static unsigned char memory[4 * HEADER_BYTES];
    struct writing writing = {};
    struct error err;

    if (!writing_encode(&writing, FORMAT_TIFF, &result, memory, &err))
        abort();
    unsigned char *file = calloc(1, writing.size + text.size + 1), *end = file;
    const uint32_t count_and_offset[] = { (uint32_t)text.size + 1, (uint32_t)writing.size };
    if (!file)
        abort();
    for (size_t i = 0; i < writing.piece_count; i++)
        end = mempcpy(end, writing.pieces[i].data, writing.pieces[i].size);
    memcpy(end, text.data, text.size);
    memcpy(file + DESCRIPTION_COUNT_OFFSET, count_and_offset, sizeof count_and_offset);
    exercise((struct bytes){ file, writing.size + text.size + 1 });
    free(file);
}

/* Unpacking in parts and in one pass give the same bytes. The trailer gives the size. */
static void compare_split(struct bytes packed)
{
    constexpr int SKIP_BYTES = 10;
    constexpr int PADDING_BYTES = 10;
    constexpr int PARTS = 8;
    uint32_t total = 0;
    struct error err;

    if (packed.size >= sizeof total)
        memcpy(&total, packed.data + packed.size - sizeof total, sizeof total);
    if (total <= SKIP_BYTES + PADDING_BYTES || total > 1 << 22)
        return;
    size_t size = total - SKIP_BYTES - PADDING_BYTES;
    unsigned char *in_parts = malloc(size), *in_one = malloc(size);
    if (!in_parts || !in_one)
        abort();
    if (gzip_unpack_split(nullptr, packed, PARTS, SKIP_BYTES, in_parts, size, PADDING_BYTES) &&
        gzip_unpack(nullptr, packed, SKIP_BYTES, in_one, size, PADDING_BYTES, &err) &&
        memcmp(in_parts, in_one, size) != 0)
        abort();
    free(in_parts);
    free(in_one);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct {
        const char *name;
        bool (*takes)(struct bytes start);
    } targets[] = {
        { "npy", npy_codec.recognise },   { "nifti", nifti_codec.recognise },
        { "mrc", mrc_codec.recognise },   { "nrrd", nrrd_codec.recognise },
        { "tiff", tiff_codec.recognise }, { "gzip", gzip_recognise },
        { "mgh", mgh_codec.recognise },   { "metaimage", metaimage_codec.recognise },
    };
    struct bytes input = { data, size };
    struct error err;

    if (strcmp(FUZZ_TARGET, "description") == 0)
        exercise_description(input);
    if (strcmp(FUZZ_TARGET, "gzip") == 0) {
        (void)foreign_refuse(input, &err);
        compare_split(input);
    }
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(FUZZ_TARGET, targets[i].name) == 0 && targets[i].takes(input))
            exercise(input);
    return 0;
}
