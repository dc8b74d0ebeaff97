/* tifffile's description, which is JSON: the shape of the first array in the file, and perhaps its axes. */
#include <ctype.h>
#include <string.h>

#include "formats/tiff/description.h"

struct array {
    size_t lengths[MAX_FILE_AXES]; /* fastest first */
    char letters[MAX_FILE_AXES + 1];
    size_t count;
    size_t within_page_count; /* the first axes make up a page, whatever they are */
    bool fits_pages;          /* otherwise the pages were cropped, and the description copied */
};

static struct array array_of(const json_t *object, const struct tiff_shape *page)
{
    const json_t *shape = json_object_get(object, "shape");
    const char *letters = json_string_value(json_object_get(object, "axes"));
    size_t page_values = size_mul((size_t)page->width * page->height, page->samples), values = 1;
    size_t count = json_array_size(shape);
    struct array array = { .count = size_min(count, MAX_FILE_AXES) };
    bool named = letters && strlen(letters) == count;

    for (size_t i = 0; i < array.count; i++) {
        char letter = named ? (char)toupper((unsigned char)letters[count - 1 - i]) : 'Q';

        array.lengths[i] = size_max((size_t)json_integer_value(json_array_get(shape, count - 1 - i)), 1);
        array.letters[i] = letter == 'I' ? 'Q' : letter;
        if (values < page_values) {
            values = size_mul(values, array.lengths[i]);
            array.within_page_count++;
        }
    }
    array.fits_pages = values == page_values;
    if (!array.fits_pages)
        array.within_page_count = size_min(array.count, page->samples > 1 ? 3 : 2);
    return array;
}

/* Unless told otherwise, tifffile stores an axis of length 3 or 4 before y as colours. Without names, only a
 * stack of 8-bit ones is taken at its word. */
static void question_colours(struct tiff_description *description, struct array *array,
                             const struct tiff_stack *stack)
{
    if (!stack->shape.separate || array->within_page_count != 3 || strspn(array->letters, "Q") < 3)
        return;
    if (stack->page_count == 1)
        description->doubt =
            "tifffile stored its planes as colours and did not name them, so they may be slices";
    else if (stack->shape.bits != 8)
        memcpy(array->letters, "XY", 2);
}

/* Whether the array's own axes must take the place of a page's width, height and colours. */
static bool overrules_pages(const struct array *array)
{
    bool page_is_plane = strspn(array->letters, "XYSC") >= array->within_page_count;

    for (size_t i = array->within_page_count; i < array->count; i++)
        page_is_plane &= array->lengths[i] == 1 || !strchr("XY", array->letters[i]);
    return !page_is_plane && array->fits_pages && array->count < MAX_PAGE_AXES &&
           strchr(array->letters, 'X') && strchr(array->letters, 'Y');
}

/* More arrays were appended, or pages removed. Either changes the slowest axis, but arrays of one size may as
 * well be volumes of their own. */
static void fit_to_pages(struct tiff_description *description, const struct array *array, size_t pages)
{
    size_t described = description_page_count(description);
    bool has_slowest = array->count > array->within_page_count;
    char letter = has_slowest ? array->letters[array->count - 1] : 'Z';
    size_t length = has_slowest ? array->lengths[array->count - 1] : 1, inner = described / length;

    if (pages == described)
        return;
    if (letter != 'T' && length > 1 && pages % described == 0) {
        description->doubt =
            "it holds several arrays of one size, which may be pieces of one stack, times or channels";
    } else if (pages % inner != 0 || (length > 1 && letter == 'C') || (inner > 1 && pages < described) ||
               description->axis_count == MAX_PAGE_AXES) {
        description->doubt = "the shape in its description does not fit its pages";
    } else {
        description->axis_count -= length > 1;
        description_add_axis(description, letter, pages / inner);
    }
}

void description_of_tifffile(struct tiff_description *description, const char *text,
                             const struct tiff_stack *stack)
{
    json_t *object = json_loads(text, 0, nullptr);
    const char *unit = json_string_value(json_object_get(object, "unit"));
    struct array array = array_of(object, &stack->shape);

    question_colours(description, &array, stack);
    for (size_t i = overrules_pages(&array) ? 0 : array.within_page_count; i < array.count; i++) {
        description_add_axis(description, array.letters[i], array.lengths[i]);
        if (i < array.within_page_count)
            description->within_page_count = description->axis_count;
    }
    description->says_pixels_continue = json_is_true(json_object_get(object, "truncated"));
    if (!tiff_pixels_may_continue(stack) && !description->says_pixels_continue)
        fit_to_pages(description, &array, stack->page_count);
    description->spacing[2] = json_number_value(json_object_get(object, "spacing"));
    description->names_unit = unit != nullptr;
    for (int axis = 0; unit && axis < 3; axis++)
        description_set_unit(description, axis, unit);
    json_decref(object);
}
