/* Chooses the dialect of a stack's description, and settles its voxel size. */
#include "formats/tiff/meaning.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/field.h"
#include "formats/spelling.h"
#include "formats/tiff/source.h"

constexpr int TAG_METAMORPH_PLANES = 33629;
constexpr int TAG_ZEISS_LSM = 34412;
constexpr int LSM_BYTES_USED = 64;

/* The number of values of a tag that libtiff does not know, or 0. */
static size_t private_tag(TIFF *tiff, uint32_t tag, const unsigned char **values)
{
    const TIFFField *field = TIFFFindField(tiff, tag, TIFF_ANY);
    uint32_t count = 0;

    if (field && TIFFFieldPassCount(field) && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff, tag, &count, values);
    return count;
}

static void description_of_lsm(struct tiff_description *description, struct header info)
{
    static const struct field slices = { 16, SAMPLE_I32 }, times = { 24, SAMPLE_I32 },
                              voxel_metres = { 40, SAMPLE_F64 };

    description_add_axis(description, 'Z', size_max(field_get_size(info, slices, 0), 1));
    description_add_axis(description, 'T', size_max(field_get_size(info, times, 0), 1));
    for (int axis = 0; axis < 3; axis++) {
        description->spacing[axis] = 1e6 * field_get(info, voxel_metres, axis);
        description->units[axis] = UNIT_MICROMETRE;
    }
}

bool tiff_describe(TIFF *tiff, struct tiff_stack *stack, struct tiff_description *description,
                   struct error *err)
{
    const char *text = "";
    const unsigned char *values = nullptr;

    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (text_starts_with(text, "ImageJ=") || text_starts_with(text, "SCIFIO="))
        description_of_imagej(description, text, stack);
    else if (text_starts_with(text, "{"))
        description_of_tifffile(description, text, stack);
    else if (text_starts_with(text, "<") && (strstr(text, "<OME") || strstr(text, ":OME")))
        return description_of_ome(description, text, stack, err);
    else if (private_tag(tiff, TAG_ZEISS_LSM, &values) >= LSM_BYTES_USED)
        description_of_lsm(description, (struct header){ values, false });
    else if (stack->page_count == 1)
        description_add_axis(description, 'Z', size_max(private_tag(tiff, TAG_METAMORPH_PLANES, &values), 1));
    return true;
}

/* What programs write for want of a calibration. Taken at its word beside an unknown z spacing, it would
 * flatten the stack. ITK's 25.4 is a millimetre. */
static bool is_default_dpi(float dots)
{
    return dots == 1 || dots == 72 || dots == 96 || dots == 300 || fabsf(dots - 25.4f) < 1e-3f;
}

static void take_resolution_tags(TIFF *tiff, struct tiff_description *description, bool lacks_z_spacing)
{
    uint16_t tag_unit = tiff_short_tag(tiff, TIFFTAG_RESOLUTIONUNIT);
    enum length_unit unit = tag_unit == RESUNIT_INCH         ? UNIT_INCH
                            : tag_unit == RESUNIT_CENTIMETER ? UNIT_CENTIMETRE
                                                             : UNIT_UNKNOWN;
    float dots[2] = { 0, 0 };

    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &dots[0]);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &dots[1]);
    if (!description->names_unit && unit == UNIT_INCH && lacks_z_spacing && is_default_dpi(dots[0]) &&
        dots[1] == dots[0])
        return;
    for (int axis = 0; axis < 2; axis++)
        if (description->spacing[axis] == 0 && dots[axis] > 0) {
            description->spacing[axis] = 1 / (double)dots[axis];
            if (!description->names_unit)
                description->units[axis] = unit;
        }
}

/* An unknown z spacing counts as 1, which is also what ImageJ means by leaving it out. But 1 cm is no slice
 * distance beside a microscope's pixels: there the voxels are taken for cubes, in the unit that users will
 * give dz in. */
static void assume_z_spacing(struct geometry *geometry)
{
    constexpr double MOST_PLAUSIBLE_RATIO = 20;
    double pixel = fmax(geometry_spacing(geometry, 0), geometry_spacing(geometry, 1));

    if (fmax(pixel, 1 / pixel) <= MOST_PLAUSIBLE_RATIO)
        return;
    geometry_set_spacing(geometry, 2, pixel);
    geometry->spacing_known[2] = false;
    if (pixel < 1 && (geometry->unit == UNIT_INCH || geometry->unit == UNIT_CENTIMETRE))
        geometry_convert(geometry, UNIT_MICROMETRE);
}

struct geometry tiff_geometry(TIFF *tiff, struct tiff_description description, bool has_slices)
{
    struct geometry geometry = geometry_unknown();
    bool calibrated = false;
    double origin[3];

    take_resolution_tags(tiff, &description, has_slices && description.spacing[2] == 0);
    for (int axis = 0; axis < 3; axis++) /* sizes of 1 with no unit are what an uncalibrated stack has */
        calibrated |= description.spacing[axis] != 0 &&
                      (description.spacing[axis] != 1 || description.units[axis] != UNIT_UNKNOWN);
    for (int axis = 0; axis < 3; axis++)
        if (calibrated && geometry_is_spacing(fabs(description.spacing[axis])))
            geometry_set_spacing(&geometry, axis, fabs(description.spacing[axis]));
    units_unify(&geometry, description.units);
    if (has_slices && !geometry.spacing_known[2])
        assume_z_spacing(&geometry);
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = 0 - description.origin_voxels[axis] * geometry_spacing(&geometry, axis);
    geometry_set_origin(&geometry, origin);
    if (geometry_is_spacing(description.frame_step)) {
        geometry.frame_step = description.frame_step;
        geometry.frame_unit_seconds = description.frame_unit_seconds;
    }
    return geometry;
}
