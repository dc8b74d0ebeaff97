/* The spellings of units that NRRD, ImageJ and OME files use. */
#include "formats/spelling.h"

#include <string.h>
#include <strings.h>

#include "common/size.h"

/* The signs come as UTF-8, as Latin-1, and escaped as ImageJ does. */
static const char micrometre_spellings[] = "um,micron,microns,micrometer,micrometers,micrometre,micrometres,"
                                           "\u00b5m,\u03bcm,\xb5m,\\u00b5m,\\u03bcm,";
static const char *const length_spellings[] = {
    [UNIT_METRE] = "m,meter,meters,metre,metres,",
    [UNIT_CENTIMETRE] = "cm,centimeter,centimeters,centimetre,centimetres,",
    [UNIT_MILLIMETRE] = "mm,millimeter,millimeters,millimetre,millimetres,",
    [UNIT_MICROMETRE] = micrometre_spellings,
    [UNIT_NANOMETRE] = "nm,nanometer,nanometers,nanometre,nanometres,",
    [UNIT_ANGSTROM] = "a,angstrom,angstroms,\u00c5,\u212b,\xc5,\\u00c5,\\u212b,\u00c5ngstr\u00f6m,",
    [UNIT_PICOMETRE] = "pm,picometer,picometers,picometre,picometres,",
    [UNIT_INCH] = "in,inch,inches,",
};

int spelling_find(const char *word, const char *const *lists, size_t count)
{
    size_t length = strlen(word);

    for (size_t i = 0; i < count; i++)
        for (const char *list = lists[i]; list && *list; list += strcspn(list, ",") + 1)
            if (strcspn(list, ",") == length && strncasecmp(list, word, length) == 0)
                return (int)i;
    return -1;
}

enum length_unit unit_of_text(const char *text)
{
    int unit = spelling_find(text, length_spellings, COUNT_OF(length_spellings));

    return unit < 0 ? UNIT_UNKNOWN : (enum length_unit)unit;
}

enum length_unit unit_multiple_of_text(const char *text, double *multiple)
{
    /* The rest of OME's UnitsLength. Letter case tells Mm from mm, and Pm from pm. */
    static const struct {
        const char *symbol;
        enum length_unit unit;
        double multiple;
    } others[] = {
        { "Ym", UNIT_METRE, 1e24 },
        { "Zm", UNIT_METRE, 1e21 },
        { "Em", UNIT_METRE, 1e18 },
        { "Pm", UNIT_METRE, 1e15 },
        { "Tm", UNIT_METRE, 1e12 },
        { "Gm", UNIT_METRE, 1e9 },
        { "Mm", UNIT_METRE, 1e6 },
        { "km", UNIT_METRE, 1e3 },
        { "hm", UNIT_METRE, 100 },
        { "dam", UNIT_METRE, 10 },
        { "dm", UNIT_METRE, 0.1 },
        { "fm", UNIT_PICOMETRE, 1e-3 },
        { "am", UNIT_PICOMETRE, 1e-6 },
        { "zm", UNIT_PICOMETRE, 1e-9 },
        { "ym", UNIT_PICOMETRE, 1e-12 },
        { "thou", UNIT_INCH, 1e-3 },
        { "pt", UNIT_INCH, 1.0 / 72 },
        { "li", UNIT_INCH, 1.0 / 12 },
        { "ft", UNIT_INCH, 12 },
        { "yd", UNIT_INCH, 36 },
        { "mi", UNIT_INCH, 63360 },
        { "ua", UNIT_METRE, 149597870700 },
        { "ly", UNIT_METRE, 9460730472580800.0 },
        { "pc", UNIT_METRE, 3.0856775814913673e16 },
    };

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(text, others[i].symbol) == 0) {
            *multiple = others[i].multiple;
            return others[i].unit;
        }
    *multiple = 1;
    return unit_of_text(text);
}

double unit_seconds_of_text(const char *text)
{
    static const char *const spellings[] = { "s,sec,second,seconds,",
                                             "ms,msec,",
                                             "us,usec,\u00b5s,\u03bcs,\\u00b5s,",
                                             "ns,nsec,",
                                             "min,minute,minutes,",
                                             "h,hr,hour,hours,",
                                             "d,day,days," };
    static const double seconds[] = { 1, 1e-3, 1e-6, 1e-9, 60, 3600, 86400 };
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
