/* Settles a stack's voxel size, from its description and its resolution tags. */
#include <math.h>

#include "formats/spelling.h"
#include "formats/tiff/meaning.h"

/* What programs write for want of a calibration. Taken at its word beside an unknown z spacing, it would
 * flatten the stack. ITK's 25.4 is a millimetre. */
static bool is_default_dpi(float dots)
{
    return dots == 1 || dots == 72 || dots == 96 || dots == 300 || fabsf(dots - 25.4f) < 1e-3f;
}

struct resolution {
    float dots[2]; /* per unit; 0 where not given */
    enum length_unit unit;
};

static struct resolution resolution_of(TIFF *tiff)
{
    uint16_t unit = tiff_short_tag(tiff, TIFFTAG_RESOLUTIONUNIT);
    struct resolution tags = { .unit = unit == RESUNIT_INCH         ? UNIT_INCH
                                       : unit == RESUNIT_CENTIMETER ? UNIT_CENTIMETRE
                                                                    : UNIT_UNKNOWN };

    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &tags.dots[0]);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &tags.dots[1]);
    return tags;
}

static void take_resolution(struct tiff_description *description, struct resolution tags, bool has_slices)
{
    bool z_is_in_their_unit = description->spacing[2] != 0 && description->units[2] == UNIT_UNKNOWN;

    if (!description->names_unit && tags.unit == UNIT_INCH && has_slices && !z_is_in_their_unit &&
        is_default_dpi(tags.dots[0]) && tags.dots[1] == tags.dots[0])
        return;
    for (int axis = 0; axis < 2; axis++)
        if (description->spacing[axis] == 0 && tags.dots[axis] > 0) {
            description->spacing[axis] = 1 / (double)tags.dots[axis];
            if (!description->names_unit)
                description->units[axis] = tags.unit;
        }
}

static bool agrees_with(const struct geometry *geometry, struct resolution tags)
{
    double metres = geometry_spacing(geometry, 0) * unit_metres(geometry->unit);

    return fabs(metres * (double)tags.dots[0] - unit_metres(tags.unit)) < 1e-3 * unit_metres(tags.unit);
}

static bool is_tag_unit(enum length_unit unit)
{
    return unit == UNIT_INCH || unit == UNIT_CENTIMETRE;
}

static bool suits_z_spacing_of_1(double pixel)
{
    constexpr double MOST_PLAUSIBLE_RATIO = 20;

    return fmax(pixel, 1 / pixel) <= MOST_PLAUSIBLE_RATIO;
}

/* ImageJ leaves out a z spacing of 1. Only an absurd 1 cm or inch is not meant: ImageJ took that unit from
 * the tags of a file that had no z spacing. */
static bool means_z_spacing_of_1(const struct tiff_description *description)
{
    return description->omits_spacing_of_1 && description->spacing[2] == 0 &&
           description->units[2] != UNIT_UNKNOWN &&
           (!is_tag_unit(description->units[2]) ||
            suits_z_spacing_of_1(fmax(description->spacing[0], description->spacing[1])));
}

/* An unknown z spacing counts as 1. But 1 cm is no slice
 * distance beside a microscope's pixels: there the voxels are taken for cubes, in the unit that users will
 * give dz in. */
static void assume_z_spacing(struct geometry *geometry)
{
    double pixel = fmax(geometry_spacing(geometry, 0), geometry_spacing(geometry, 1));

    if (suits_z_spacing_of_1(pixel))
        return;
    geometry_set_spacing(geometry, 2, pixel);
    geometry->spacing_known[2] = false;
    if (pixel < 1 && is_tag_unit(geometry->unit))
        geometry_convert(geometry, UNIT_MICROMETRE);
}

static void take_spacing(struct geometry *geometry, const struct tiff_description *description)
{
    bool calibrated = false;

    for (int axis = 0; axis < 3; axis++) /* sizes of 1 with no unit are what an uncalibrated stack has */
        calibrated |= description->spacing[axis] != 0 &&
                      (description->spacing[axis] != 1 || description->units[axis] != UNIT_UNKNOWN);
    for (int axis = 0; calibrated && axis < 3; axis++) {
        double multiple = description->unit_multiples[axis];
        double spacing = fabs(description->spacing[axis]) * (multiple != 0 ? multiple : 1);

        if (!geometry_is_spacing(spacing))
            continue;
        geometry_set_spacing(geometry, axis, spacing);
        if (description->units[axis] != UNIT_UNKNOWN)
            geometry->unit = description->wanted_unit;
    }
    units_unify(geometry, description->units);
}

/* Other formats have no unit of time but s, ms and us. */
static void take_frame_step(struct geometry *geometry, double step, double unit_seconds)
{
    bool is_odd_unit = unit_seconds > 1 || (unit_seconds > 0 && unit_seconds < 1e-6);

    if (!geometry_is_spacing(step))
        return;
    geometry->frame_step = is_odd_unit ? step * unit_seconds : step;
    geometry->frame_unit_seconds = is_odd_unit ? 1 : unit_seconds;
}

struct geometry tiff_geometry(TIFF *tiff, struct tiff_description description, bool has_slices)
{
    struct geometry geometry = geometry_unknown();
    struct resolution tags = resolution_of(tiff);
    double origin[3];

    take_resolution(&description, tags, has_slices);
    if (has_slices && means_z_spacing_of_1(&description))
        description.spacing[2] = 1;
    take_spacing(&geometry, &description);
    geometry.tiff.sized_by_tags = agrees_with(&geometry, tags);
    if (has_slices && !geometry.spacing_known[2])
        assume_z_spacing(&geometry);
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = 0 - description.origin_voxels[axis] * geometry_spacing(&geometry, axis);
    geometry_set_origin(&geometry, origin);
    take_frame_step(&geometry, description.frame_step, description.frame_unit_seconds);
    return geometry;
}
