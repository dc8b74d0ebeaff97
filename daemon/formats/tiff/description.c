/* The descriptions of ImageJ and ImageJ2, which are lines of key=value, and tifffile's, which is JSON. */
#include "formats/tiff/description.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/spelling.h"

void description_add_axis(struct tiff_description *description, char letter, size_t length)
{
    if (length == 1)
        return;
    if (description->axis_count == MAX_PAGE_AXES) {
        description->lengths[MAX_PAGE_AXES - 1] = size_mul(description->lengths[MAX_PAGE_AXES - 1], length);
        return;
    }
    description->letters[description->axis_count] = letter;
    description->lengths[description->axis_count++] = length;
}

size_t description_page_count(const struct tiff_description *description)
{
    size_t count = 1;

    for (size_t i = description->within_page_count; i < description->axis_count; i++)
        count = size_mul(count, description->lengths[i]);
    return count;
}

struct word {
    char text[64];
};

/* One item of the comma-separated value of a key, or "". */
static struct word item_of(const char *text, const char *key, size_t index)
{
    struct word pattern, item = { "" };
    int length = snprintf(pattern.text, sizeof pattern.text, "\n%s=", key);
    const char *at = strstr(text, pattern.text);

    if (!at)
        return item;
    for (at += length; index > 0; index--) {
        at += strcspn(at, ",\n");
        if (*at++ != ',')
            return item;
    }
    at += strspn(at, " ");
    memcpy(item.text, at, size_min(strcspn(at, ",\r\n"), sizeof item.text - 1));
    return item;
}

static double number_of(const char *text, const char *key, size_t index)
{
    struct word item = item_of(text, key, index);

    return strtod(item.text, nullptr);
}

/* At least 1. */
static size_t count_of(const char *text, const char *key, size_t index)
{
    struct word item = item_of(text, key, index);

    return size_max(strtoull(item.text, nullptr, 10), 1);
}

static enum length_unit unit_of(const char *text, const char *key, size_t index, enum length_unit otherwise)
{
    struct word item = item_of(text, key, index);

    return item.text[0] ? unit_of_text(item.text) : otherwise;
}

static void add_hyperstack_axes(struct tiff_description *description, const char *text,
                                const struct tiff_stack *stack)
{
    struct word order = item_of(text, "order", 0);
    size_t channels = count_of(text, "channels", 0), slices = count_of(text, "slices", 0);
    size_t frames = count_of(text, "frames", 0), images = count_of(text, "images", 0);

    if (channels == stack->shape.samples && size_mul(slices, frames) == stack->page_count) {
        channels = 1; /* Bio-Formats counts the colours within a page */
        images = stack->page_count;
    }
    for (const char *letter = strlen(order.text) == 3 ? order.text : "czt"; *letter; letter++) {
        char upper = (char)toupper((unsigned char)*letter);

        description_add_axis(description, upper, upper == 'C' ? channels : upper == 'Z' ? slices : frames);
    }
    if (images > 1 && description_page_count(description) != images) {
        description->axis_count = 0; /* ImageJ then opens a plain stack */
        description_add_axis(description, 'Z', images);
    }
}

/* ImageJ2 lists its axes, with a scale and a unit each. Its resolution tags are off by a power of ten. */
static void take_imagej2_axes(struct tiff_description *description, const char *text)
{
    static const char *const spatial_labels[] = { "X,", "Y,", "Z," };
    struct tiff_description listed = {};
    bool past_page = false;

    for (size_t i = 0; i < MAX_FILE_AXES; i++) {
        struct word label = item_of(text, "axes", i);
        int axis = spelling_find(label.text, spatial_labels, COUNT_OF(spatial_labels));

        if (axis >= 0) {
            description->spacing[axis] = number_of(text, "scales", i);
            description->units[axis] = unit_of(text, "units", i, description->units[axis]);
        }
        if (past_page)
            description_add_axis(&listed, strcmp(label.text, "Unknown") == 0 ? 'Q' : label.text[0],
                                 count_of(text, "lengths", i));
        past_page |= axis == AXIS_Y;
    }
    if (description_page_count(&listed) == description_page_count(description)) {
        memcpy(description->letters, listed.letters, sizeof listed.letters);
        memcpy(description->lengths, listed.lengths, sizeof listed.lengths);
        description->axis_count = listed.axis_count;
    }
}

void description_of_imagej(struct tiff_description *description, const char *text,
                           const struct tiff_stack *stack)
{
    struct word time_unit = item_of(text, "tunit", 0);

    add_hyperstack_axes(description, text, stack);
    description->names_unit = strstr(text, "\nunit=") != nullptr;
    description->units[0] = unit_of(text, "unit", 0, UNIT_UNKNOWN);
    description->units[1] = unit_of(text, "yunit", 0, description->units[0]);
    description->units[2] = unit_of(text, "zunit", 0, description->units[0]);
    description->spacing[2] = number_of(text, "spacing", 0);
    description->origin_voxels[0] = number_of(text, "xorigin", 0);
    description->origin_voxels[1] = number_of(text, "yorigin", 0);
    description->origin_voxels[2] = number_of(text, "zorigin", 0);
    description->frame_step = number_of(text, "finterval", 0);
    description->frame_unit_seconds = time_unit.text[0] ? unit_seconds_of_text(time_unit.text) : 1;
    if (strstr(text, "\naxes="))
        take_imagej2_axes(description, text);
}

/* The array's last axes make up a page, whatever they are; the others count pages. */
static void add_array_axes(struct tiff_description *description, const json_t *shape, const char *letters,
                           const struct tiff_shape *page)
{
    size_t page_values = size_mul((size_t)page->width * page->height, page->samples), values = 1;
    size_t count = json_array_size(shape);
    bool named = letters && strlen(letters) == count;
    struct tiff_description whole = {};

    for (size_t i = count; i-- > 0;) {
        size_t length = size_max((size_t)json_integer_value(json_array_get(shape, i)), 1);
        char letter = named && letters[i] != 'I' ? letters[i] : 'Q';

        description_add_axis(&whole, letter, length);
        if (values == page_values) {
            description_add_axis(description, letter, length);
        } else {
            values = size_mul(values, length);
            whole.within_page_count = whole.axis_count;
        }
    }
    bool plane_spans_pages = memchr(description->letters, 'X', description->axis_count) ||
                             memchr(description->letters, 'Y', description->axis_count);
    if (plane_spans_pages && count < MAX_PAGE_AXES)
        *description = whole;
}

void description_of_tifffile(struct tiff_description *description, const char *text,
                             const struct tiff_stack *stack)
{
    json_t *object = json_loads(text, 0, nullptr);
    const char *unit = json_string_value(json_object_get(object, "unit"));

    add_array_axes(description, json_object_get(object, "shape"),
                   json_string_value(json_object_get(object, "axes")), &stack->shape);
    description->spacing[2] = json_number_value(json_object_get(object, "spacing"));
    description->names_unit = unit != nullptr;
    for (int axis = 0; unit && axis < 3; axis++)
        description->units[axis] = unit_of_text(unit);
    json_decref(object);
}
