/* Spacing and units. */
#include "base/geometry.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    double metres;
} units[] = {
    [UNIT_UNKNOWN] = { "unknown", 0 },  [UNIT_METRE] = { "m", 1 },
    [UNIT_MILLIMETRE] = { "mm", 1e-3 }, [UNIT_MICROMETRE] = { "um", 1e-6 },
    [UNIT_NANOMETRE] = { "nm", 1e-9 },  [UNIT_ANGSTROM] = { "angstrom", 1e-10 },
    [UNIT_PICOMETRE] = { "pm", 1e-12 }, [UNIT_CENTIMETRE] = { "cm", 1e-2 },
    [UNIT_INCH] = { "inch", 0.0254 },
};

struct geometry geometry_unknown()
{
    return (struct geometry){ .step = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
}

static double length(const double v[3])
{
    return hypot(hypot(v[0], v[1]), v[2]);
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double product[3])
{
    for (int i = 0; i < 3; i++)
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

double geometry_spacing(const struct geometry *geometry, int axis)
{
    return length(geometry->step[axis]);
}

void geometry_set_spacing(struct geometry *geometry, int axis, double spacing)
{
    double old = geometry_spacing(geometry, axis);

    for (int i = 0; i < 3; i++)
        geometry->step[axis][i] = geometry->step[axis][i] / old * spacing;
    geometry->spacing_known[axis] = true;
    geometry->nifti.pixdim[axis] = spacing;
}

bool geometry_is_spacing(double spacing)
{
    return spacing >= 1e-20 && spacing <= 1e20;
}

/* Sets a step of length 1 at right angles to the steps that are not 0, as near to the world's axis of the
 * same number as it can. */
static void complete_step(double step[3][3], int axis)
{
    const double *next = step[(axis + 1) % 3], *previous = step[(axis + 2) % 3];
    const double *only = length(next) > 0 ? next : previous;
    double *missing = step[axis];

    cross(next, previous, missing);
    for (int along = axis; length(missing) == 0 && along < axis + 3; along++) {
        double world_axis[3] = {}, normal[3];

        world_axis[along % 3] = 1;
        cross(only, world_axis, normal);
        cross(normal, only, missing);
        if (length(only) == 0)
            missing[axis] = 1;
    }
    double scale = (missing[axis] < 0 ? -1 : 1) / length(missing);
    for (int i = 0; i < 3; i++)
        missing[i] = missing[i] * scale + 0.0; /* the sum turns -0 into 0 */
}

bool geometry_set_steps(struct geometry *geometry, double step[3][3])
{
    double whole[3][3] = {}, normal[3];
    bool known[3];

    for (int axis = 0; axis < 3; axis++) {
        known[axis] = geometry_is_spacing(length(step[axis]));
        if (known[axis])
            memcpy(whole[axis], step[axis], sizeof whole[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        if (!known[axis])
            complete_step(whole, axis);

    cross(whole[0], whole[1], normal);
    double squareness =
        fabs(dot(normal, whole[2])) / (length(whole[0]) * length(whole[1]) * length(whole[2]));
    if (!(squareness > 1e-4))
        return false;
    memcpy(geometry->step, whole, sizeof whole);
    memcpy(geometry->spacing_known, known, sizeof known);
    return true;
}

void geometry_set_origin(struct geometry *geometry, const double origin[3])
{
    for (int i = 0; i < 3; i++)
        geometry->origin[i] = isfinite(origin[i]) ? origin[i] : 0;
}

double geometry_cosine(const struct geometry *geometry, int axis, int other)
{
    const double *a = geometry->step[axis], *b = geometry->step[other];

    return dot(a, b) / (length(a) * length(b));
}

void geometry_locate(const struct geometry *geometry, const double point[3], double index[3])
{
    const double *origin = geometry->origin;
    const double offset[3] = { point[0] - origin[0], point[1] - origin[1], point[2] - origin[2] };

    for (int axis = 0; axis < 3; axis++) {
        double normal[3];

        cross(geometry->step[(axis + 1) % 3], geometry->step[(axis + 2) % 3], normal);
        index[axis] = dot(offset, normal) / dot(geometry->step[axis], normal);
    }
}

bool world_opposes_ras(enum world world, int axis)
{
    bool is_lps = world == WORLD_LPS || world == WORLD_UNNAMED;

    return axis == 0 ? is_lps || world == WORLD_LAS : axis == 1 && is_lps;
}

void geometry_convert(struct geometry *geometry, enum length_unit unit)
{
    if (geometry->unit == UNIT_UNKNOWN)
        return;
    double factor = unit_metres(geometry->unit) / unit_metres(unit);

    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < 3; i++)
            geometry->step[axis][i] *= factor;
        geometry->origin[axis] *= factor;
    }
    geometry->unit = unit;
}

const char *unit_name(enum length_unit unit)
{
    return units[unit].name;
}

double unit_metres(enum length_unit unit)
{
    return units[unit].metres;
}
