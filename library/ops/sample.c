/* sample: a head phantom to try things on. */
#include "ops/task.h"

static const struct param params[] = {
    SIZE_PARAM("x", 0, "256", "Voxels along x."),
    SIZE_PARAM("y", 1, "256", "Voxels along y."),
    SIZE_PARAM("z", 2, "192", "Voxels along z."),
    FORMAT_PARAM("npy", nullptr, VOLUME_FORMATS),
    END_OF_TABLE,
};

/* Voxels of 1 mm, with the origin in the middle. */
[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    struct geometry *geometry = &task->volumes[PART_VOLUME].geometry;

    geometry->unit = UNIT_MILLIMETRE;
    for (int axis = 0; axis < 3; axis++) {
        geometry_set_spacing(geometry, axis, 1);
        geometry->origin[axis] = (1 - task->space.n[axis]) / 2.0;
    }
    task->result.geometry = *geometry;
    return true;
}

static void compute(struct run *run, const struct task *task)
{
    const int32_t *n = task->space.n;
    struct phantom_args args = { .edge = 2.0f / (float)longest_axis(n), .result = run_result(run, 0) };

    for (int axis = 0; axis < 3; axis++)
        args.voxel[axis] = 2.0f / (float)n[axis];
    run_phantom(run, 0, extent_of(n), &args);
    run_emit(run, 0, args.result);
}

const struct operation sample_operation = {
    .name = "sample",
    .summary = "A generated head phantom with 1 mm voxels.",
    .domain = DOMAIN_SPACE,
    .params = { params, dtype_params, engine_params },
    .channels =
        (const struct channel[]){ { "phantom", CHANNEL_INTENSITY, true, "The phantom." }, END_OF_TABLE },
    .recipe = &(const struct recipe){ .ignores_voxels = true, .prepare = prepare, .compute = compute },
};
