/* From a result to the pieces of a file. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/codec.h"
#include "formats/gzip/gzip.h"
#include "formats/picture/picture.h"

/* The lent memory holds the list of pieces, the codec's bytes, its copy of the voxels and gzip's bytes, in
 * this order. */
struct memory_plan {
    size_t codec_offset, copy_offset, gzip_offset, bytes;
};

void writing_add(struct writing *writing, const void *data, size_t size)
{
    writing->pieces[writing->piece_count++] = (struct bytes){ data, size };
}

void header_append(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list args;

    va_start(args, format);
    vsnprintf(text + used, HEADER_BYTES / 2 - used, format, args);
    va_end(args);
}

void header_append_sizes(char *text, const struct result *result)
{
    header_append(text, " %zu %zu %zu", result->n[0], result->n[1], result->n[2]);
    if (result->frames > 1)
        header_append(text, " %zu", result->frames);
    if (result->channels > 1)
        header_append(text, " %zu", result->channels);
}

/* The list of its one piece goes behind the file. */
bool writing_adopt(struct writing *writing, struct bytes file, struct error *err)
{
    size_t list_offset = size_round_up(file.size, sizeof(struct bytes));
    unsigned char *owned = realloc((void *)file.data, list_offset + sizeof(struct bytes));

    if (!owned) {
        free((void *)file.data);
        return fail(err, ERR_INTERNAL, "out of memory");
    }
    *writing = (struct writing){ .pieces = (void *)(owned + list_offset), .size = file.size, .owned = owned };
    writing_add(writing, owned, file.size);
    return true;
}

[[nodiscard]] static bool check_format_holds(enum format format, const struct result *result,
                                             struct error *err)
{
    const struct codec *codec = format_codec(format);

    if (!codec)
        return fail(err, ERR_BAD_PARAMETER,
                    "format=%s is for tables; for a volume use nii, nii.gz, mrc, mrc.gz, nrrd, tiff, mgz, "
                    "mha, npy, raw, png or zip",
                    format_names[format]);
    if (result->type == RESULT_COMPLEX64 && !codec->holds_complex)
        return fail(err, ERR_BAD_PARAMETER,
                    "%s cannot hold a complex result; use format=npy, nii, mrc or raw", codec->title);
    if (result->type == RESULT_FLOAT16 && !codec->holds_float16)
        return fail(err, ERR_BAD_PARAMETER,
                    "%s has no float16; use dtype=float32, or format=npy, mrc, tiff or raw", codec->title);
    return true;
}

[[nodiscard]] static bool plan_memory(enum format format, const struct result *result,
                                      struct memory_plan *plan, struct error *err)
{
    const struct codec *codec = format_codec(format);
    struct needs needs = { .memory_bytes = HEADER_BYTES, .piece_count = 2 };
    size_t gzip_bytes = 0;

    if (!check_format_holds(format, result, err) || (codec->measure && !codec->measure(result, &needs, err)))
        return false;
    if (format_packing(format) != PACK_NOTHING) {
        size_t file_bytes = size_add(needs.memory_bytes, result_bytes(result));

        gzip_bytes = gzip_pack_memory(result->threads, needs.piece_count, file_bytes);
        needs.piece_count = gzip_pack_pieces(needs.piece_count, file_bytes);
    }
    plan->codec_offset = size_round_up(size_mul(needs.piece_count, sizeof(struct bytes)), 64);
    plan->copy_offset = size_round_up(size_add(plan->codec_offset, needs.memory_bytes), 64);
    plan->gzip_offset = size_round_up(size_add(plan->copy_offset, needs.copy_bytes), 64);
    plan->bytes = size_add(plan->gzip_offset, gzip_bytes);
    return true;
}

bool writing_measure_volume(enum format format, const struct result *result, size_t *memory_bytes,
                            size_t *piece_count, struct error *err)
{
    struct result stored = stack_as_slices(result);
    struct memory_plan plan;

    if (!plan_memory(format, &stored, &plan, err))
        return false;
    *memory_bytes = plan.bytes;
    *piece_count = plan.codec_offset / sizeof(struct bytes);
    return true;
}

bool writing_measure(enum format format, const struct result *result, size_t *memory_bytes, struct error *err)
{
    size_t piece_count;

    *memory_bytes = 0;
    return format == FORMAT_PNG || writing_measure_volume(format, result, memory_bytes, &piece_count, err);
}

/* A channel takes up to 1400 x 400 pixels of 3 bytes, and many channels are drawn smaller, so that they take
 * no more than ten. */
size_t writing_picture_bytes(size_t channels)
{
    return (1 + size_min(channels, 10)) * (4 << 20);
}

static size_t size_from(const struct writing *writing, size_t first_piece)
{
    size_t size = 0;

    for (size_t i = first_piece; i < writing->piece_count; i++)
        size += writing->pieces[i].size;
    return size;
}

[[nodiscard]] static bool pack(struct writing *writing, const struct codec *codec, const struct draft *draft,
                               void *memory, struct error *err)
{
    size_t first_piece = draft->packing == PACK_FILE ? 0 : 1, count = writing->piece_count - first_piece;
    enum wrapper wrapper = draft->packing == PACK_VOXELS_AS_ZLIB ? WRAP_ZLIB : WRAP_GZIP;

    if (!gzip_pack(draft->result->threads, wrapper, writing->pieces + first_piece, &count, memory, err))
        return false;
    writing->piece_count = first_piece + count;
    if (first_piece > 0 && codec->state_packed_size)
        codec->state_packed_size(writing, draft, size_from(writing, first_piece));
    return true;
}

[[nodiscard]] static bool encode_volume(struct writing *writing, enum format format,
                                        const struct result *result, void *memory, struct error *err)
{
    const struct codec *codec = format_codec(format);
    struct result stored = stack_as_slices(result);
    unsigned char *bytes = memory;
    struct memory_plan plan;

    if (!plan_memory(format, &stored, &plan, err))
        return false;
    struct draft draft = { .result = &stored,
                           .geometry = stored.geometry,
                           .packing = format_packing(format),
                           .memory = bytes + plan.codec_offset,
                           .copy = bytes + plan.copy_offset,
                           .is_stack = result->geometry.is_stack };
    bool is_copied = draft.packing != PACK_NOTHING || plan.gzip_offset > plan.copy_offset;

    *writing = (struct writing){ .pieces = memory, .needs_result = !is_copied };
    if (result->in_frequency_space)
        draft.geometry.unit = UNIT_UNKNOWN;
    memset(draft.memory, 0, HEADER_BYTES);
    codec->write(writing, &draft);
    if (draft.packing != PACK_NOTHING && !pack(writing, codec, &draft, bytes + plan.gzip_offset, err))
        return false;
    writing->size = size_from(writing, 0);
    return true;
}

bool writing_encode(struct writing *writing, enum format format, const struct result *result, void *memory,
                    struct error *err)
{
    struct bytes png;

    if (format == FORMAT_PNG)
        return picture_of_result(result, &png, err) && writing_adopt(writing, png, err);
    return encode_volume(writing, format, result, memory, err);
}

void writing_free(struct writing *writing)
{
    free(writing->owned);
    *writing = (struct writing){};
}
