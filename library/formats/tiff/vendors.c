/* Zeiss LSM, Olympus FluoView, MetaMorph STK and Micro-Manager. Their headers are read from the file itself:
 * they lie outside the tags, or are longer than the tags say. */
#include "formats/tiff/vendors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/spelling.h"
#include "formats/tiff/places.h"

enum {
    TAG_METAMORPH_SETTINGS = 33628,
    TAG_METAMORPH_PLANES = 33629,
    TAG_METAMORPH_WAVELENGTHS = 33630,
    TAG_FLUOVIEW = 34361,
    TAG_ZEISS_LSM = 34412,
    TAG_MICROMANAGER = 51123,
};

static double rational_at(struct tiff_file file, size_t offset)
{
    double denominator = (double)long_at(file, offset + 4);

    return denominator > 0 ? number_at(file, offset, SAMPLE_I32) / denominator : 0;
}

struct label {
    char text[17];
};

/* Up to a space or a NUL. */
static struct label label_at(struct tiff_file file, size_t offset, size_t bytes)
{
    struct label label = {};

    bytes = size_min(bytes, sizeof label.text - 1);
    if (holds(file, offset, bytes))
        memcpy(label.text, file.bytes.data + offset, bytes);
    label.text[strcspn(label.text, " ")] = '\0';
    return label;
}

static struct tag find_tag(struct tiff_file file, const struct tiff_stack *stack, size_t number)
{
    return directory_find(file, directory_at(file, stack->pages[0].directory), number);
}

/* Pages past those of one series are further positions or tiles. */
static void take_lsm(struct tiff_description *description, struct tiff_file file, size_t info, size_t pages)
{
    constexpr int SLICES = 16;
    constexpr int TIMES = 24;
    constexpr int VOXEL_METRES = 40;

    file.big_endian = false;
    description_add_axis(description, 'Z', size_max(long_at(file, info + SLICES), 1));
    description_add_axis(description, 'T', size_max(long_at(file, info + TIMES), 1));

    size_t described = description_page_count(description);
    description_add_axis(description, described == 1 ? 'Z' : 'R', size_max(pages / described, 1));
    for (size_t axis = 0; axis < 3; axis++) {
        description->spacing[axis] = 1e6 * number_at(file, info + VOXEL_METRES + 8 * axis, SAMPLE_F64);
        description->units[axis] = UNIT_MICROMETRE;
    }
}

/* The header lists ten dimensions, fastest first. */
static void take_fluoview(struct tiff_description *description, struct tiff_file file, size_t header,
                          const struct tiff_stack *stack)
{
    enum { FIRST_DIMENSION = 284, DIMENSION_BYTES = 100, NAME_BYTES = 16, SIZE = 16, STEP = 28, UNIT = 36 };
    static const char letters[] = "XYZTC";
    static const char *const names[] = { "X,", "Y,", "Z,", "T,Time,", "Ch,Channel,Wavelength," };

    for (size_t i = 0; i < 10; i++) {
        size_t at = header + FIRST_DIMENSION + i * DIMENSION_BYTES, length = long_at(file, at + SIZE);
        struct label name = label_at(file, at, NAME_BYTES), unit = label_at(file, at + UNIT, NAME_BYTES);
        int axis = spelling_find(name.text, names, COUNT_OF(names));
        char letter = axis < 0 ? 'R' : letters[axis];
        double step = number_at(file, at + STEP, SAMPLE_F64);

        if (length == 0)
            continue;
        if (i >= 2 && !(letter == 'C' && length == stack->shape.samples))
            description_add_axis(description, letter, length);
        if (axis >= 0 && axis <= AXIS_Z) {
            description->spacing[axis] = step;
            description_set_unit(description, axis, unit.text);
        } else if (letter == 'T') {
            description->frame_step = step;
            description->frame_unit_seconds = unit_seconds_of_text(unit.text);
        }
    }
}

/* The settings are pairs of a number and either a value or its offset. */
static void take_metamorph_calibration(struct tiff_description *description, struct tiff_file file,
                                       struct tag settings)
{
    enum { IS_CALIBRATED = 3, X_SIZE, Y_SIZE, UNIT, SETTING_COUNT };
    size_t values[SETTING_COUNT] = { [IS_CALIBRATED] = 1 };

    for (size_t i = 0; i < settings.count && holds(file, settings.offset + 8 * i, 8); i++) {
        size_t number = long_at(file, settings.offset + 8 * i);

        if (number < SETTING_COUNT)
            values[number] = long_at(file, settings.offset + 8 * i + 4);
    }
    description->units[2] = description->wanted_unit = UNIT_MICROMETRE;
    if (!values[IS_CALIBRATED] || !values[X_SIZE] || !values[Y_SIZE] || !values[UNIT])
        return;

    struct label unit = label_at(file, values[UNIT] + 4, long_at(file, values[UNIT]));
    if (unit_of_text(unit.text) == UNIT_UNKNOWN)
        return;
    description->wanted_unit = UNIT_UNKNOWN;
    description->spacing[0] = rational_at(file, values[X_SIZE]);
    description->spacing[1] = rational_at(file, values[Y_SIZE]);
    for (int axis = 0; axis < 3; axis++)
        description_set_unit(description, axis, unit.text);
}

/* Each plane has six longs: its z distance as a fraction, and the day and millisecond at which it was made
 * and changed. Planes at no distance and different times are a time series. */
static void take_metamorph(struct tiff_description *description, struct tiff_file file, struct tag planes,
                           const struct tiff_stack *stack)
{
    enum { PLANE_BYTES = 24, MILLISECOND = 12 };
    struct tag wavelengths = find_tag(file, stack, TAG_METAMORPH_WAVELENGTHS);
    size_t last = planes.offset + (planes.count - 1) * PLANE_BYTES;
    double distance = rational_at(file, planes.offset);

    if (distance == 0)
        distance = rational_at(file, last);
    bool is_series =
        distance == 0 && long_at(file, planes.offset + MILLISECOND) != long_at(file, last + MILLISECOND);
    if (stack->page_count == 1)
        description_add_axis(description, is_series ? 'T' : 'Z', planes.count);
    description->spacing[2] = distance;
    take_metamorph_calibration(description, file, find_tag(file, stack, TAG_METAMORPH_SETTINGS));
    for (size_t i = 1; i < wavelengths.count && !description->doubt; i++)
        if (rational_at(file, wavelengths.offset + 8 * i) != rational_at(file, wavelengths.offset))
            description->doubt = "its MetaMorph planes have different wavelengths";
}

bool description_of_vendor(struct tiff_description *description, struct tiff_file file,
                           const struct tiff_stack *stack)
{
    struct tag lsm = find_tag(file, stack, TAG_ZEISS_LSM), fluoview = find_tag(file, stack, TAG_FLUOVIEW);
    struct tag metamorph = find_tag(file, stack, TAG_METAMORPH_PLANES);

    if (lsm.count > 0)
        take_lsm(description, file, lsm.offset, stack->page_count);
    else if (fluoview.count > 0)
        take_fluoview(description, file, fluoview.offset, stack);
    else if (metamorph.count > 0)
        take_metamorph(description, file, metamorph, stack);
    else
        return false;
    return true;
}

/* After the TIFF header come pairs of a magic number and an offset or length, then a summary in JSON. */
enum {
    MICROMANAGER_INDEX = 8,
    MICROMANAGER_INDEX_MAGIC = 54773648,
    MICROMANAGER_SUMMARY = 32,
    MICROMANAGER_SUMMARY_MAGIC = 2355492,
};

bool micromanager_recognise(struct tiff_file file, const struct tiff_stack *stack)
{
    return long_at(file, MICROMANAGER_INDEX) == MICROMANAGER_INDEX_MAGIC ||
           find_tag(file, stack, TAG_MICROMANAGER).count > 0;
}

struct tag micromanager_summary(struct tiff_file file)
{
    size_t start = MICROMANAGER_SUMMARY + 8, bytes = long_at(file, MICROMANAGER_SUMMARY + 4);

    if (long_at(file, MICROMANAGER_SUMMARY) != MICROMANAGER_SUMMARY_MAGIC || !holds(file, start, bytes))
        return (struct tag){};
    return (struct tag){ size_min(bytes, 1 << 20), start };
}

static void take_micromanager_summary(struct tiff_description *description, struct tiff_file file)
{
    static const char *const keys[] = { "PixelSize_um", "PixelSize_um", "z-step_um" };
    struct tag text = micromanager_summary(file);
    json_t *summary =
        json_loadb((const char *)file.bytes.data + text.offset, text.count, JSON_DISABLE_EOF_CHECK, nullptr);

    for (int axis = 0; axis < 3; axis++)
        if (description->spacing[axis] == 0) {
            description->spacing[axis] = json_number_value(json_object_get(summary, keys[axis]));
            description_set_unit(description, axis, "um");
        }
    description->wanted_unit = UNIT_MICROMETRE;
    json_decref(summary);
}

/* The index has five longs for each page: its channel, slice, time, position and directory. */
bool description_of_micromanager(struct tiff_description *description, struct tiff_file file,
                                 struct tiff_stack *stack, struct error *err)
{
    enum { ENTRY_BYTES = 20, DIRECTORY = 16 };
    size_t entries = long_at(file, MICROMANAGER_INDEX + 4) + 8;

    take_micromanager_summary(description, file);
    if (long_at(file, MICROMANAGER_INDEX) != MICROMANAGER_INDEX_MAGIC) {
        if (!description->doubt && stack->page_count > 1)
            description->doubt = "Micro-Manager keeps the order of its pages in another file";
        return true;
    }
    struct tiff_place *places = calloc(stack->page_count, sizeof *places);
    if (!places)
        return fail(err, ERR_INTERNAL, "out of memory");
    for (size_t page = 0; page < stack->page_count; page++) {
        size_t entry = entries + page * ENTRY_BYTES;

        for (size_t axis = 0; axis < PLACE_AXES; axis++)
            places[page].along[axis] = long_at(file, entry + 4 * axis);
        places[page].is_known = long_at(file, entry + DIRECTORY) == stack->pages[page].directory;
    }
    description->doubt = nullptr;
    description->axis_count = 0;

    bool ok = tiff_arrange_pages(description, stack, places, (char[]){ 'C', 'Z', 'T', 'R' }, 0, err);
    free(places);
    return ok;
}
