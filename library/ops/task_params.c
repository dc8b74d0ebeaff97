/* A task's steps and parameters: from text, and back to JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "ops/outputs.h"
#include "ops/parts.h"

static const struct param fault_params[] = {
    { .name = "fault", CHOICES("none", "fatal", "hang", "slow", "held"), ARGUMENT(fault) },
    END_OF_TABLE,
};

[[nodiscard]] static bool add_step(struct task *task, const char *name, struct error *err)
{
    const struct operation *operation = operation_find(name, err);

    if (!operation)
        return false;
    if (task->step_count == MAX_STEPS)
        return fail(err, ERR_TOO_LARGE, "a chain may have at most %d steps", MAX_STEPS);
    if (task->operation && (task->operation->domain != DOMAIN_SPACE || operation->recipe->ignores_voxels))
        return fail(err, ERR_BAD_REQUEST,
                    "%s cannot follow %s: each step takes the voxels that the one before gives",
                    operation->name, task->operation->name);
    task->operation = task->steps[task->step_count++].operation = operation;
    return true;
}

/* In a chain its parameters go by its name, or by its number if another step has the same. */
static void start_step(struct task *task, struct step *step)
{
    const struct operation *operation = step->operation;
    const size_t used = strlen(task->name);
    size_t namesakes = 0;

    for (size_t i = 0; i < task->step_count; i++)
        namesakes += task->steps[i].operation == operation;
    if (namesakes > 1)
        snprintf(step->prefix, sizeof step->prefix, "%d.", (int)(step - task->steps) + 1);
    else if (task->step_count > 1)
        snprintf(step->prefix, sizeof step->prefix, "%s.", operation->name);
    snprintf(task->name + used, sizeof task->name - used, "%s%s", used ? "," : "", operation->name);
    for (int part = 0; part < PART_COUNT; part++)
        task->parts[part] =
            operation->parts[part] > task->parts[part] ? operation->parts[part] : task->parts[part];
    step->edges.pad = PARAM_UNSET;
    for (const struct param *const *table = operation->params; *table; table++) {
        if ((*table)->of_step)
            params_preset(*table, step);
        else if (step == task_last_step(task))
            params_preset(*table, &task->args);
    }
    preset_outputs(step);
}

bool task_start(struct task *task, const char *names, struct error *err)
{
    /* Also tables that an operation may lack, for the values that mean "not given". */
    static const struct param *const always[] = { voxel_params, input_params, spacing_params, nullptr };

    *task = (struct task){ .args.clip_range = { -INFINITY, INFINITY } };
    if (!strcmp(names, sample_operation.name))
        task->operation = task->steps[task->step_count++].operation = &sample_operation;
    for (bool goes_on = !task->operation; goes_on; goes_on = *names++) {
        const size_t length = strcspn(names, ",");
        char name[96];

        snprintf(name, sizeof name, "%.*s", (int)size_min(length, sizeof name), names);
        if (!add_step(task, name, err))
            return false;
        names += length;
    }
    for (const struct param *const *table = always; *table; table++)
        params_preset(*table, &task->args);
    for (size_t i = 0; i < task->step_count; i++)
        start_step(task, &task->steps[i]);
    return true;
}

static const struct param *param_of(const struct operation *operation, const char *name)
{
    const struct param *found = FREQNORM_FAULTS ? params_find(fault_params, name) : nullptr;

    for (const struct param *const *table = operation->params; *table && !found; table++)
        found = params_find(*table, name);
    return found;
}

const struct param *task_find_param(const struct task *task, const char *name)
{
    return param_of(task->operation, name);
}

/* That of the whole job. Those of its result are the last step's, and `geometry` may be any step's. */
static const struct param *job_param(const struct task *task, const char *name)
{
    const struct param *found = task_find_param(task, name);

    if (!found && task->parts[PART_MASK] != PART_UNUSED)
        found = params_find(geometry_params, name);
    return found && !found->of_step ? found : nullptr;
}

[[nodiscard]] static bool refuse(const struct task *task, const char *name, const char *complaint,
                                 struct error *err)
{
    char list[850] = "", item[64];

    for (const struct step *step = task->steps; step <= task_last_step(task); step++) {
        for (const struct param *const *table = step->operation->params; *table; table++) {
            for (const struct param *param = *table;
                 param->name && (param->of_step || step == task_last_step(task)); param++) {
                snprintf(item, sizeof item, "%s%s", param->of_step ? step->prefix : "", param->name);
                list_append(list, sizeof list, item);
            }
        }
    }
    return fail(err, ERR_BAD_PARAMETER, "the parameter '%.80s' %s; %s takes %s", name, complaint, task->name,
                list);
}

/* Notes that the field is set, by the bit of its place. False if it was. */
static bool is_news(uint64_t *given, const struct param *param)
{
    const size_t first = param->of_step ? offsetof(struct step, edges) : 0;
    const uint64_t bit = (uint64_t)1 << (param->offset - first) / sizeof(int);
    const bool is_new = !(*given & bit);

    static_assert(sizeof(struct arguments) <= 64 * sizeof(int) &&
                  offsetof(struct step, output_count) - offsetof(struct step, edges) <= 64 * sizeof(int));
    *given |= bit;
    return is_new;
}

[[nodiscard]] static bool parse_clip(double range[2], const char *text, struct error *err)
{
    const char *rest = text;
    bool sound = true;

    for (int side = 0; sound && side < 2; side++) {
        char *end;
        double value = strtod(rest, &end);

        range[side] = end == rest ? range[side] : value;
        rest = end + strspn(end, " ");
        sound = *rest++ == (side ? '\0' : ',');
    }
    return (sound && range[0] < range[1]) ||
           fail(err, ERR_BAD_PARAMETER, "clip must be LO,HI with LO below HI, such as -160,240, not '%.80s'",
                text);
}

[[nodiscard]] static bool set_for_job(struct task *task, const struct param *param, const char *text,
                                      struct error *err)
{
    if (!is_news(&task->given, param))
        return refuse(task, param->name, "is given twice", err);
    if (!strcmp(param->name, "spacing") && strpbrk(text, ",x;"))
        return fail(err, ERR_BAD_PARAMETER,
                    "spacing takes one number, with a point for decimals; for a size along each axis use dx, "
                    "dy and dz");
    return param_parse(param, text, &task->args, err) &&
           (strcmp(param->name, "clip") != 0 || parse_clip(task->args.clip_range, text, err));
}

/* Whether `name` is for that step: by its operation's name, by its number, or as it has no prefix. */
static const struct param *step_param(const struct task *task, const struct step *step, const char *name)
{
    const char *point = strchr(name, '.');
    const size_t length = point ? (size_t)(point - name) : 0;
    const bool by_name =
        length == strlen(step->operation->name) && !strncmp(name, step->operation->name, length);
    const bool by_number = length == 1 && *name - '1' == step - task->steps;
    const struct param *param = param_of(step->operation, point ? point + 1 : name);

    if (point ? !by_name && !by_number : param == outputs_params && step != task_last_step(task))
        return nullptr;
    return param && param->of_step ? param : nullptr;
}

bool task_set(struct task *task, const char *name, const char *text, struct error *err)
{
    const char *point = strchr(name, '.');
    const struct step *first = nullptr;
    size_t takers = 0;

    if (job_param(task, name))
        return set_for_job(task, job_param(task, name), text, err);
    if (point && job_param(task, point + 1))
        return fail(err, ERR_BAD_PARAMETER, "'%.80s' belongs to the whole job; give it as %s", name,
                    point + 1);
    for (const struct step *step = task->steps; step <= task_last_step(task); step++)
        if (step_param(task, step, name) && takers++ == 0)
            first = step;
    if (!first)
        return refuse(task, name, "is unknown", err);
    if (takers > 1 && !point && strcmp(name, "boundary") != 0)
        return fail(err, ERR_BAD_PARAMETER, "several steps take '%s'; say which by a prefix, as in %s%s",
                    name, first->prefix, name);
    for (struct step *step = task->steps; step <= task_last_step(task); step++) {
        const struct param *param = step_param(task, step, name);

        if (param && !is_news(&step->given, param))
            return refuse(task, name, "is given twice", err);
        if (param && (!param_parse(param, text, step, err) ||
                      (param == outputs_params && !parse_outputs(step, text, err))))
            return false;
    }
    return true;
}

static void add_step_table(json_t *parameters, struct step step, const struct param *table)
{
    char outputs[MAX_CHANNELS * sizeof step.outputs->name] = "", prefixed[64];
    json_t *own = json_object(), *value;
    const char *name;

    for (size_t i = 0, used = 0; i < step.output_count; i++)
        used += (size_t)snprintf(outputs + used, sizeof outputs - used, "%s%s", i ? "," : "",
                                 step.outputs[i].name);
    step.output_names = outputs;
    params_to_json(table, &step, own);
    json_object_foreach(own, name, value)
    {
        snprintf(prefixed, sizeof prefixed, "%s%s", step.prefix, name);
        json_object_set(parameters, prefixed, value);
    }
    json_decref(own);
}

json_t *task_parameters(const struct task *task, const struct outcome *outcome)
{
    json_t *parameters = json_object();
    struct arguments args = task->args;

    if (args.nonfinite == PARAM_UNSET)
        args.nonfinite = default_nonfinite(task->steps[0].operation);
    for (int axis = 0; task->steps[0].space.n[0] && axis < 3; axis++)
        args.d[axis] = geometry_spacing(&task->volumes[PART_VOLUME].geometry, axis);
    for (const struct step *step = task->steps; step <= task_last_step(task); step++) {
        for (const struct param *const *table = step->operation->params; *table; table++) {
            if ((*table)->of_step)
                add_step_table(parameters, *step, *table);
            else if (step == task_last_step(task) || *table == geometry_params)
                params_to_json(*table, &args, parameters);
        }
    }
    for (int slot = 0; task->result.frames == 1 && slot < MAX_ANNOUNCED && *outcome->announced[slot]; slot++)
        json_object_set_new(parameters, outcome->announced[slot], json_real(outcome->report.found[slot]));
    return parameters;
}
