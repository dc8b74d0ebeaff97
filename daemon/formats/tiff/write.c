/* Writes an ImageJ hyperstack as ImageJ does: a directory, all the pixels in one run, then the other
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

bool tiff_measure(const struct result *result, struct needs *needs, struct error *err)
{
    if (page_bytes(result) > UINT32_MAX - PIXEL_OFFSET)
        return fail(err, ERR_BAD_PARAMETER, "TIFF cannot hold slices of 4 GiB; use format=npy or nrrd");
    for (int axis = 0; axis < 2; axis++)
        if (fabs(log2(geometry_spacing(&result->geometry, axis))) > 31)
            return fail(err, ERR_BAD_PARAMETER, "TIFF cannot hold a pixel size of %g; use format=nrrd or nii",
                        geometry_spacing(&result->geometry, axis));
    needs->memory_bytes += later_directories(result) * DIRECTORY_BYTES;
    needs->piece_count = size_add(2, result->channels > 1 ? page_count(result) : 1);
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

static void put_description(char *text, const struct draft *draft)
{
    const struct result *result = draft->result;

    header_append(text, "ImageJ=1.11a\nimages=%zu\n", page_count(result));
    if (result->channels > 1)
        header_append(text, "channels=%zu\nmode=grayscale\n", result->channels);
    header_append(text, "slices=%zu\n", result->n[2]);
    if (result->frames > 1)
        header_append(text, "frames=%zu\n", result->frames);
    if (result->channels > 1 || result->frames > 1)
        header_append(text, "hyperstack=true\n");
    append_calibration(text, &draft->geometry, result->frames > 1);
}

/* Only the first page has a `description_bytes`. */
static void put_directory(unsigned char *at, const struct result *result, size_t page,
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
        { TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE },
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

    if (result->channels == 1) {
        writing_add(writing, data, slices * size);
        return;
    }
    for (size_t slice = 0; slice < slices; slice++)
        for (size_t channel = 0; channel < result->channels; channel++)
            writing_add(writing, data + (channel * slices + slice) * size, size);
}

void tiff_write(struct writing *writing, const struct draft *draft)
{
    static const unsigned char start[FIRST_DIRECTORY_OFFSET] = { 'I', 'I', 42, 0, FIRST_DIRECTORY_OFFSET };
    const struct result *result = draft->result;
    unsigned char *header = draft->memory, *directories = draft->memory + HEADER_BYTES;
    char *description = (char *)header + DESCRIPTION_OFFSET;
    size_t later = later_directories(result);

    memcpy(header, start, sizeof start);
    for (int axis = 0; axis < 2; axis++)
        put_rational(header + RESOLUTION_OFFSET + 8 * axis, 1 / geometry_spacing(&draft->geometry, axis));
    put_description(description, draft);
    put_directory(header + FIRST_DIRECTORY_OFFSET, result, 0, strlen(description) + 1);
    for (size_t page = 1; page <= later; page++)
        put_directory(directories + (page - 1) * DIRECTORY_BYTES, result, page, 0);

    writing_add(writing, header, PIXEL_OFFSET);
    add_pixels(writing, result);
    if (later > 0)
        writing_add(writing, directories, later * DIRECTORY_BYTES);
}
