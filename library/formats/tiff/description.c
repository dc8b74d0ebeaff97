/* What the dialects share. */
#include "formats/tiff/description.h"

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

void description_set_unit(struct tiff_description *description, int axis, const char *text)
{
    description->units[axis] = unit_multiple_of_text(text, &description->unit_multiples[axis]);
}

bool tiff_pixels_may_continue(const struct tiff_stack *stack)
{
    return stack->page_count == 1 && stack->pages[0].offset > stack->pages[0].directory;
}
