/* sample: a head phantom to try things on. */
#include "ops/step.h"

static const struct param params[] = {
    SIZE_PARAM("x", 0, "256", "Voxels along x."),
    SIZE_PARAM("y", 1, "256", "Voxels along y."),
    SIZE_PARAM("z", 2, "192", "Voxels along z."),
    FORMAT_PARAM("npy", nullptr, VOLUME_FORMATS),
    END_OF_TABLE,
};

/* Voxels of 1 mm, with the origin in the middle. */
static void place(struct volume *volume)
{
    volume->geometry.unit = UNIT_MILLIMETRE;
    for (int axis = 0; axis < 3; axis++) {
        geometry_set_spacing(&volume->geometry, axis, 1);
        volume->geometry.origin[axis] = (1 - (double)volume->n[axis]) / 2;
    }
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const int32_t *n = step->space.n;
    struct phantom_args *phantom =
        record_pass(g, phantom, 0, extent_of(n), .edge = 2.0f / (float)longest_axis(n));

    for (int axis = 0; axis < 3; axis++)
        phantom->voxel[axis] = 2.0f / (float)n[axis];
    out->channels[0] = writes_volume(g, &phantom->result, n);
}

const struct operation sample_operation = {
    .name = "sample",
    .formulas = 1,
    .summary = "A generated head phantom with 1 mm voxels.",
    .domain = DOMAIN_SPACE,
    .params = { params, dtype_params, engine_params },
    .channels =
        (const struct channel[]){ { "phantom", CHANNEL_INTENSITY, true, "The phantom." }, END_OF_TABLE },
    .recipe = &(const struct recipe){ .ignores_voxels = true, .place = place, .record = record },
};
