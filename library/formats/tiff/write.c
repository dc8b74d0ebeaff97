/* Writes an ImageJ hyperstack as ImageJ does: a directory, all the pixels end to end, then the other
 * directories. Past 4 GiB those are left out, and readers go by the description. */
#include <math.h>
#include <string.h>
#include <tiff.h>

#include "formats/tiff/tiff.h"

struct [[gnu::packed]] entry {
    uint16_t tag, type;
    uint32_t count, value;
};

constexpr int ENTRY_COUNT = 13; /* and the description's, in the first directory */
constexpr int DIRECTORY_BYTES = 2 + ENTRY_COUNT * sizeof(struct entry) + 4;
constexpr int FIRST_DIRECTORY_OFFSET = 8;
constexpr int RESOLUTION_OFFSET = 192;
constexpr int DESCRIPTION_OFFSET = 208;
constexpr int PIXEL_OFFSET = 1024;

static size_t page_count(const struct result *result)
{
    return size_mul(result->n[2], size_mul(result->frames, result->channels));
}

static size_t page_bytes(const struct result *result)
{
    return result->n[0] * result->n[1] * result_element_bytes(result->type);
}

static size_t later_directories(const struct result *result)
{
    size_t file_bytes =
        size_add(size_mul(page_count(result), page_bytes(result) + DIRECTORY_BYTES), PIXEL_OFFSET);

    return file_bytes <= UINT32_MAX ? page_count(result) - 1 : 0;
}

/* ITK reads a pixel size only per cm or inch, and ImageJ takes the same number to be per its own unit. So
 * both get cm. But microscopists' programs count on a unit below mm, so that stays unless ITK could read the
 * input's size. */
static struct geometry in_written_unit(struct geometry geometry)
{
    if (geometry.unit == UNIT_UNKNOWN && geometry.world != WORLD_PLAIN && geometry.spacing_known[0])
        geometry.unit = UNIT_MILLIMETRE; /* as ITK writes a patient's volume to NRRD */
    if (geometry.unit != UNIT_INCH && (geometry.tiff.sized_by_tags || unit_metres(geometry.unit) >= 1e-3))
        geometry_convert(&geometry, UNIT_CENTIMETRE);
    return geometry;
}

/* ImageJ's axes. The pages go through the input's channels, the operation's, the slices and the times. */
struct hyperstack {
    size_t input_channels, slices, times;
};

static struct hyperstack hyperstack_of(const struct result *result)
{
    const struct tiff_placement *input = &result->geometry.tiff;
    size_t channels = 1, frames = 1;

    for (int i = 0; i < input->frame_axis_count; i++) {
        frames *= input->frame_axes[i].length;
        channels *= input->frame_axes[i].counts_channels ? input->frame_axes[i].length : 1;
    }
    if (frames != result->frames)
        channels = 1;
    return (struct hyperstack){ channels, result->n[2], result->frames / channels };
}

/* Deals a time and a channel out to the input's axes. */
static size_t frame_of(const struct tiff_placement *input, size_t time, size_t channel)
{
    size_t frame = 0, stride = 1;

    for (int i = 0; i < input->frame_axis_count; i++) {
        size_t length = input->frame_axes[i].length;
        size_t *rest = input->frame_axes[i].counts_channels ? &channel : &time;

        frame += *rest % length * stride;
        *rest /= length;
        stride *= length;
    }
    return frame;
}

static size_t channel_count(const struct result *result)
{
    return result->channels * hyperstack_of(result).input_channels;
}

bool tiff_measure(const struct result *result, struct needs *needs, struct error *err)
{
    struct geometry written =
        result->in_frequency_space ? result->geometry : in_written_unit(result->geometry);

    if (page_bytes(result) > UINT32_MAX - PIXEL_OFFSET)
        return fail(err, ERR_BAD_PARAMETER, "TIFF cannot hold slices of 4 GiB; use format=npy or nrrd");
    for (int axis = 0; axis < 2; axis++)
        if (fabs(log2(geometry_spacing(&written, axis))) > 31)
            return fail(err, ERR_BAD_PARAMETER, "TIFF cannot hold a pixel size of %g; use format=nrrd or nii",
                        geometry_spacing(&result->geometry, axis));
    needs->memory_bytes += later_directories(result) * DIRECTORY_BYTES;
    needs->piece_count = size_add(2, channel_count(result) > 1 ? page_count(result) : 1);
    return true;
}

/* The last convergent of the continued fraction whose terms fit in 32 bits. */
static void put_rational(unsigned char *at, double value)
{
    double previous[2] = { 0, 1 }, best[2] = { 1, 0 };

    for (double rest = value; !(fabs(best[0] - value * best[1]) <= 1e-14 * best[0]);) {
        double whole = floor(rest),
               next[2] = { whole * best[0] + previous[0], whole * best[1] + previous[1] };

        if (!(next[0] <= UINT32_MAX && next[1] <= UINT32_MAX))
            break;
        memcpy(previous, best, sizeof best);
        memcpy(best, next, sizeof best);
        rest = 1 / (rest - whole);
    }
    memcpy(at, (uint32_t[]){ (uint32_t)best[0], (uint32_t)best[1] }, 2 * sizeof(uint32_t));
}

static void append_calibration(char *text, const struct geometry *geometry, bool has_frames)
{
    if (geometry->unit != UNIT_UNKNOWN)
        header_append(text, "unit=%s\n",
                      geometry->unit == UNIT_MICROMETRE ? "micron"
                      : geometry->unit == UNIT_ANGSTROM ? "\\u00C5"
                                                        : unit_name(geometry->unit));
    if (geometry->spacing_known[2] || geometry_spacing(geometry, 2) != 1)
        header_append(text, "spacing=%.15g\n", geometry_spacing(geometry, 2));
    for (int axis = 0; axis < 3; axis++)
        if (geometry->origin[axis] != 0)
            header_append(text, "%corigin=%.15g\n", "xyz"[axis],
                          -geometry->origin[axis] / geometry_spacing(geometry, axis));
    if (has_frames && geometry->frame_unit_seconds != 0)
        header_append(text, "finterval=%.9g\n", geometry->frame_step * geometry->frame_unit_seconds);
}

static void put_description(char *text, const struct draft *draft, const struct geometry *written)
{
    const struct result *result = draft->result;
    struct hyperstack axes = hyperstack_of(result);
    size_t channels = channel_count(result);

    header_append(text, "ImageJ=1.11a\nimages=%zu\n", page_count(result));
    if (channels > 1)
        header_append(text, "channels=%zu\nmode=grayscale\n", channels);
    header_append(text, "slices=%zu\n", axes.slices);
    if (axes.times > 1)
        header_append(text, "frames=%zu\n", axes.times);
    if (channels > 1 || axes.times > 1)
        header_append(text, "hyperstack=true\n");
    append_calibration(text, written, axes.times > 1);
    if (written->unit != draft->geometry.unit)
        header_append(
            text, TIFF_OWN_UNIT_KEY "=%s\n",
            unit_name(draft->geometry.unit == UNIT_UNKNOWN ? UNIT_MILLIMETRE : draft->geometry.unit));
}

/* Only the first page has a `description_bytes`. */
static void put_directory(unsigned char *at, const struct result *result, enum length_unit unit, size_t page,
                          size_t description_bytes)
{
    const struct entry entries[ENTRY_COUNT + 1] = {
        { TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, (uint32_t)result->n[0] },
        { TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, (uint32_t)result->n[1] },
        { TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, 8 * (uint32_t)result_element_bytes(result->type) },
        { TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE },
        { TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_MINISBLACK },
        { TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, (uint32_t)description_bytes, DESCRIPTION_OFFSET },
        { TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, (uint32_t)(PIXEL_OFFSET + page * page_bytes(result)) },
        { TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1 },
        { TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, (uint32_t)result->n[1] },
        { TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, (uint32_t)page_bytes(result) },
        { TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_OFFSET },
        { TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_OFFSET + 8 },
        { TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1,
          unit == UNIT_CENTIMETRE ? RESUNIT_CENTIMETER
          : unit == UNIT_INCH     ? RESUNIT_INCH
                                  : RESUNIT_NONE },
        { TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1, SAMPLEFORMAT_IEEEFP },
    };
    size_t next_offset = PIXEL_OFFSET + result_bytes(result) + page * DIRECTORY_BYTES;
    uint32_t next = page < later_directories(result) ? (uint32_t)next_offset : 0;
    uint16_t count = ENTRY_COUNT + (description_bytes > 0);

    at = mempcpy(at, &count, sizeof count);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i].count > 0)
            at = mempcpy(at, &entries[i], sizeof entries[i]);
    memcpy(at, &next, sizeof next);
}

/* ImageJ has the channels of a slice next to each other. */
static void add_pixels(struct writing *writing, const struct result *result)
{
    const unsigned char *data = result->data;
    size_t slices = result->frames * result->n[2], size = page_bytes(result);
    size_t input_channels = hyperstack_of(result).input_channels, nz = result->n[2];

    if (channel_count(result) == 1) {
        writing_add(writing, data, slices * size);
        return;
    }
    for (size_t slice = 0; slice < slices / input_channels; slice++)
        for (size_t channel = 0; channel < result->channels * input_channels; channel++) {
            size_t time = slice / nz;
            size_t frame =
                input_channels > 1 ? frame_of(&result->geometry.tiff, time, channel % input_channels) : time;

            writing_add(writing, data + (channel / input_channels * slices + frame * nz + slice % nz) * size,
                        size);
        }
}

void tiff_write(struct writing *writing, const struct draft *draft)
{
    static const unsigned char start[FIRST_DIRECTORY_OFFSET] = { 'I', 'I', 42, 0, FIRST_DIRECTORY_OFFSET };
    const struct result *result = draft->result;
    unsigned char *header = draft->memory, *directories = draft->memory + HEADER_BYTES;
    char *description = (char *)header + DESCRIPTION_OFFSET;
    size_t later = later_directories(result);
    struct geometry written = in_written_unit(draft->geometry);

    memcpy(header, start, sizeof start);
    for (int axis = 0; axis < 2; axis++)
        put_rational(header + RESOLUTION_OFFSET + 8 * axis, 1 / geometry_spacing(&written, axis));
    put_description(description, draft, &written);
    put_directory(header + FIRST_DIRECTORY_OFFSET, result, written.unit, 0, strlen(description) + 1);
    for (size_t page = 1; page <= later; page++)
        put_directory(directories + (page - 1) * DIRECTORY_BYTES, result, written.unit, page, 0);

    writing_add(writing, header, PIXEL_OFFSET);
    add_pixels(writing, result);
    if (later > 0)
        writing_add(writing, directories, later * DIRECTORY_BYTES);
}
