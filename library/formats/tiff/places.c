/* Sorts pages by their places. */
#include "formats/tiff/places.h"

#include <stdlib.h>
#include <string.h>

struct box {
    size_t first[PLACE_AXES], lengths[PLACE_AXES], size;
};

static struct box box_around(const struct tiff_place *places, size_t count)
{
    struct box box = { .size = 1 };

    for (int axis = 0; axis < PLACE_AXES; axis++) {
        size_t first = SIZE_MAX, last = 0;

        for (size_t page = 0; page < count; page++) {
            first = size_min(first, places[page].along[axis]);
            last = size_max(last, places[page].along[axis]);
        }
        box.first[axis] = first;
        box.lengths[axis] = size_add(last - first, 1);
        box.size = size_mul(box.size, box.lengths[axis]);
    }
    return box;
}

/* Returns whether each place of the box has one page. `sorted` starts zeroed, and no directory lies at 0. */
static bool sort_pages(struct tiff_page *sorted, const struct tiff_stack *stack,
                       const struct tiff_place *places, const struct box *box)
{
    if (box->size != stack->page_count)
        return false;
    for (size_t page = 0; page < stack->page_count; page++) {
        size_t index = 0;

        for (int axis = PLACE_AXES; axis-- > 0;)
            index = index * box->lengths[axis] + places[page].along[axis] - box->first[axis];
        if (!places[page].is_known || sorted[index].directory != 0)
            return false;
        sorted[index] = stack->pages[page];
    }
    return true;
}

bool tiff_arrange_pages(struct tiff_description *description, struct tiff_stack *stack,
                        const struct tiff_place *places, const char letters[PLACE_AXES], size_t slices,
                        struct error *err)
{
    struct box box = box_around(places, stack->page_count);
    struct tiff_page *sorted = calloc(stack->page_count, sizeof *sorted);

    if (!sorted)
        return fail(err, ERR_INTERNAL, "out of memory");
    if (!sort_pages(sorted, stack, places, &box))
        description->doubt = "the planes that it lists are not its pages, or make no whole stacks";
    for (int axis = 0; !description->doubt && axis < PLACE_AXES; axis++) {
        description_add_axis(description, letters[axis], box.lengths[axis]);
        if (letters[axis] == 'Z' && box.lengths[axis] < slices)
            description->doubt =
                "it is one of a set, and other files have some of its slices (`bfconvert` joins a set)";
    }
    if (!description->doubt)
        memcpy(stack->pages, sorted, stack->page_count * sizeof *sorted);
    free(sorted);
    return true;
}
