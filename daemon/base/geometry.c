/* Spacing and units. */
#include "base/geometry.h"

#include <math.h>

static const struct {
    const char *name;
    double metres;
} units[] = {
    [UNIT_UNKNOWN] = { "unknown", 0 },  [UNIT_METRE] = { "m", 1 },
    [UNIT_MILLIMETRE] = { "mm", 1e-3 }, [UNIT_MICROMETRE] = { "um", 1e-6 },
    [UNIT_NANOMETRE] = { "nm", 1e-9 },  [UNIT_ANGSTROM] = { "angstrom", 1e-10 },
};

struct geometry geometry_unknown(void)
{
    return (struct geometry){ .step = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
}

double geometry_spacing(const struct geometry *geometry, int axis)
{
    const double *step = geometry->step[axis];

    return hypot(hypot(step[0], step[1]), step[2]);
}

void geometry_set_spacing(struct geometry *geometry, int axis, double spacing)
{
    double old = geometry_spacing(geometry, axis);

    for (int i = 0; i < 3; i++)
        geometry->step[axis][i] = geometry->step[axis][i] / old * spacing;
    geometry->spacing_known[axis] = true;
}

const char *unit_name(enum length_unit unit)
{
    return units[unit].name;
}

double unit_metres(enum length_unit unit)
{
    return units[unit].metres;
}
