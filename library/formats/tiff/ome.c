/* OME-XML: the sizes, order and voxel size of its images, and which page of which file holds which plane. */
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/spelling.h"
#include "formats/tiff/places.h"

struct uuid {
    char text[64];
};

struct image {
    char order[4];     /* the letters Z, C and T, fastest first */
    size_t lengths[3]; /* in that order */
};

/* A TiffData element: planes that follow each other on the pages of one file. */
struct plane_range {
    size_t page, plane, count;
    struct uuid file; /* empty for this file */
};

struct ome {
    XML_Parser parser;
    struct tiff_description *description;
    const struct tiff_stack *stack;
    struct tiff_place *places; /* of each page */
    size_t places_filled;

    struct uuid this_file, first_other_file;
    size_t image_count, ranges_of_image;
    struct image image, first_image_here;
    struct tiff_description image_sizes;
    struct plane_range range;
    bool in_uuid;
    const char *fault;
};

static const char *attribute(const char **attributes, const char *name, const char *otherwise)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return otherwise;
}

static size_t count_attribute(const char **attributes, const char *name, const char *otherwise)
{
    return strtoull(attribute(attributes, name, otherwise), nullptr, 10);
}

static void stop(struct ome *ome, const char *fault)
{
    ome->fault = fault;
    XML_StopParser(ome->parser, XML_FALSE);
}

static void take_sizes(struct tiff_description *description, const char **attributes)
{
    static const char *const sizes[] = { "PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ" };
    static const char *const units[] = { "PhysicalSizeXUnit", "PhysicalSizeYUnit", "PhysicalSizeZUnit" };

    for (int axis = 0; axis < 3; axis++) {
        description->spacing[axis] = strtod(attribute(attributes, sizes[axis], ""), nullptr);
        if (description->spacing[axis] != 0)
            description_set_unit(description, axis, attribute(attributes, units[axis], "um"));
    }
    description->frame_step = strtod(attribute(attributes, "TimeIncrement", ""), nullptr);
    description->frame_unit_seconds = unit_seconds_of_text(attribute(attributes, "TimeIncrementUnit", "s"));
}

static size_t plane_count(const struct image *image)
{
    return voxel_count(image->lengths);
}

static void take_pixels(struct ome *ome, const char **attributes)
{
    const char *order = attribute(attributes, "DimensionOrder", "XYZCT");

    if (strlen(order) != 5 || !strchr(order + 2, 'Z') || !strchr(order + 2, 'C') || !strchr(order + 2, 'T')) {
        stop(ome, "its DimensionOrder is not valid");
        return;
    }
    for (int i = 0; i < 3; i++) {
        char letter = order[2 + i];
        size_t length = count_attribute(attributes, (char[]){ 'S', 'i', 'z', 'e', letter, '\0' }, "1");

        if (letter == 'C') /* SizeC includes the colours within a page */
            length /= ome->stack->shape.samples;
        ome->image.order[i] = letter;
        ome->image.lengths[i] = size_max(length, 1);
    }
    ome->image_count++;
    ome->ranges_of_image = 0;
    ome->image_sizes = (struct tiff_description){};
    take_sizes(&ome->image_sizes, attributes);
}

static void take_tiff_data(struct ome *ome, const char **attributes)
{
    struct plane_range range = { .page = count_attribute(attributes, "IFD", "0"),
                                 .count = plane_count(&ome->image) };

    if (attribute(attributes, "IFD", nullptr) || attribute(attributes, "PlaneCount", nullptr))
        range.count = count_attribute(attributes, "PlaneCount", attribute(attributes, "NumPlanes", "1"));
    for (int i = 3; i-- > 0;) {
        const char name[] = { 'F', 'i', 'r', 's', 't', ome->image.order[i], '\0' };

        range.plane =
            size_add(size_mul(range.plane, ome->image.lengths[i]), count_attribute(attributes, name, "0"));
    }
    ome->range = range;
    ome->ranges_of_image++;
}

static const char *doubt_of_range(const struct ome *ome, const struct plane_range *range)
{
    const struct image *image = &ome->image, *first = &ome->first_image_here;
    size_t pages = ome->stack->page_count;

    if (strcmp(image->order, first->order) != 0 ||
        memcmp(image->lengths, first->lengths, sizeof image->lengths) != 0)
        return "its OME-XML lists images of different sizes (`bfconvert -series 0` saves one)";
    if (size_add(range->page, range->count) > pages || size_add(ome->places_filled, range->count) > pages)
        return "its OME-XML lists more planes than it holds, so it is cut short or one of a set (`bfconvert` "
               "joins a set)";
    if (size_add(range->plane, range->count) > plane_count(image))
        return "its OME-XML lists planes outside their image";
    return nullptr;
}

static void place_range(struct ome *ome, const struct plane_range *range)
{
    if (range->file.text[0] && strcmp(range->file.text, ome->this_file.text) != 0) {
        if (!ome->first_other_file.text[0])
            ome->first_other_file = range->file;
        return;
    }
    if (!ome->first_image_here.order[0]) {
        ome->first_image_here = ome->image;
        *ome->description = ome->image_sizes;
    }
    if (!ome->description->doubt)
        ome->description->doubt = doubt_of_range(ome, range);
    for (size_t i = 0; !ome->description->doubt && i < range->count; i++) {
        struct tiff_place *place = &ome->places[range->page + i];
        size_t rest = range->plane + i;

        for (int axis = 0; axis < 3; axis++) {
            place->along[axis] = rest % ome->image.lengths[axis];
            rest /= ome->image.lengths[axis];
        }
        place->along[3] = ome->image_count;
        place->is_known = true;
        ome->places_filled++;
    }
}

static bool is_element(const char *name, const char *local_name)
{
    const char *colon = strrchr(name, ':');

    return strcmp(colon ? colon + 1 : name, local_name) == 0;
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct ome *ome = context;

    ome->in_uuid = is_element(name, "UUID");
    if (is_element(name, "OME") && !ome->this_file.text[0])
        snprintf(ome->this_file.text, sizeof ome->this_file.text, "%s", attribute(attributes, "UUID", ""));
    else if (is_element(name, "Pixels"))
        take_pixels(ome, attributes);
    else if (is_element(name, "TiffData") && ome->image_count > 0)
        take_tiff_data(ome, attributes);
}

static void take_text(void *context, const char *text, int length)
{
    struct ome *ome = context;
    char *uuid = ome->range.file.text;
    size_t used = strlen(uuid);

    for (int i = 0; ome->in_uuid && i < length && used < sizeof ome->range.file.text - 1; i++)
        if (text[i] > ' ')
            uuid[used++] = text[i];
}

static void end_element(void *context, const char *name)
{
    struct ome *ome = context;

    ome->in_uuid = false;
    if (ome->image_count == 0)
        return;
    if (is_element(name, "TiffData"))
        place_range(ome, &ome->range);
    else if (is_element(name, "Pixels") && ome->ranges_of_image == 0)
        place_range(ome,
                    &(struct plane_range){ .page = ome->places_filled, .count = plane_count(&ome->image) });
}

/* OME-XML has no document type, and so no entities to expand. */
static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int subset)
{
    (void)name, (void)system, (void)public, (void)subset;
    stop(context, "it has a DOCTYPE");
}

[[nodiscard]] static bool parse(struct ome *ome, const char *text, struct error *err)
{
    ome->parser = XML_ParserCreate(nullptr);
    if (!ome->parser)
        return fail(err, ERR_INTERNAL, "out of memory");
    XML_SetUserData(ome->parser, ome);
    XML_SetElementHandler(ome->parser, start_element, end_element);
    XML_SetCharacterDataHandler(ome->parser, take_text);
    XML_SetStartDoctypeDeclHandler(ome->parser, refuse_doctype);

    bool ok = XML_Parse(ome->parser, text, (int)strnlen(text, INT32_MAX), XML_TRUE) == XML_STATUS_OK ||
              fail(err, ERR_BAD_VOLUME, "the TIFF file's OME-XML cannot be used: %s",
                   ome->fault ? ome->fault : XML_ErrorString(XML_GetErrorCode(ome->parser)));
    XML_ParserFree(ome->parser);
    return ok;
}

[[nodiscard]] static bool describe(struct ome start, const char *text, struct tiff_stack *stack,
                                   struct error *err)
{
    struct tiff_description *description = start.description;
    struct ome ome = start;

    if (!parse(&ome, text, err))
        return false;
    /* A file of a set may not say which one it is, but all are laid out like the first. */
    if (!ome.first_image_here.order[0] && ome.first_other_file.text[0]) {
        start.this_file = ome.first_other_file;
        ome = start;
        if (!parse(&ome, text, err))
            return false;
    }
    const struct image *image = &ome.first_image_here;
    if (!image->order[0] && stack->page_count > 1)
        description->doubt = "its OME-XML is in another file (BinaryOnly), or lists no image";
    if (!image->order[0] || description->doubt)
        return true;

    const char letters[PLACE_AXES] = { image->order[0], image->order[1], image->order[2], 'R' };
    size_t slices = ome.first_other_file.text[0] ? image->lengths[strcspn(image->order, "Z")] : 0;
    return tiff_arrange_pages(description, stack, ome.places, letters, slices, err);
}

bool description_of_ome(struct tiff_description *description, const char *text, struct tiff_stack *stack,
                        struct error *err)
{
    struct ome ome = { .description = description,
                       .stack = stack,
                       .places = calloc(stack->page_count, sizeof *ome.places) };
    bool ok = ome.places ? describe(ome, text, stack, err) : fail(err, ERR_INTERNAL, "out of memory");

    free(ome.places);
    return ok;
}
