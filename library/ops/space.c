/* With the voxel steps as the columns of A and A'A = LL', k = inverse(L) f. Here the spacings are kept apart,
 * so L is the Cholesky factor of the cosines between the axes. */
#include "ops/space.h"

constexpr double RIGHT_ANGLE_COSINE = 1e-4;
constexpr double FLATTEST_SINE = 1e-3;
constexpr double MOST_UNEQUAL = 1e6;

/* An axis of length 1 has no frequencies, and so its direction does not count. */
static double cosine_between(const struct volume *volume, int i, int j)
{
    double cosine = geometry_cosine(&volume->geometry, i, j);

    return volume->n[i] > 1 && volume->n[j] > 1 && fabs(cosine) >= RIGHT_ANGLE_COSINE ? cosine : 0;
}

[[nodiscard]] static bool unskew(struct space *space, double xy, double xz, double yz, struct error *err)
{
    double l11 = sqrt(1 - xy * xy), l21 = (yz - xy * xz) / l11, l22 = sqrt(1 - xz * xz - l21 * l21);
    double inverse[3][3] = { { 1, 0, 0 },
                             { -xy / l11, 1 / l11, 0 },
                             { (xy * l21 - xz * l11) / (l11 * l22), -l21 / (l11 * l22), 1 / l22 } };

    if (!(l11 >= FLATTEST_SINE && l22 >= FLATTEST_SINE))
        return fail(err, ERR_BAD_VOLUME,
                    "the header's voxel axes lie almost in one plane; mend the header, or use units=index");
    memcpy(space->unskew, inverse, sizeof inverse);
    space->skewed = xy != 0 || xz != 0 || yz != 0;
    space->voxel_volume *= l11 * l22;
    return true;
}

bool space_of(struct space *space, const struct volume *volume, enum units units, struct error *err)
{
    double product = 1, finest = INFINITY, coarsest = 0;

    *space = (struct space){ .voxel_volume = 1 };
    for (int axis = 0; axis < 3; axis++) {
        double spacing =
            units == UNITS_INDEX ? 1.0 / (double)volume->n[axis] : geometry_spacing(&volume->geometry, axis);

        if (!(spacing >= MIN_LENGTH / 2 && spacing <= MAX_LENGTH * 2))
            return fail(err, ERR_BAD_VOLUME,
                        "the header's voxel spacing along %c is %g, outside %g to %g; give d%c", "xyz"[axis],
                        spacing, MIN_LENGTH, MAX_LENGTH, "xyz"[axis]);
        space->n[axis] = (int32_t)volume->n[axis];
        space->spacing[axis] = spacing;
        space->voxel_volume *= spacing;
        if (volume->n[axis] > 1) {
            space->live_axes++;
            product *= spacing;
            finest = fmin(finest, spacing);
            coarsest = fmax(coarsest, spacing);
        }
    }
    space->mean_spacing = space->live_axes == 3   ? cbrt(product)
                          : space->live_axes == 2 ? sqrt(product)
                                                  : product;
    if (units == UNITS_INDEX)
        return unskew(space, 0, 0, 0, err);
    if (coarsest > finest * MOST_UNEQUAL)
        return fail(
            err, ERR_BAD_VOLUME,
            "the voxel spacings %g and %g differ by more than %g times; give dx, dy and dz in one unit",
            finest, coarsest, MOST_UNEQUAL);
    return unskew(space, cosine_between(volume, 0, 1), cosine_between(volume, 0, 2),
                  cosine_between(volume, 1, 2), err);
}

void space_describe_lattice(const struct space *space, struct lattice *lattice)
{
    lattice->skewed = space->skewed;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            lattice->mix[j][i] =
                space->n[i] > 1 ? (float)(space->unskew[j][i] * space->mean_spacing / space->spacing[i]) : 0;
}

double space_shell_width(const struct space *space, const int32_t n[3])
{
    double width = space->live_axes ? 0 : 1;

    for (int axis = 0; axis < 3; axis++)
        if (n[axis] > 1)
            width = fmax(width, 1 / (n[axis] * space->spacing[axis]));
    return space->widest_shell > 0 ? fmin(width, space->widest_shell) : width;
}

static double frequency_step(const struct space *space, int axis)
{
    double side = space->n[axis] * space->spacing[axis];

    return fabs(side - 1) < 1e-15 ? 1 : 1 / side; /* index units give whole numbers, exactly */
}

struct geometry space_of_bins(const struct space *space, enum length_unit unit)
{
    struct geometry geometry = geometry_unknown();

    geometry.unit = unit;
    for (int axis = 0; axis < 3; axis++) {
        int32_t centre = space->n[axis] / 2;

        geometry.spacing_known[axis] = true;
        for (int j = 0; j < 3; j++) {
            geometry.step[axis][j] = space->unskew[j][axis] * frequency_step(space, axis);
            geometry.origin[j] -= geometry.step[axis][j] * centre;
        }
    }
    return geometry;
}

struct grid_value space_shifted_grid(struct graph *g, const struct space *space)
{
    /* A power of 2 near D, so that k comes back from those units with no rounding. */
    double unit = exp2(round(log2(space->mean_spacing)));
    struct grid_value value = { .grid.per_unit = (float)(1 / unit) };
    struct frequencies_args *frequencies = record_pass(g, frequencies, 0, longest_axis_by_3(space->n));

    for (int axis = 0; axis < 3; axis++) {
        frequencies->n[axis] = space->n[axis];
        frequencies->step[axis] = frequency_step(space, axis);
        value.vectors[axis] =
            writes_table(g, (const void *)&frequencies->vectors[axis], sizeof(double) * space->n[axis]);
        for (int j = 0; j < 3; j++)
            value.grid.mix[j][axis] = space->unskew[j][axis] * unit;
    }
    return value;
}

void reads_grid(struct graph *g, struct shifted_grid *grid, const struct grid_value *value)
{
    *grid = value->grid;
    for (int axis = 0; axis < 3; axis++)
        reads(g, &grid->vectors[axis], value->vectors[axis]);
}
