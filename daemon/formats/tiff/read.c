/* Arranges a TIFF file's pages into slices and frames. */
#include <stdlib.h>
#include <string.h>

#include "formats/tiff/meaning.h"
#include "formats/tiff/pages.h"

constexpr int WITHIN_PAGE_AXES = 3;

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

/* Sets the axes within a page, and returns false if a page alone is past the limits. */
[[nodiscard]] static bool take_page_shape(struct reading *reading, struct file_axis axes[WITHIN_PAGE_AXES],
                                          struct error *err)
{
    struct tiff_stack *stack = reading->layout.tiff;
    const struct tiff_shape *shape = &stack->shape;
    struct reading page = {};

    axes[shape->separate ? 2 : 0] = (struct file_axis){ shape->samples, AXIS_FRAME };
    axes[shape->separate ? 0 : 1] = (struct file_axis){ shape->width, AXIS_X };
    axes[shape->separate ? 1 : 2] = (struct file_axis){ shape->height, AXIS_Y };
    if (!parse_type(shape, &page.volume.type, err) || !layout_set_axes(&page, axes, WITHIN_PAGE_AXES, err))
        return false;
    reading->volume.type = page.volume.type;
    stack->page_bytes = page.layout.voxel_bytes;
    return true;
}

/* ImageJ, MetaMorph and tifffile may write one directory for a whole stack, whose pixels then run on. */
[[nodiscard]] static bool match_page_count(struct tiff_description *description,
                                           const struct tiff_stack *stack, size_t file_bytes,
                                           struct error *err)
{
    size_t described = description_page_count(description), listed = stack->page_count;

    if (listed == 1 && stack->pages[0].offset != 0)
        listed = size_min(described, (file_bytes - stack->pages[0].offset) / stack->page_bytes);
    if (listed < described)
        return fail(err, ERR_BAD_VOLUME, "the TIFF file is cut short: it describes %zu pages and holds %zu",
                    described, listed);
    if (listed % described != 0)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file describes %zu pages but holds %zu; save the stack again", described,
                    listed);
    description_add_axis(description, described == 1 ? 'Z' : 'R', listed / described);
    return true;
}

/* An axis without a name counts slices, unless another does. Of two such, the caller must say. */
[[nodiscard]] static bool assign_roles(const struct tiff_description *description, enum frame_axis frame_axis,
                                       struct file_axis *axes, struct error *err)
{
    const char *letters = description->letters;
    size_t count = description->axis_count;
    const char *slices = memchr(letters, 'Z', count);
    const char *fastest = memchr(letters, 'Q', count), *slowest = memrchr(letters, 'Q', count);

    if (!slices && fastest != slowest && frame_axis == FRAMES_UNSAID)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file holds an array of 4 or more axes without names; say frames=first for "
                    "[frame, z, y, x] or frames=last for [z, frame, y, x], or save it with its axes");
    if (!slices)
        slices = frame_axis == FRAMES_LAST ? slowest : fastest;
    for (size_t i = 0; i < count; i++)
        axes[i] = (struct file_axis){ description->lengths[i], letters + i == slices ? AXIS_Z : AXIS_FRAME };
    for (enum axis_role role = AXIS_X; role <= AXIS_Y && description->within_page_count > 0; role++) {
        const char *letter = memchr(letters, "XY"[role], count);

        if (letter)
            axes[letter - letters].role = role;
    }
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

[[nodiscard]] static bool parse_stack(struct reading *reading, struct tiff_source *source, struct error *err)
{
    struct tiff_stack *stack = reading->layout.tiff;
    struct tiff_description description = {};
    struct file_axis axes[WITHIN_PAGE_AXES + MAX_PAGE_AXES];

    stack->shape = tiff_shape_of(source->tiff);
    if (!take_page_shape(reading, axes, err) || !tiff_list_pages(source, stack, err))
        return false;
    if (!TIFFSetSubDirectory(source->tiff, stack->pages[0].directory))
        return tiff_source_fail(source, err);
    if (!tiff_describe(source->tiff, stack, &description, err) ||
        !match_page_count(&description, stack, source->file.size, err) ||
        !assign_roles(&description, reading->options.frame_axis, axes + WITHIN_PAGE_AXES, err))
        return false;

    bool slices_span_pages = description.within_page_count > 0;
    size_t first = slices_span_pages ? WITHIN_PAGE_AXES : 0;
    if (!layout_set_axes(reading, axes + first, WITHIN_PAGE_AXES + description.axis_count - first, err))
        return false;
    reading->volume.geometry = tiff_geometry(source->tiff, description, reading->volume.n[2] > 1);
    choose_encoding(reading, TIFFIsBigEndian(source->tiff), slices_span_pages);
    return true;
}

[[nodiscard]] static bool tiff_parse(struct reading *reading, struct bytes file, struct error *err)
{
    struct tiff_source source;

    reading->layout.tiff = calloc(1, sizeof *reading->layout.tiff);
    if (!reading->layout.tiff)
        return fail(err, ERR_INTERNAL, "out of memory");
    bool ok = tiff_source_open(&source, file, 0, err) && parse_stack(reading, &source, err);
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
