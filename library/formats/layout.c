/* Dense arrays behind a header: their strides, whether the file holds them, and their unpacking. */
#include "formats/codec.h"
#include "formats/gzip/gzip.h"
#include "formats/numbers.h"
#include "formats/tiff/tiff.h"

static void add_frame_axis(struct layout *layout, size_t length, size_t stride_bytes)
{
    if (length == 1)
        return;
    if (layout->frame_group_count > 0) {
        struct frame_group *last = &layout->frame_groups[layout->frame_group_count - 1];

        if (size_mul(last->count, last->stride_bytes) == stride_bytes) {
            last->count = size_mul(last->count, length);
            return;
        }
    }
    layout->frame_groups[layout->frame_group_count++] = (struct frame_group){ length, stride_bytes };
}

[[nodiscard]] static bool check_limits(const size_t n[3], size_t frames, size_t bytes, struct error *err)
{
    for (int axis = 0; axis < 3; axis++)
        if (n[axis] > MAX_AXIS_LENGTH)
            return fail(err, ERR_TOO_LARGE, "axis %c has %zu voxels; the most is %zu", "xyz"[axis], n[axis],
                        MAX_AXIS_LENGTH);
    if (frames > MAX_FRAMES)
        return fail(err, ERR_TOO_LARGE, "the volume has %zu frames; the most is %zu", frames, MAX_FRAMES);
    if (bytes > PTRDIFF_MAX / 2)
        return fail(err, ERR_TOO_LARGE, "the size in bytes of %zu x %zu x %zu voxels in %zu frames overflows",
                    n[0], n[1], n[2], frames);
    return true;
}

bool layout_set_axes(struct reading *reading, const struct file_axis *axes, size_t count, struct error *err)
{
    struct volume *volume = &reading->volume;
    struct layout *layout = &reading->layout;
    size_t n[3] = { 1, 1, 1 }, frames = 1, bytes = sample_bytes(volume->type);

    for (size_t i = 0; i < count; i++) {
        if (axes[i].length == 0)
            return fail(err, ERR_BAD_VOLUME,
                        "the header gives an axis a size of 0 or less: there are no voxels");
        if (axes[i].role == AXIS_FRAME) {
            frames = size_mul(frames, axes[i].length);
            add_frame_axis(layout, axes[i].length, bytes);
        } else {
            n[axes[i].role] = axes[i].length;
            volume->stride_bytes[axes[i].role] = bytes;
        }
        bytes = size_mul(bytes, axes[i].length);
    }
    if (!check_limits(n, frames, bytes, err))
        return false;

    /* An axis of length 1 gets the stride that it would have in a dense volume. */
    size_t dense_stride = sample_bytes(volume->type);
    for (int axis = 0; axis < 3; axis++) {
        volume->n[axis] = n[axis];
        if (n[axis] == 1)
            volume->stride_bytes[axis] = dense_stride;
        dense_stride = volume->stride_bytes[axis] * n[axis];
    }
    volume->frames = frames;
    volume->frame_stride_bytes = frames > 1 ? layout->frame_groups[0].stride_bytes : bytes;
    layout->voxel_bytes = bytes;
    return true;
}

/* Writers pad to a block or add a short trailer. More than this means that the header's sizes are wrong. */
static size_t padding_allowed(const struct layout *layout)
{
    return size_min(size_max(layout->voxel_bytes / 2, 16 << 10), 1 << 20);
}

static size_t offset_table_bytes(const struct volume *volume)
{
    return volume->has_slice_offsets ? size_round_up(volume->frames * volume->n[2] * sizeof(size_t), 64) : 0;
}

[[nodiscard]] static bool check_raw(const struct reading *reading, struct error *err)
{
    const struct layout *layout = &reading->layout;
    const struct volume *volume = &reading->volume;
    size_t need = size_add(layout->skip_bytes, layout->voxel_bytes);

    if (layout->source.size >= need && layout->source.size - need <= padding_allowed(layout))
        return true;
    return fail(err, ERR_BAD_VOLUME,
                "%s: its header declares %zu x %zu x %zu %s voxels in %zu frame(s), which need %zu bytes, "
                "and it has %zu",
                layout->source.size < need ? "the file is cut short"
                                           : "the file holds far more data than declared",
                volume->n[0], volume->n[1], volume->n[2], sample_type_names[volume->type], volume->frames,
                need, layout->source.size);
}

[[nodiscard]] static bool check_packed(const struct reading *reading, const struct decompressor *decompressor,
                                       struct error *err)
{
    const struct layout *layout = &reading->layout;
    size_t max_skip_bytes = reading->options.max_unwrap_bytes;
    size_t need = size_add(layout->skip_bytes, layout->voxel_bytes);

    if (need > size_mul(layout->source.size, decompressor->max_ratio))
        return fail(
            err, ERR_BAD_VOLUME,
            "the file is cut short: its header declares %zu bytes, more than %zu bytes of %s can hold", need,
            layout->source.size, decompressor->name);
    if (max_skip_bytes > 0 && layout->skip_bytes > max_skip_bytes)
        return fail(err, ERR_TOO_LARGE, "the header puts %zu bytes before the voxels; the most is %zu",
                    layout->skip_bytes, max_skip_bytes);
    return true;
}

[[nodiscard]] static bool check_text(const struct reading *reading, struct error *err)
{
    size_t count = reading->layout.voxel_bytes / sample_bytes(reading->volume.type);

    if (count > size_div_up(reading->layout.source.size, 2))
        return fail(err, ERR_BAD_VOLUME, "the file is cut short: %zu bytes of text cannot hold %zu numbers",
                    reading->layout.source.size, count);
    return true;
}

bool layout_check(struct reading *reading, struct error *err)
{
    enum encoding encoding = reading->layout.encoding;
    bool in_place = encoding == ENCODING_RAW || encoding == ENCODING_RAW_PAGES;

    if (reading->options.axes && !reading->layout.tiff)
        return fail(err, ERR_BAD_PARAMETER, "axes describes the pages of a TIFF file, and this is %s",
                    format_codec(reading->format)->title);
    if ((encoding == ENCODING_RAW && !check_raw(reading, err)) ||
        (encoding == ENCODING_GZIP && !check_packed(reading, &gzip_decompressor, err)) ||
        (encoding == ENCODING_STREAM && !check_packed(reading, reading->layout.decompressor, err)) ||
        (encoding == ENCODING_TEXT && !check_text(reading, err)))
        return false;
    reading->volume.has_slice_offsets =
        reading->layout.frame_group_count > 1 || encoding == ENCODING_RAW_PAGES;
    reading->decode_bytes =
        offset_table_bytes(&reading->volume) + (in_place ? 0 : reading->layout.voxel_bytes);
    if (encoding == ENCODING_STREAM) /* the decompressor works behind the voxels */
        reading->decode_bytes =
            size_round_up(reading->decode_bytes, 64) + stream_work_bytes(reading->layout.decompressor);
    return true;
}

static void list_slice_offsets(const struct reading *reading, size_t *offsets)
{
    const struct layout *layout = &reading->layout;
    const struct volume *volume = &reading->volume;

    for (size_t frame = 0; frame < volume->frames; frame++) {
        size_t start = 0, rest = frame;

        for (size_t group = 0; group < layout->frame_group_count; group++) {
            start += rest % layout->frame_groups[group].count * layout->frame_groups[group].stride_bytes;
            rest /= layout->frame_groups[group].count;
        }
        for (size_t z = 0; z < volume->n[2]; z++)
            *offsets++ = start + z * volume->stride_bytes[2];
    }
}

[[nodiscard]] static bool unpack_voxels(const struct reading *reading, unsigned char *voxels,
                                        struct error *err)
{
    const struct layout *layout = &reading->layout;
    enum sample_type type = reading->volume.type;

    switch (layout->encoding) {
    case ENCODING_GZIP:
        return gzip_unpack(reading->options.threads, layout->source, layout->skip_bytes, voxels,
                           layout->voxel_bytes, padding_allowed(layout), err);
    case ENCODING_STREAM:
        return stream_unpack((struct stream){ layout->decompressor, layout->source,
                                              voxels + size_round_up(layout->voxel_bytes, 64) },
                             layout->skip_bytes, voxels, layout->voxel_bytes, padding_allowed(layout), err);
    case ENCODING_TEXT:
        return numbers_parse(reading->options.threads, layout->source, type, voxels,
                             layout->voxel_bytes / sample_bytes(type), err);
    default:
        return tiff_decode(reading->options.threads, layout->tiff, layout->source, voxels, err);
    }
}

bool layout_decode(struct reading *reading, void *memory, struct error *err)
{
    const struct layout *layout = &reading->layout;
    struct volume *volume = &reading->volume;
    size_t table_bytes = offset_table_bytes(volume);

    if (volume->has_slice_offsets) {
        list_slice_offsets(reading, memory);
        volume->slice_offsets = memory;
    }
    if (layout->encoding == ENCODING_RAW_PAGES)
        tiff_locate_slices(layout->tiff, memory, volume->frames * volume->n[2]);
    if (layout->encoding == ENCODING_RAW || layout->encoding == ENCODING_RAW_PAGES) {
        volume->data = layout->source.data + layout->skip_bytes;
        return true;
    }
    unsigned char *voxels = (unsigned char *)memory + table_bytes;
    volume->data = voxels;
    return unpack_voxels(reading, voxels, err);
}
