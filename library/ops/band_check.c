/* Tries the gain on the bins, thinned out to steps in frequency that no band is narrow enough to fall
 * between. */
#include "ops/band_check.h"

#include "ops/analysis.h"

/* A log-Gabor band has long tails: centred at 0.3 voxels, it still has a gain of 0.002 near Nyquist. */
static float least_gain(const struct gain *gain)
{
    return gain->kind == GAIN_LOG_GABOR ? 3e-3f : 1e-3f;
}

/* The last index is always tried, and after it comes one past it. */
static int32_t next_index(int32_t index, int32_t last, double stride)
{
    return index == last ? last + 1 : (int32_t)fmin(fmax(index + 1, index * (1 + stride)), last);
}

/* Of the bins whose indices have the given signs in y and z. */
static bool passes_some_bin_towards(const struct lattice *lattice, const struct gain *gain, double stride,
                                    int32_t sign_y, int32_t sign_z)
{
    const int32_t twice = lattice->cosines ? 1 : 2; /* cosine_at() counts half cycles */
    int32_t last[3];

    for (int axis = 0; axis < 3; axis++)
        last[axis] = lattice->cosines ? lattice->n[axis] - 1 : lattice->n[axis] / 2;
    for (int32_t z = 0; z <= last[2]; z = next_index(z, last[2], stride))
        for (int32_t y = 0; y <= last[1]; y = next_index(y, last[1], stride))
            for (int32_t x = 0; x <= last[0]; x = next_index(x, last[0], stride)) {
                const struct wavevector w =
                    cosine_at(lattice, twice * x, twice * sign_y * y, twice * sign_z * z);

                if (gain_at(gain, gain->kind, w.radius) >= least_gain(gain))
                    return true;
            }
    return false;
}

/* Only on a skewed lattice does |k| depend on the signs. */
static bool passes_some_bin(const struct lattice *lattice, const struct gain *gain, double stride)
{
    for (int flips = 0; flips < (lattice->skewed ? 4 : 1); flips++)
        if (passes_some_bin_towards(lattice, gain, stride, flips & 1 ? -1 : 1, flips & 2 ? -1 : 1))
            return true;
    return false;
}

bool check_band(const struct step *step, const char *name, double length, struct gain gain, struct error *err)
{
    const struct space *space = &step->space;
    const double stride =
        gain.kind == GAIN_LOG_GABOR ? fmin(0.05, sqrt(2.0 / gain.log_gabor.sharpness)) : 0.05;
    const enum length_unit unit = step->unit;
    struct lattice lattice = { .cosines = uses_cosines(step->edges) };

    transform_size(step->edges, space->n, lattice.n);
    for (int axis = 0; axis < 3; axis++)
        lattice.per_n[axis] = 1.0f / (float)lattice.n[axis];
    space_describe_lattice(space, &lattice);
    return passes_some_bin(&lattice, &gain, stride) ||
           fail(err, ERR_BAD_PARAMETER,
                "%s%s=%g passes no frequency of this volume, which has %dx%dx%d voxels of %g x %g x %g %s; "
                "give a length in that unit, between two voxels and the volume's size",
                step->prefix, name, length, space->n[0], space->n[1], space->n[2], space->spacing[0],
                space->spacing[1], space->spacing[2],
                unit == UNIT_UNKNOWN ? "(unit unknown)" : unit_name(unit));
}
