/* OME-XML: the sizes, order and voxel size of an image, and which page holds which plane. */
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "formats/spelling.h"
#include "formats/tiff/description.h"

struct ome {
    XML_Parser parser;
    struct tiff_description *description;
    const struct tiff_stack *stack;
    size_t images, image_planes;
    size_t plane_stride[3];     /* along Z, C and T */
    struct tiff_page *by_plane; /* as many as there are pages */
    size_t planes_placed;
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
            description->units[axis] = unit_of_text(attribute(attributes, units[axis], "um"));
    }
    description->frame_step = strtod(attribute(attributes, "TimeIncrement", ""), nullptr);
    description->frame_unit_seconds = unit_seconds_of_text(attribute(attributes, "TimeIncrementUnit", "s"));
}

static void take_pixels(struct ome *ome, const char **attributes)
{
    static const char letters[] = "ZCT";
    static const char *const sizes[] = { "SizeZ", "SizeC", "SizeT" };
    const char *order = attribute(attributes, "DimensionOrder", "XYZCT");
    struct tiff_description image = {};

    if (strlen(order) != 5 || !strchr(order + 2, 'Z') || !strchr(order + 2, 'C') || !strchr(order + 2, 'T')) {
        stop(ome, "its DimensionOrder is not valid");
        return;
    }
    for (const char *letter = order + 2; *letter; letter++) {
        size_t axis = strcspn(letters, (char[]){ *letter, '\0' });
        size_t length = count_attribute(attributes, sizes[axis], "1");

        ome->plane_stride[axis] = description_page_count(&image);
        if (*letter == 'C') /* SizeC includes the colours within a page */
            length /= ome->stack->shape.samples;
        description_add_axis(&image, *letter, size_max(length, 1));
    }
    if (ome->images++ == 0) {
        take_sizes(&image, attributes);
        *ome->description = image;
        ome->image_planes = description_page_count(&image);
    } else if (memcmp(image.letters, ome->description->letters, sizeof image.letters) != 0 ||
               memcmp(image.lengths, ome->description->lengths, sizeof image.lengths) != 0) {
        stop(ome, "it lists images of different sizes; save one with `bfconvert -series 0`");
    }
}

static void take_tiff_data(struct ome *ome, const char **attributes)
{
    static const char *const firsts[] = { "FirstZ", "FirstC", "FirstT" };
    size_t pages = ome->stack->page_count, page = count_attribute(attributes, "IFD", "0");
    size_t plane = size_mul(ome->images - 1, ome->image_planes), count = ome->image_planes;

    if (attribute(attributes, "IFD", nullptr) || attribute(attributes, "PlaneCount", nullptr))
        count = count_attribute(attributes, "PlaneCount", attribute(attributes, "NumPlanes", "1"));
    for (int axis = 0; axis < 3; axis++)
        plane = size_add(plane,
                         size_mul(count_attribute(attributes, firsts[axis], "0"), ome->plane_stride[axis]));
    ome->planes_placed = size_add(ome->planes_placed, count);
    if (size_add(size_max(page, plane), count) > pages || ome->planes_placed > pages) {
        stop(ome,
             "it lists more planes than the file holds, so the file is cut short or one of a set; join a set "
             "with `bfconvert`");
        return;
    }
    memcpy(ome->by_plane + plane, ome->stack->pages + page, count * sizeof *ome->by_plane);
}

static void take_element(void *context, const char *name, const char **attributes)
{
    struct ome *ome = context;
    const char *colon = strrchr(name, ':'), *local_name = colon ? colon + 1 : name;

    if (strcmp(local_name, "Pixels") == 0)
        take_pixels(ome, attributes);
    else if (strcmp(local_name, "TiffData") == 0 && ome->images > 0)
        take_tiff_data(ome, attributes);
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
    memcpy(ome->by_plane, ome->stack->pages, ome->stack->page_count * sizeof *ome->by_plane);
    XML_SetUserData(ome->parser, ome);
    XML_SetStartElementHandler(ome->parser, take_element);
    XML_SetStartDoctypeDeclHandler(ome->parser, refuse_doctype);
    if (XML_Parse(ome->parser, text, (int)strnlen(text, INT32_MAX), XML_TRUE) != XML_STATUS_OK)
        return fail(err, ERR_BAD_VOLUME, "the TIFF file's OME-XML cannot be used: %s",
                    ome->fault ? ome->fault : XML_ErrorString(XML_GetErrorCode(ome->parser)));
    description_add_axis(ome->description, 'R', size_max(ome->images, 1));
    memcpy(ome->stack->pages, ome->by_plane, ome->stack->page_count * sizeof *ome->by_plane);
    return true;
}

bool description_of_ome(struct tiff_description *description, const char *text, struct tiff_stack *stack,
                        struct error *err)
{
    struct ome ome = {
        .parser = XML_ParserCreate(nullptr),
        .description = description,
        .stack = stack,
        .by_plane = calloc(stack->page_count, sizeof *ome.by_plane),
    };
    bool ok = ome.parser && ome.by_plane ? parse(&ome, text, err) : fail(err, ERR_INTERNAL, "out of memory");

    XML_ParserFree(ome.parser);
    free(ome.by_plane);
    return ok;
}
