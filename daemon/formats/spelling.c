/* The spellings of units that NRRD, ImageJ and OME files use. */
#include "formats/spelling.h"

#include <string.h>
#include <strings.h>

#include "base/size.h"

/* The signs come as UTF-8, as Latin-1, and escaped as ImageJ does. */
static const char *const length_spellings[] = {
    [UNIT_METRE] = "m,meter,meters,metre,metres,",
    [UNIT_CENTIMETRE] = "cm,centimeter,centimeters,centimetre,centimetres,",
    [UNIT_MILLIMETRE] = "mm,millimeter,millimeters,millimetre,millimetres,",
    [UNIT_MICROMETRE] = ("um,micron,microns,micrometer,micrometers,micrometre,micrometres,"
                         "\u00b5m,\u03bcm,\xb5m,\\u00b5m,\\u03bcm,"),
    [UNIT_NANOMETRE] = "nm,nanometer,nanometers,nanometre,nanometres,",
    [UNIT_ANGSTROM] = "a,angstrom,angstroms,\u00c5,\u212b,\xc5,\\u00c5,\\u212b,\u00c5ngstr\u00f6m,",
    [UNIT_PICOMETRE] = "pm,picometer,picometers,picometre,picometres,",
    [UNIT_INCH] = "in,inch,inches,",
};

int spelling_find(const char *word, const char *const *lists, size_t count)
{
    size_t length = strlen(word);

    for (size_t i = 0; i < count; i++)
        for (const char *list = lists[i]; list && *list; list = strchr(list, ',') + 1)
            if (strcspn(list, ",") == length && strncasecmp(list, word, length) == 0)
                return (int)i;
    return -1;
}

enum length_unit unit_of_text(const char *text)
{
    int unit = spelling_find(text, length_spellings, COUNT_OF(length_spellings));

    return unit < 0 ? UNIT_UNKNOWN : (enum length_unit)unit;
}

double unit_seconds_of_text(const char *text)
{
    static const char *const spellings[] = { "s,sec,second,seconds,", "ms,msec,", "us,usec,\u00b5s," };
    static const double seconds[] = { 1, 1e-3, 1e-6 };
    int unit = spelling_find(text, spellings, COUNT_OF(spellings));

    return unit < 0 ? 0 : seconds[unit];
}

void units_unify(struct geometry *geometry, const enum length_unit units[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (units[axis] == UNIT_UNKNOWN || !geometry->spacing_known[axis])
            continue;
        if (geometry->unit == UNIT_UNKNOWN)
            geometry->unit = units[axis];
        if (units[axis] != geometry->unit)
            geometry_set_spacing(geometry, axis,
                                 geometry_spacing(geometry, axis) * unit_metres(units[axis]) /
                                     unit_metres(geometry->unit));
    }
}
