/* The descriptions of ImageJ and ImageJ2, which are lines of key=value. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

#include "formats/spelling.h"
#include "formats/tiff/description.h"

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

static void take_unit(struct tiff_description *description, int axis, struct word unit)
{
    if (unit.text[0])
        description_set_unit(description, axis, unit.text);
}

static void add_hyperstack_axes(struct tiff_description *description, const char *text,
                                const struct tiff_stack *stack)
{
    struct word order = item_of(text, "order", 0);
    size_t channels = count_of(text, "channels", 0), slices = count_of(text, "slices", 0);
    size_t frames = count_of(text, "frames", 0), images = count_of(text, "images", 0);

    if (channels > 1 && channels == stack->shape.samples && size_mul(slices, frames) == stack->page_count) {
        channels = 1; /* Bio-Formats counts the colours within a page */
        images = stack->page_count;
    }
    for (const char *letter = strlen(order.text) == 3 ? order.text : "czt"; *letter; letter++) {
        char upper = (char)toupper((unsigned char)*letter);

        description_add_axis(description, upper, upper == 'C' ? channels : upper == 'Z' ? slices : frames);
    }

    /* Programs that crop a stack copy its description, so a whole chain of pages counts for more. */
    size_t described = description_page_count(description);
    size_t pages = !tiff_pixels_may_continue(stack) ? stack->page_count : images > 1 ? images : described;
    if (described == pages)
        return;
    if (pages > 1 && (channels > 1 || description->axis_count > 1))
        description->doubt = "its ImageJ description has channels or frames that do not fit its pages";
    description->axis_count = 0;
    description_add_axis(description, frames > 1 ? 'T' : 'Z', pages);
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
            take_unit(description, axis, item_of(text, "units", i));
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

/* Function 0 is c0 + c1 v, where v is ImageJ's unsigned pixel. It calibrates 8- and 16-bit grey only. */
static void take_value_calibration(struct tiff_description *description, const char *text,
                                   const struct tiff_shape *shape)
{
    struct word function = item_of(text, "cf", 0);
    double intercept = number_of(text, "c0", 0), slope = number_of(text, "c1", 0);

    if (strcmp(function.text, "0") != 0 || shape->bits > 16 || shape->samples > 1 ||
        shape->sample_format == SAMPLEFORMAT_IEEEFP || !(fabs(slope) >= 1e-30) ||
        !(fabs(slope) + fabs(intercept) <= 1e30))
        return;
    description->slope = slope;
    description->intercept =
        intercept + (shape->sample_format == SAMPLEFORMAT_INT && shape->bits == 16 ? 32768 * slope : 0);
}

static void take_units(struct tiff_description *description, const char *text)
{
    static const char *const keys[] = { "unit", "yunit", "zunit" };
    struct word unit = item_of(text, "unit", 0), wanted = item_of(text, TIFF_OWN_UNIT_KEY, 0);

    description->names_unit = strstr(text, "\nunit=") != nullptr;
    description->wanted_unit = unit_of_text(wanted.text);
    for (int axis = 0; axis < 3; axis++) {
        take_unit(description, axis, unit);
        take_unit(description, axis, item_of(text, keys[axis], 0));
    }
}

void description_of_imagej(struct tiff_description *description, const char *text,
                           const struct tiff_stack *stack)
{
    struct word time_unit = item_of(text, "tunit", 0);

    add_hyperstack_axes(description, text, stack);
    take_units(description, text);
    take_value_calibration(description, text, &stack->shape);
    description->omits_spacing_of_1 = !strstr(text, "\nspacing=");
    description->spacing[2] = number_of(text, "spacing", 0);
    description->origin_voxels[0] = number_of(text, "xorigin", 0);
    description->origin_voxels[1] = number_of(text, "yorigin", 0);
    description->origin_voxels[2] = number_of(text, "zorigin", 0);
    description->frame_step = number_of(text, "finterval", 0);
    description->frame_unit_seconds = time_unit.text[0] ? unit_seconds_of_text(time_unit.text) : 1;
    if (strstr(text, "\naxes="))
        take_imagej2_axes(description, text);
}
