/* Arranges a TIFF file's pages into slices and frames. */
#include <stdlib.h>

#include "base/parallel.h"
#include "formats/tiff/axes.h"
#include "formats/tiff/heap.h"
#include "formats/tiff/meaning.h"
#include "formats/tiff/pages.h"

static bool tiff_recognise(struct bytes start)
{
    return BYTES_MATCH(start, 0, "II*\0") || BYTES_MATCH(start, 0, "MM\0*") ||
           BYTES_MATCH(start, 0, "II+\0") || BYTES_MATCH(start, 0, "MM\0+");
}

[[nodiscard]] static bool parse_type(const struct tiff_shape *shape, enum sample_type *type,
                                     struct error *err)
{
    static const struct {
        uint16_t format, bits;
        enum sample_type type;
    } types[] = {
        { SAMPLEFORMAT_UINT, 8, SAMPLE_U8 },     { SAMPLEFORMAT_UINT, 16, SAMPLE_U16 },
        { SAMPLEFORMAT_UINT, 32, SAMPLE_U32 },   { SAMPLEFORMAT_UINT, 64, SAMPLE_U64 },
        { SAMPLEFORMAT_INT, 8, SAMPLE_I8 },      { SAMPLEFORMAT_INT, 16, SAMPLE_I16 },
        { SAMPLEFORMAT_INT, 32, SAMPLE_I32 },    { SAMPLEFORMAT_INT, 64, SAMPLE_I64 },
        { SAMPLEFORMAT_IEEEFP, 16, SAMPLE_F16 }, { SAMPLEFORMAT_IEEEFP, 32, SAMPLE_F32 },
        { SAMPLEFORMAT_IEEEFP, 64, SAMPLE_F64 },
    };
    uint16_t format = shape->sample_format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : shape->sample_format;
    size_t bits =
        format == SAMPLEFORMAT_UINT && shape->bits < 16 ? size_round_up(shape->bits, 8) : shape->bits;

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].format == format && types[i].bits == bits) {
            *type = types[i].type;
            return true;
        }
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF pages are complex; save their real part or their magnitude");
    return fail(err, ERR_BAD_VOLUME,
                "TIFF samples of %u bits in format %u are not supported; save them as float32", shape->bits,
                format);
}

/* Sets the type and the size of a page, and returns false if a page alone is past the limits. */
[[nodiscard]] static bool take_page_shape(struct reading *reading, struct error *err)
{
    struct tiff_stack *stack = reading->layout.tiff;
    const struct tiff_shape *shape = &stack->shape;
    const struct file_axis axes[] = { { shape->width, AXIS_X },
                                      { shape->height, AXIS_Y },
                                      { shape->samples, AXIS_FRAME } };
    struct reading page = {};

    if (!parse_type(shape, &page.volume.type, err) || !layout_set_axes(&page, axes, COUNT_OF(axes), err))
        return false;
    reading->volume.type = page.volume.type;
    stack->page_bytes = page.layout.voxel_bytes;
    return true;
}

static void choose_encoding(struct reading *reading, bool big_endian, bool slices_span_pages)
{
    struct layout *layout = &reading->layout;
    const struct tiff_stack *stack = layout->tiff;
    size_t first = stack->pages[0].offset;
    bool in_place = true, end_to_end = true;

    for (size_t i = 0; i < stack->page_count; i++) {
        in_place &= stack->pages[i].offset != 0;
        end_to_end &= stack->pages[i].offset == first + i * stack->page_bytes;
    }
    in_place &= end_to_end || !slices_span_pages;
    layout->encoding = !in_place ? ENCODING_PACKED_PAGES : end_to_end ? ENCODING_RAW : ENCODING_RAW_PAGES;
    reading->volume.swapped = in_place && big_endian; /* libtiff swaps what it decodes */
    if (layout->encoding == ENCODING_RAW)
        layout->source = (struct bytes){ layout->source.data + first, layout->voxel_bytes };
}

[[nodiscard]] static bool parse_stack(struct reading *reading, struct tiff_source *source,
                                      const struct tiff_survey *survey, struct error *err)
{
    struct tiff_stack *stack = reading->layout.tiff;
    struct tiff_description description = {};
    struct volume *volume = &reading->volume;
    struct tiff_axes axes;

    stack->shape = tiff_shape_of(source->tiff);
    if (!take_page_shape(reading, err) || !tiff_list_pages(source, stack, survey->directories, err))
        return false;
    if (!TIFFSetSubDirectory(source->tiff, stack->pages[0].directory))
        return tiff_source_fail(source, err);
    if (!tiff_describe(source, stack, reading->options.axes != nullptr, &description, err) ||
        !tiff_settle_axes(&axes, &description, stack, source->file.size, &reading->options, err) ||
        !layout_set_axes(reading, axes.axes, axes.count, err))
        return false;
    volume->geometry = tiff_geometry(source->tiff, description, volume->n[2] > 1);
    tiff_note_frame_axes(&axes, &volume->geometry.tiff);
    if (description.slope != 0) {
        volume->slope = description.slope;
        volume->intercept = description.intercept;
    }
    choose_encoding(reading, TIFFIsBigEndian(source->tiff), description.within_page_count > 0);
    if (reading->layout.encoding == ENCODING_PACKED_PAGES)
        reading->decode_heap_bytes = size_min(parallel_threads(reading->options.threads), stack->page_count) *
                                     (stack->decoder_bytes + survey->directory_bytes);
    return true;
}

[[nodiscard]] static bool tiff_parse(struct reading *reading, struct bytes file, struct error *err)
{
    const struct read_options *options = &reading->options;
    struct tiff_survey survey = tiff_survey(file);
    struct tiff_source source;

    if (survey.listing_bytes > UNRESERVED_BYTES && options->reserve &&
        !options->reserve(options->context, survey.listing_bytes, err))
        return false;
    reading->layout.tiff = calloc(1, sizeof *reading->layout.tiff);
    if (!reading->layout.tiff)
        return fail(err, ERR_INTERNAL, "out of memory");
    bool ok = tiff_source_open(&source, file, 0, err) && parse_stack(reading, &source, &survey, err);
    tiff_source_close(&source);
    return ok;
}

const struct codec tiff_codec = {
    .title = "TIFF",
    .recognise = tiff_recognise,
    .parse = tiff_parse,
    .holds_float16 = true,
    .measure = tiff_measure,
    .write = tiff_write,
};
