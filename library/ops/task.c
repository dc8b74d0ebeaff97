/* What a task does with its volumes before the steps' own recipes take over. */
#include "ops/task.h"

#include "ops/analysis.h"
#include "ops/parts.h"
#include "ops/same_grid.h"

/* Each is recorded on its own. */
constexpr size_t MAX_BRANCHES = 256;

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
    if (task->operation->recipe->place)
        task->operation->recipe->place(volume);
    return true;
}

static bool has_halves(const struct task *task)
{
    return task->wants_table && task->operation->parts[PART_REFERENCE];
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

[[nodiscard]] static bool prepare_step(struct task *task, struct step *step, struct error *err)
{
    const struct recipe *recipe = step->operation->recipe;
    const struct volume *volume = &task->volumes[PART_VOLUME];

    for (int part = 0; part < PART_COUNT; part++)
        step->has[part] = task->has[part] && step->operation->parts[part] != PART_UNUSED;
    step->wants_table = task->wants_table && step == task_last_step(task);
    step->unit = step->units == UNITS_INDEX ? UNIT_UNKNOWN : volume->geometry.unit;
    if (!space_of(&step->space, volume, step->units, err) ||
        (step->has[PART_REFERENCE] &&
         !space_of(&step->reference_space, &task->volumes[PART_REFERENCE], step->units, err)) ||
        (recipe->prepare && !recipe->prepare(step, err)))
        return false;
    if (step->edges.boundary == BOUNDARY_ZERO)
        step->edges.pad = margin_of(step->edges);
    step->minds_padding[PART_VOLUME] &=
        step == task->steps; /* the host never sees an earlier step's result */
    for (int part = 0; part < PART_COUNT; part++) {
        task->minds_padding[part] |= step->minds_padding[part];
        step->padding[part] = step->minds_padding[part] ? task->padding[part] : (struct padding){};
    }
    return true;
}

[[nodiscard]] static bool describe_result(struct task *task, struct error *err)
{
    const struct step *last = task_last_step(task);
    const struct volume *volume = &task->volumes[PART_VOLUME];
    const struct recipe *recipe = last->operation->recipe;
    struct result *result = &task->result;
    size_t branches = 1;

    for (const struct step *step = task->steps; step < last; step++)
        branches *= step->output_count;
    *result = (struct result){ .frames = size_mul(branches, recipe->ignores_voxels ? 1 : volume->frames),
                               .channels = task->wants_table ? 0 : last->output_count,
                               .type = recipe->gives_complex ? RESULT_COMPLEX64
                                       : task->args.float16  ? RESULT_FLOAT16
                                                             : RESULT_FLOAT32,
                               .in_frequency_space = last->operation->domain == DOMAIN_FREQUENCY,
                               .geometry = volume->geometry };
    memcpy(result->n, volume->n, sizeof result->n);
    for (size_t i = 0; i < result->channels; i++) {
        result->channel_names[i] = last->outputs[i].name;
        result->channel_kinds[i] = last->outputs[i].kind;
    }
    if (result->in_frequency_space) {
        result->geometry = space_of_bins(&last->space, last->unit);
        result->geometry.is_stack = volume->geometry.is_stack;
        result->geometry.stack_slices = volume->geometry.stack_slices;
    }
    task->table_rows = last->table_rows;
    if (recipe->gives_complex && task->args.float16)
        return fail(err, ERR_BAD_PARAMETER, "%s gives complex64, which has no float16 form; leave dtype out",
                    last->operation->name);
    if (branches > MAX_BRANCHES || result->frames > MAX_FRAMES)
        return fail(err, ERR_TOO_LARGE,
                    "the earlier steps make %zu volumes of each frame and %zu in all, where %zu and %zu are "
                    "allowed; give them fewer outputs",
                    branches, result->frames, MAX_BRANCHES, MAX_FRAMES);
    return !task->wants_table || size_mul(task->table_rows, result->frames) <= MAX_TABLE_ROWS ||
           fail(err, ERR_TOO_LARGE, "the table would have %zu rows, and %d are allowed",
                size_mul(task->table_rows, result->frames), MAX_TABLE_ROWS);
}

static void describe_work(struct task *task)
{
    const struct result *result = &task->result;
    const size_t voxels = voxel_count(result->n);

    task->work = (struct work){
        .record = task_record,
        .context = task,
        .frames = task->operation->recipe->ignores_voxels ? 1 : task->volumes[PART_VOLUME].frames,
        .frame_stride = task->wants_table ? task_last_step(task)->table_bytes
                                          : size_mul(voxels, result_element_bytes(result->type)),
        .voxels = voxels,
        .stops_at_gaps = keeps_gaps(task) && !task->fills_gaps,
        .fault = task->args.fault
    };
    task->channel_stride = size_mul(task->work.frame_stride, result->frames);
}

bool task_prepare(struct task *task, struct error *err)
{
    if (!task->has[PART_VOLUME] && !imagine_volume(task, err))
        return false;
    if (task->has[PART_REFERENCE])
        share_geometry(task);
    if (!check_parts(task, err))
        return false;
    override_spacing(task);
    for (size_t i = 0; i < task->step_count; i++)
        if (!prepare_step(task, &task->steps[i], err))
            return false;
    if (!describe_result(task, err))
        return false;
    describe_work(task);
    return true;
}

void task_transform_size(const struct task *task, const int32_t n[3], int32_t size[3])
{
    transform_size(task->steps[0].edges, n, size);
}

bool task_check_report(const struct task *task, const struct report *report, struct error *err)
{
    if (report->nonfinite > 0 && (task->args.nonfinite == NONFINITE_ERROR || task->work.stops_at_gaps))
        return fail(err, ERR_BAD_VOLUME,
                    "the input has %llu NaN or Inf voxels; nonfinite=keep, zero or mean accepts them",
                    report->nonfinite);
    if (report->empty_masks >= task->work.frames)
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
