/* What every operation does with its volumes before its own recipe takes over. */
#include "ops/task.h"

#include "ops/same_grid.h"

[[nodiscard]] static bool imagine_volume(struct task *task, struct error *err)
{
    struct volume *volume = &task->volumes[PART_VOLUME];

    *volume = (struct volume){ .frames = 1, .geometry = geometry_unknown() };
    for (int axis = 0; axis < 3; axis++) {
        if (task->args.n[axis] == PARAM_UNSET)
            return fail(err, ERR_BAD_PARAMETER,
                        "n%c is missing: %s needs nx, ny and nz, or a volume to take them from", "xyz"[axis],
                        task->operation->name);
        volume->n[axis] = (size_t)task->args.n[axis];
    }
    return true;
}

static bool has_halves(const struct task *task)
{
    return task->wants_table && task->has[PART_REFERENCE];
}

/* Two halves have one geometry, so a volume without any takes the reference's. Any other reference has its
 * lengths put in the volume's unit. */
static void share_geometry(struct task *task)
{
    struct geometry *volume = &task->volumes[PART_VOLUME].geometry,
                    *reference = &task->volumes[PART_REFERENCE].geometry;

    if (has_halves(task) && !volume->spacing_known[0] && !volume->spacing_known[1] &&
        !volume->spacing_known[2])
        *volume = *reference;
    if (!has_halves(task) && volume->unit != UNIT_UNKNOWN)
        geometry_convert(reference, volume->unit);
}

/* A spacing that is given replaces the volume's, and the reference's too unless its header has another. */
static void override_spacing(struct task *task)
{
    struct geometry *volume = &task->volumes[PART_VOLUME].geometry,
                    *reference = &task->volumes[PART_REFERENCE].geometry;

    for (int axis = 0; axis < 3; axis++) {
        double given = given_spacing(&task->args, axis);

        if (isnan(given))
            continue;
        if (task->has[PART_REFERENCE] &&
            (!reference->spacing_known[axis] ||
             same_length(geometry_spacing(reference, axis), geometry_spacing(volume, axis))))
            geometry_set_spacing(reference, axis, given);
        geometry_set_spacing(volume, axis, given);
    }
}

[[nodiscard]] static bool check_parts(const struct task *task, struct error *err)
{
    size_t frames = task->volumes[PART_VOLUME].frames;

    for (int part = PART_REFERENCE; part < PART_COUNT; part++)
        if (task->has[part] && task->volumes[part].frames != 1 && task->volumes[part].frames != frames)
            return fail(err, ERR_BAD_VOLUME,
                        "the %s has %zu frames and the volume %zu; it must have as many, or one",
                        part_names[part], task->volumes[part].frames, frames);
    return (!has_halves(task) || same_grid_check(task, PART_REFERENCE, err)) &&
           (!task->has[PART_MASK] || same_grid_check(task, PART_MASK, err));
}

bool task_check_table_rows(struct task *task, size_t rows, struct error *err)
{
    task->table_rows = rows;
    rows = size_mul(rows, task->result.frames);
    return rows <= MAX_TABLE_ROWS ||
           fail(err, ERR_TOO_LARGE, "the table would have %zu rows, and %d are allowed", rows,
                MAX_TABLE_ROWS);
}

static void compute(struct run *run, const void *task)
{
    ((const struct task *)task)->operation->recipe->compute(run, task);
}

static void describe_work(struct task *task)
{
    struct result *result = &task->result;
    struct work *work = &task->work;

    result->channels = task->wants_table ? 0 : task->output_count;
    for (size_t i = 0; i < result->channels; i++) {
        result->channel_names[i] = task->outputs[i].name;
        result->channel_kinds[i] = task->outputs[i].kind;
    }
    work->recipe = compute;
    work->context = task;
    work->frames = result->frames;
    work->fault = task->args.fault;
    work->stops_at_gaps = task->args.nonfinite == NONFINITE_KEEP && !task->fills_gaps;
    memcpy(work->n, result->n, sizeof work->n);
    work->element_bytes = result_element_bytes(result->type);
    if (!task->wants_table)
        work->frame_stride = size_mul(voxel_count(work->n), work->element_bytes);
    work->channel_stride = size_mul(work->frame_stride, work->frames);
}

bool task_prepare(struct task *task, struct error *err)
{
    const struct recipe *recipe = task->operation->recipe;
    const struct volume *volume = &task->volumes[PART_VOLUME];
    struct result *result = &task->result;

    if (!task->has[PART_VOLUME] && !imagine_volume(task, err))
        return false;
    if (task->args.nonfinite == PARAM_UNSET)
        task->args.nonfinite = task->operation->domain == DOMAIN_SPACE ? NONFINITE_KEEP : NONFINITE_ZERO;
    if (task->has[PART_REFERENCE])
        share_geometry(task);
    if (!check_parts(task, err))
        return false;
    override_spacing(task);
    if (!space_of(&task->space, volume, task->args.units, err) ||
        (task->has[PART_REFERENCE] &&
         !space_of(&task->reference_space, &task->volumes[PART_REFERENCE], task->args.units, err)))
        return false;

    *result = (struct result){ .frames = recipe->ignores_voxels ? 1 : volume->frames,
                               .type = task->args.float16 ? RESULT_FLOAT16 : RESULT_FLOAT32,
                               .in_frequency_space = task->operation->domain == DOMAIN_FREQUENCY,
                               .geometry = volume->geometry };
    memcpy(result->n, volume->n, sizeof result->n);
    if (result->in_frequency_space) {
        result->geometry = space_of_bins(&task->space, task_unit(task));
        result->geometry.is_stack = volume->geometry.is_stack;
        result->geometry.stack_slices = volume->geometry.stack_slices;
    }
    if (recipe->prepare && !recipe->prepare(task, err))
        return false;
    if (task->args.boundary == BOUNDARY_ZERO)
        task->args.pad = margin_of(&task->args);
    describe_work(task);
    return true;
}

bool task_check_report(const struct task *task, const struct report *report, struct error *err)
{
    if (report->nonfinite > 0 && (task->args.nonfinite == NONFINITE_ERROR || task->work.stops_at_gaps))
        return fail(err, ERR_BAD_VOLUME,
                    "the input has %llu NaN or Inf voxels; nonfinite=keep, zero or mean accepts them",
                    report->nonfinite);
    if (report->empty_masks > 0)
        return fail(err, ERR_BAD_VOLUME, "the mask is empty: no voxel of it is above 0");
    if (report->negative_masks > 0)
        return fail(
            err, ERR_BAD_VOLUME,
            "the mask has negative values, below -%g %% of its maximum; it must be 0 outside and positive "
            "inside. Is it a map?",
            100 * MASK_RINGING);
    if (report->overflowed > 0 || report->underflowed > 0)
        return fail(err, ERR_OVERFLOW, "the result has values too %s for %s; %s",
                    report->overflowed ? "large" : "small", task->args.float16 ? "float16" : "float32",
                    task->args.float16   ? "use dtype=float32"
                    : report->overflowed ? "scale the input down, or amplify less"
                                         : "scale the input up");
    return true;
}

enum length_unit task_unit(const struct task *task)
{
    return task->args.units == UNITS_INDEX ? UNIT_UNKNOWN : task->volumes[PART_VOLUME].geometry.unit;
}
