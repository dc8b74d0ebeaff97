/* The frequency grid in shifted order: the three vectors, then |k| and the ratios k / |k|. */
#pragma once

#include "kernels/voxel.h"

/* m / (n d) for m from -floor(n / 2) up, along each axis. The sweep is the longest axis by 3. */
struct frequencies_args {
    int32_t n[3];
    double step[3];
    double *vectors[3];
};

VOXEL_FN struct marks frequencies_at(const struct frequencies_args *a, int variant, struct site s)
{
    int32_t m = s.x - a->n[s.y] / 2;

    if (s.x < a->n[s.y])
        a->vectors[s.y][s.x] = m * a->step[s.y];
    return no_marks();
}

struct shifted_grid {
    const double *vectors[3];
    /* From the vectors to k in units of `per_unit`, which keeps r^2 within float32; lower triangular. Double,
     * because for skewed voxels the terms cancel. */
    double mix[3][3];
    float per_unit;
    bool counts_patches;
};

struct direction {
    float k[3], ratio[3];
    float r, per_r;
    bool patched;
};

/* No branch on r = 0: 1 / r becomes Inf at DC and is patched to 0 before anything is multiplied by it.
 * That r^2 is not negative is true of every bin. That it is positive is not, and may not be assumed. */
VOXEL_FN struct direction direction_at(const struct shifted_grid *grid, struct site s)
{
    assume(s.x >= 0 && s.y >= 0 && s.z >= 0);
    double x = grid->vectors[0][s.x], y = grid->vectors[1][s.y], z = grid->vectors[2][s.z];
    struct direction d;

    d.k[0] = (float)(grid->mix[0][0] * x);
    d.k[1] = (float)(grid->mix[1][0] * x + grid->mix[1][1] * y);
    d.k[2] = (float)(grid->mix[2][0] * x + (grid->mix[2][1] * y + grid->mix[2][2] * z));

    float r2 = d.k[0] * d.k[0] + d.k[1] * d.k[1] + d.k[2] * d.k[2];
    assume(r2 >= 0);
    float per_r = rsqrt_f(r2);

    d.patched = (per_r == INFINITY) & grid->counts_patches;
    d.per_r = patch_inf(per_r);
    d.r = r2 * d.per_r;
    UNROLL
    for (int j = 0; j < 3; j++)
        d.ratio[j] = d.k[j] * d.per_r;
    return d;
}

VOXEL_FN float along_axis(const float vector[3], int axis)
{
    return axis == 0 ? vector[0] : axis == 1 ? vector[1] : vector[2];
}

/* The magnitude and the three ratios in one sweep. */
struct grid_args {
    struct shifted_grid grid;
    float *magnitude, *ratio[3];
};

VOXEL_FN struct marks grid_at(const struct grid_args *a, int variant, struct site s)
{
    struct direction d = direction_at(&a->grid, s);

    a->magnitude[s.i] = d.r * a->grid.per_unit;
    UNROLL
    for (int j = 0; j < 3; j++)
        a->ratio[j][s.i] = d.ratio[j];
    return marks_of(d.patched, false);
}

/* Any one channel. */
enum grid_channel { GRID_MAGNITUDE, GRID_RATIO_X, GRID_K_X = GRID_RATIO_X + 3 };

struct grid_channel_args {
    struct shifted_grid grid;
    int channel;
    float *result;
};

VOXEL_FN struct marks grid_channel_at(const struct grid_channel_args *a, int variant, struct site s)
{
    struct direction d = direction_at(&a->grid, s);
    float ratio = along_axis(d.ratio, a->channel - GRID_RATIO_X), k = along_axis(d.k, a->channel - GRID_K_X);
    bool is_ratio = (a->channel >= GRID_RATIO_X) & (a->channel < GRID_K_X);

    a->result[s.i] = is_ratio ? ratio : (a->channel == GRID_MAGNITUDE ? d.r : k) * a->grid.per_unit;
    return marks_of(d.patched, false);
}
