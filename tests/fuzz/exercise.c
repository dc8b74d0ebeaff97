/* Blocks are lent at their exact size, so that ASan sees any byte too many. */
#undef NDEBUG
#include "tests/fuzz/exercise.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/codec.h"

constexpr int MAX_LENT_BYTES = 8 << 20;

struct opened {
    struct reading reading;
    void *unwrapped, *decoded;
};

static void *lend(size_t bytes)
{
    void *memory = nullptr;

    return bytes > 0 && posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;
}

[[nodiscard]] static bool open_file(struct opened *opened, struct bytes file, struct read_options options,
                                    struct error *err)
{
    struct reading *reading = &opened->reading;

    options.max_unwrap_bytes = MAX_LENT_BYTES;
    if (!reading_probe(reading, file, &options, err))
        return false;
    opened->unwrapped = lend(reading->unwrap_bytes);
    if (opened->unwrapped && !reading_unwrap(reading, opened->unwrapped, err))
        return false;
    if (reading->decode_bytes > MAX_LENT_BYTES)
        return fail(err, ERR_TOO_LARGE, "too large to fuzz");
    opened->decoded = lend(reading->decode_bytes);
    return reading_decode(reading, opened->decoded, err);
}

static void close_file(struct opened *opened)
{
    reading_free(&opened->reading);
    free(opened->unwrapped);
    free(opened->decoded);
}

static void touch_slices(const struct volume *volume)
{
    size_t last = (volume->n[0] - 1) * volume->stride_bytes[0] +
                  (volume->n[1] - 1) * volume->stride_bytes[1] + sample_bytes(volume->type) - 1;

    for (size_t t = 0; t < volume->frames; t++)
        for (size_t z = 0; z < volume->n[2]; z++) {
            size_t offset = volume->has_slice_offsets
                                ? volume->slice_offsets[t * volume->n[2] + z]
                                : t * volume->frame_stride_bytes + z * volume->stride_bytes[2];
            const volatile unsigned char *slice = volume->data + offset;

            (void)slice[0];
            (void)slice[last];
        }
}

static void check_volume(const struct volume *volume)
{
    const struct geometry *geometry = &volume->geometry;
    double pixel = fmax(geometry_spacing(geometry, 0), geometry_spacing(geometry, 1));

    assert(volume->frames >= 1 && volume->frames <= MAX_FRAMES);
    assert(isfinite(volume->slope) && volume->slope != 0 && isfinite(volume->intercept));
    for (int axis = 0; axis < 3; axis++) {
        double spacing = geometry_spacing(geometry, axis);

        assert(volume->n[axis] >= 1 && volume->n[axis] <= MAX_AXIS_LENGTH);
        assert(isfinite(spacing) && spacing > 0 && isfinite(geometry->origin[axis]));
        assert(geometry->spacing_known[axis] || fabs(spacing - 1) < 1e-9 ||
               (axis == 2 && fabs(spacing / pixel - 1) < 1e-9));
        assert(fabs(geometry_cosine(geometry, axis, (axis + 1) % 3)) < 1);
    }
    touch_slices(volume);
}

static struct bytes joined(const struct writing *writing)
{
    unsigned char *file = lend(writing->size), *end = file;

    assert(file);
    for (size_t i = 0; i < writing->piece_count; i++)
        end = mempcpy(end, writing->pieces[i].data, writing->pieces[i].size);
    return (struct bytes){ file, writing->size };
}

static void write_and_read_back(const struct geometry *geometry, enum format format)
{
    alignas(64) static const float voxels[2 * 2 * 2 * 3 * 4];
    struct result result = {
        .n = { 4, 3, 2 }, .frames = 2, .channels = 2, .geometry = *geometry, .data = voxels
    };
    struct writing writing = {};
    struct opened opened = {};
    struct error err;
    size_t bytes;

    result.geometry.is_stack = false;
    if (!writing_measure(format, &result, &bytes, &err))
        return;
    void *memory = lend(bytes);
    bool written = writing_encode(&writing, format, &result, memory, &err);
    assert(written);
    struct bytes file = joined(&writing);
    bool read = open_file(&opened, file, (struct read_options){ .frame_axis = FRAMES_UNSAID }, &err);
    assert(read && opened.reading.volume.frames == 4);
    assert(memcmp(opened.reading.volume.n, result.n, sizeof result.n) == 0);

    close_file(&opened);
    free((void *)file.data);
    writing_free(&writing);
    free(memory);
}

void exercise(struct bytes file)
{
    static const enum format formats[] = { FORMAT_NII, FORMAT_MRC, FORMAT_NRRD,    FORMAT_TIFF,
                                           FORMAT_MGH, FORMAT_MHA, FORMAT_ZLIB_MHA };
    static const enum frame_axis frame_axes[] = { FRAMES_UNSAID, FRAMES_FIRST, FRAMES_LAST };
    static const char *const page_axes[11] = { "Z", "ZC2", "TZ" };
    struct read_options options = { .frame_axis = frame_axes[file.size % COUNT_OF(frame_axes)],
                                    .axes = tiff_codec.recognise(file)
                                                ? page_axes[file.size % COUNT_OF(page_axes)]
                                                : nullptr,
                                    .stacking = (enum stacking)(file.size / 3 % 3) };
    struct opened opened = {};
    struct error err = {};

    if (open_file(&opened, file, options, &err)) {
        check_volume(&opened.reading.volume);
        write_and_read_back(&opened.reading.volume.geometry, formats[file.size % COUNT_OF(formats)]);
    } else {
        assert(err.code > ERR_NONE && err.code <= ERR_BAD_VOLUME && err.detail[0]);
    }
    close_file(&opened);
}
