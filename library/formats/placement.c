/* Changes of world, and the rotation in a sheared placement. */
#include "formats/placement.h"

/* Newton's method halves a singular value that is far from 1, and geometry_set_steps() keeps each above 1e-5.
 */
constexpr int POLAR_STEPS = 30;

void placement_turn_to(struct geometry *geometry, enum world world)
{
    if (geometry->world == WORLD_PLAIN)
        return;
    for (int i = 0; i < 3; i++)
        if (world_opposes_ras(geometry->world, i) != world_opposes_ras(world, i)) {
            for (int axis = 0; axis < 3; axis++)
                geometry->step[axis][i] = 0 - geometry->step[axis][i];
            geometry->origin[i] = 0 - geometry->origin[i];
        }
    geometry->world = world;
}

/* The polar decomposition, by M <- (M + M^-T) / 2. M^-T is the cofactors over the determinant. */
void placement_square_directions(const struct geometry *geometry, double directions[3][3])
{
    double (*m)[3] = directions;

    for (int k = 0; k < 9; k++)
        m[k / 3][k % 3] = geometry->step[k / 3][k % 3] / geometry_spacing(geometry, k / 3);
    for (int step = 0; step < POLAR_STEPS; step++) {
        double cofactor[3][3];

        for (int k = 0; k < 9; k++) {
            const double *next = m[(k / 3 + 1) % 3], *last = m[(k / 3 + 2) % 3];

            cofactor[k / 3][k % 3] =
                next[(k + 1) % 3] * last[(k + 2) % 3] - next[(k + 2) % 3] * last[(k + 1) % 3];
        }
        double determinant = m[0][0] * cofactor[0][0] + m[0][1] * cofactor[0][1] + m[0][2] * cofactor[0][2];

        for (int k = 0; k < 9; k++)
            m[k / 3][k % 3] = (m[k / 3][k % 3] + cofactor[k / 3][k % 3] / determinant) / 2;
    }
}
