/* Compares two headers by where they put the corners of the box, in the volume's voxels. */
#include "ops/same_grid.h"

#include <stdio.h>

constexpr double MOST_VOXELS_APART = 0.501;

/* The part's grid in the volume's world and unit. What either header leaves open is the volume's. */
struct grids {
    const struct geometry *ours;
    struct geometry theirs;
    double last[3]; /* the far corner's indices */
};

static bool is_mrc(const struct geometry *geometry)
{
    return geometry->mrc.axis_map[0] != 0;
}

static bool is_in_patient(const struct geometry *geometry)
{
    return geometry->world != WORLD_PLAIN;
}

/* Outside a patient, 0 is what a file has whose origin was never set. */
static bool states_origin(const struct geometry *geometry)
{
    const double *origin = geometry->origin;

    return geometry->spacing_known[0] && !geometry->lacks_origin &&
           (is_in_patient(geometry) || origin[0] != 0 || origin[1] != 0 || origin[2] != 0);
}

/* A given spacing that is one of the two says that the other header is wrong. */
static bool is_overruled(const struct arguments *args, int axis, double ours, double theirs)
{
    const double given = given_spacing(args, axis);

    return !same_length(ours, theirs) && (same_length(given, ours) || same_length(given, theirs));
}

static struct grids grids_of(const struct task *task, const struct geometry *ours, struct geometry theirs)
{
    const size_t *n = task->volumes[PART_VOLUME].n;
    const bool one_patient = is_in_patient(ours) && is_in_patient(&theirs);
    const bool one_world = one_patient || (is_mrc(ours) && is_mrc(&theirs));
    const bool one_stack = one_patient && ours->is_stack && ours->stack_slices == theirs.stack_slices;
    bool has_origins = one_world && states_origin(ours) && states_origin(&theirs);
    struct grids grids = { ours, *ours, { (double)n[0] - 1, (double)n[1] - 1, (double)n[2] - 1 } };
    double sign[3];

    if (one_stack)
        grids.last[2] = (double)ours->stack_slices - 1;
    for (int c = 0; c < 3; c++)
        sign[c] = world_opposes_ras(ours->world, c) == world_opposes_ras(theirs.world, c) ? 1 : -1;
    for (int axis = 0; axis < 3; axis++) {
        const double our_spacing = geometry_spacing(ours, axis),
                     their_spacing = geometry_spacing(&theirs, axis);
        const bool overruled = is_overruled(&task->args, axis, our_spacing, their_spacing);
        const bool has_spacings = ours->spacing_known[axis] && theirs.spacing_known[axis] && !overruled;

        if (grids.last[axis] == 0)
            continue;
        for (int c = 0; one_world && c < 3; c++)
            grids.theirs.step[axis][c] = sign[c] * theirs.step[axis][c];
        geometry_set_spacing(&grids.theirs, axis, has_spacings ? their_spacing : our_spacing);
        has_origins &= !overruled; /* which may have been worked out from the wrong spacing */
    }
    for (int c = 0; has_origins && c < 3; c++)
        grids.theirs.origin[c] = sign[c] * theirs.origin[c];

    /* One image that serves a whole stack, or that comes from a 2D file, lies in no slice of its own. */
    if (has_origins && grids.last[2] == 0 && (ours->is_stack || theirs.origin[2] == 0)) {
        double apart[3];

        geometry_locate(ours, grids.theirs.origin, apart);
        for (int c = 0; c < 3; c++)
            grids.theirs.origin[c] -= apart[2] * ours->step[2][c];
    }
    return grids;
}

/* The most that a corner is off along any axis. Each bit of `axes` lets the box reach along that axis. */
static double voxels_apart(const struct grids *grids, unsigned axes)
{
    double most = 0;

    for (unsigned corner = 0; corner < 8; corner++) {
        double index[3], point[3], found[3];

        memcpy(point, grids->theirs.origin, sizeof point);
        for (int axis = 0; axis < 3; axis++) {
            index[axis] = (corner & axes) >> axis & 1 ? grids->last[axis] : 0;
            for (int c = 0; c < 3; c++)
                point[c] += index[axis] * grids->theirs.step[axis][c];
        }
        geometry_locate(grids->ours, point, found);
        for (int axis = 0; axis < 3; axis++)
            most = fmax(most, fabs(found[axis] - index[axis]));
    }
    return most;
}

static double degrees_turned(const struct grids *grids, int axis)
{
    const double *ours = grids->ours->step[axis], *theirs = grids->theirs.step[axis];
    const double cosine = (ours[0] * theirs[0] + ours[1] * theirs[1] + ours[2] * theirs[2]) /
                          (geometry_spacing(grids->ours, axis) * geometry_spacing(&grids->theirs, axis));

    return acos(fmax(fmin(cosine, 1), -1)) * 180 / PI;
}

/* A turn or another spacing mostly moves the origin too, so they are named first. */
static void name_difference(struct grids grids, char *text, size_t size)
{
    const struct geometry *ours = grids.ours, theirs = grids.theirs;
    double most = fmin(voxels_apart(&grids, 0), MOST_VOXELS_APART);

    snprintf(text, size, "origin is (%.6g, %.6g, %.6g) and the volume's (%.6g, %.6g, %.6g)",
             theirs.origin[0] + 0.0, theirs.origin[1] + 0.0, theirs.origin[2] + 0.0, ours->origin[0],
             ours->origin[1], ours->origin[2]);
    memcpy(grids.theirs.origin, ours->origin, sizeof ours->origin);
    for (int axis = 0; axis < 3; axis++) {
        const double apart = voxels_apart(&grids, 1U << axis), degrees = degrees_turned(&grids, axis);
        const double our_spacing = geometry_spacing(ours, axis),
                     their_spacing = geometry_spacing(&theirs, axis);

        if (apart <= most)
            continue;
        most = apart;
        if (fabs(their_spacing / our_spacing - 1) > degrees * PI / 180)
            snprintf(text, size, "spacing along %c is %g and the volume's %g", "xyz"[axis], their_spacing,
                     our_spacing);
        else
            snprintf(text, size, "%c axis is turned by %.3g degrees from the volume's direction", "xyz"[axis],
                     degrees);
    }
}

static bool agree(const struct task *task, const struct geometry *ours, const struct geometry *theirs)
{
    const struct grids grids = grids_of(task, ours, *theirs);

    return voxels_apart(&grids, 7) <= MOST_VOXELS_APART;
}

/* ITK may place a NIfTI scan by its qform where the sform says otherwise, and then writes that as both. */
static struct geometry by_qform(struct geometry geometry)
{
    if (geometry.nifti.qform_code) {
        memcpy(geometry.step, geometry.nifti.qform_step, sizeof geometry.step);
        geometry_set_origin(&geometry, geometry.nifti.qoffset);
    }
    return geometry;
}

bool same_grid_check(const struct task *task, enum part part, struct error *err)
{
    const size_t *n = task->volumes[PART_VOLUME].n, *other = task->volumes[part].n;
    const struct geometry *ours = &task->volumes[PART_VOLUME].geometry,
                          *stated = &task->volumes[part].geometry;
    const struct geometry qform = by_qform(*ours);
    struct geometry theirs = *stated;
    char difference[200];

    if (memcmp(n, other, 3 * sizeof *n) != 0)
        return fail(err, ERR_BAD_VOLUME,
                    "the %s is %zux%zux%zu and the volume %zux%zux%zu; they must be of one size",
                    part_names[part], other[0], other[1], other[2], n[0], n[1], n[2]);
    if (ours->unit != UNIT_UNKNOWN)
        geometry_convert(&theirs, ours->unit);
    if (task->args.ignores_geometry || agree(task, ours, &theirs) || agree(task, &qform, &theirs))
        return true;
    if (stated->unit == UNIT_MILLIMETRE && agree(task, ours, stated)) /* ITK's name for any unit */
        return true;

    const struct grids grids = grids_of(task, ours, theirs);

    name_difference(grids, difference, sizeof difference);
    return fail(err, ERR_BAD_VOLUME,
                "by their headers the %s's %s, which puts a corner %.3g voxels off; resample it onto the "
                "volume's grid, or give geometry=ignore if its voxels do match",
                part_names[part], difference, voxels_apart(&grids, 7));
}
