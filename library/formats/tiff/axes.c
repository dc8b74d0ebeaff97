/* Matches a description or the parameter `axes` with the pages, and says which axis counts the slices. */
#include "formats/tiff/axes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static_assert(MAX_TIFF_AXES <= MAX_FRAME_AXES && MAX_TIFF_AXES <= MAX_FILE_AXES);

#define AXES_EXAMPLES                                                                                        \
    "slowest first: axes=Z for slices, axes=ZC2 for two channels that take turns, axes=TZ30 for volumes of " \
    "30 "                                                                                                    \
    "slices"

static void add(struct tiff_axes *axes, char letter, size_t length, enum axis_role role)
{
    axes->letters[axes->count] = letter;
    axes->axes[axes->count++] = (struct file_axis){ length, role };
}

/* Leaves out colours that are planes of their own. */
static void add_plane(struct tiff_axes *axes, const struct tiff_shape *shape)
{
    if (!shape->separate)
        add(axes, 'S', shape->samples, AXIS_FRAME);
    add(axes, 'X', shape->width, AXIS_X);
    add(axes, 'Y', shape->height, AXIS_Y);
}

/* ImageJ, MetaMorph and tifffile may write one directory for a whole stack, whose pixels then continue. */
static size_t pages_held(const struct tiff_stack *stack, size_t described, size_t file_bytes)
{
    if (stack->page_count == 1 && stack->pages[0].offset != 0)
        return size_min(described, (file_bytes - stack->pages[0].offset) / stack->page_bytes);
    return stack->page_count;
}

static void add_described(struct tiff_axes *axes, const struct tiff_description *description,
                          const struct tiff_shape *shape)
{
    bool overrules_pages = description->within_page_count > 0;

    if (!overrules_pages)
        add_plane(axes, shape);
    if (!overrules_pages && shape->separate)
        add(axes, 'S', shape->samples, AXIS_FRAME);
    for (size_t i = 0; i < description->axis_count; i++) {
        char letter = description->letters[i];
        bool is_of_plane = overrules_pages && (letter == 'X' || letter == 'Y') &&
                           !memchr(axes->letters, letter, axes->count);

        add(axes, letter, description->lengths[i],
            !is_of_plane    ? AXIS_FRAME
            : letter == 'X' ? AXIS_X
                            : AXIS_Y);
    }
}

/* Letters with lengths, slowest first. A length that is left out is 0. */
[[nodiscard]] static bool parse_given(struct tiff_axes *given, const char *text, struct error *err)
{
    const char *at = text;

    while (*at && strcasecmp(at, "YX") != 0) {
        char letter = (char)toupper((unsigned char)*at++), *end = nullptr;
        size_t length = isdigit((unsigned char)*at) ? strtoull(at, &end, 10) : 0;

        if (!strchr("TZC", letter) || memchr(given->letters, letter, given->count) || (end && length == 0)) {
            given->count = 0;
            break;
        }
        add(given, letter, length, AXIS_FRAME);
        at = end ? end : at;
    }
    return given->count > 0 ||
           fail(err, ERR_BAD_PARAMETER,
                "axes must be the letters T, Z and C, each at most once and with its length, " AXES_EXAMPLES);
}

/* Letters alone rename the file's axes, if it has as many beyond its planes. */
static void borrow_lengths(struct tiff_axes *given, const struct tiff_axes *described)
{
    const char *y = memchr(described->letters, 'Y', described->count);
    size_t beyond_plane = y ? described->count - (size_t)(y + 1 - described->letters) : 0;

    for (size_t i = 0; i < given->count; i++)
        if (given->axes[i].length != 0)
            return;
    for (size_t i = 0; given->count > 1 && given->count == beyond_plane && i < given->count; i++)
        given->axes[i].length = described->axes[described->count - 1 - i].length;
}

/* Puts the caller's axes in the place of the described ones. */
[[nodiscard]] static bool take_given(struct tiff_axes *axes, const char *text, const struct tiff_shape *shape,
                                     size_t planes, struct error *err)
{
    struct tiff_axes given = {};
    size_t product = 1, open_count = 0;

    if (!parse_given(&given, text, err))
        return false;
    borrow_lengths(&given, axes);
    for (size_t i = 0; i < given.count; i++) {
        product = size_mul(product, size_max(given.axes[i].length, 1));
        open_count += given.axes[i].length == 0;
    }
    if (open_count > 1)
        return fail(err, ERR_BAD_PARAMETER,
                    "axes may leave out the length of only one letter, as in axes=TZ30C2");
    if (open_count == 1 ? planes % product != 0 : planes != product)
        return fail(err, ERR_BAD_VOLUME, "the lengths in axes do not fit the TIFF file's %zu planes", planes);
    axes->count = 0;
    add_plane(axes, shape);
    for (size_t i = given.count; i-- > 0;)
        add(axes, given.letters[i], given.axes[i].length ? given.axes[i].length : planes / product,
            AXIS_FRAME);
    return true;
}

/* An axis without a name counts slices, unless another does. Of two such, the caller must say. */
[[nodiscard]] static bool choose_slices(struct tiff_axes *axes, enum frame_axis frame_axis, struct error *err)
{
    const char *letters = axes->letters, *slices = memchr(letters, 'Z', axes->count);
    const char *fastest = memchr(letters, 'Q', axes->count), *slowest = memrchr(letters, 'Q', axes->count);

    if (!slices && fastest != slowest && frame_axis != FRAMES_FIRST && frame_axis != FRAMES_LAST)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file holds an array of 4 or more axes without names; say frames=first for "
                    "[frame, z, y, x] or frames=last for [z, frame, y, x], or name them, as in axes=ZCYX");
    if (!slices)
        slices = frame_axis == FRAMES_LAST ? slowest : fastest;
    if (slices)
        axes->axes[slices - letters].role = AXIS_Z;
    return true;
}

bool tiff_settle_axes(struct tiff_axes *axes, const struct tiff_description *description,
                      const struct tiff_stack *stack, size_t file_bytes, const struct read_options *options,
                      struct error *err)
{
    const struct tiff_shape *shape = &stack->shape;
    size_t described = description_page_count(description), pages = pages_held(stack, described, file_bytes);
    size_t planes = pages * (shape->separate ? shape->samples : 1);

    if (description->says_pixels_continue && stack->page_count > 1)
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file holds several arrays, and the first has no directories for its pages; "
                    "save them as one, or without truncate=True");
    if (pages < described && stack->page_count == 1)
        return fail(err, ERR_BAD_VOLUME, "the TIFF file is cut short: it describes %zu pages and holds %zu",
                    described, pages);
    *axes = (struct tiff_axes){};
    add_described(axes, description, shape);
    if (described == 1 && pages > 1)
        add(axes, 'Z', pages, AXIS_FRAME);
    if (options->axes) {
        if (pages != described && described != 1)
            axes->count = 0; /* their lengths are of no use */
        if (!take_given(axes, options->axes, shape, planes, err))
            return false;
    } else if (description->doubt) {
        return fail(err, ERR_BAD_VOLUME,
                    "the TIFF file's axes cannot be told: %s. Say what its %zu planes are, " AXES_EXAMPLES,
                    description->doubt, planes);
    } else if (pages != described && described != 1) {
        return fail(
            err, ERR_BAD_VOLUME,
            "the TIFF file describes %zu pages but holds %zu. Say what its planes are, " AXES_EXAMPLES,
            described, pages);
    }
    return choose_slices(axes, options->frame_axis, err);
}

void tiff_note_frame_axes(const struct tiff_axes *axes, struct tiff_placement *placement)
{
    for (size_t i = 0; i < axes->count; i++)
        if (axes->axes[i].role == AXIS_FRAME && axes->axes[i].length > 1) {
            int next = placement->frame_axis_count++;

            placement->frame_axes[next].length = (unsigned)axes->axes[i].length;
            placement->frame_axes[next].counts_channels = axes->letters[i] == 'C' || axes->letters[i] == 'S';
        }
}
