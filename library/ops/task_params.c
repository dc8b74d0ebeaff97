/* A task's parameters and channels: from text, and back to JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "ops/task.h"

static const struct param fault_params[] = {
    { .name = "fault", CHOICES("none", "fatal", "hang", "slow", "held"), ARGUMENT(fault) },
    END_OF_TABLE,
};

void task_start(struct task *task, const struct operation *operation)
{
    /* Also the tables of other operations that task_prepare() reads, for the values that mean "not given". */
    static const struct param *const always[] = { voxel_params, input_params, spacing_params, nullptr };

    *task = (struct task){ .operation = operation, .args.clip_range = { -INFINITY, INFINITY } };
    for (const struct param *const *table = always; *table; table++)
        params_preset(*table, &task->args);
    for (const struct param *const *table = operation->params; *table; table++)
        params_preset(*table, &task->args);
    for (int index = 0; operation->channels && operation->channels[index].name; index++) {
        const struct channel *channel = &operation->channels[index];

        if (channel->is_default) {
            struct output *output = &task->outputs[task->output_count++];

            *output = (struct output){ .kind = channel->kind, .index = index };
            snprintf(output->name, sizeof output->name, "%s", channel->name);
        }
    }
}

bool task_refuse_param(const struct task *task, const char *name, const char *complaint, struct error *err)
{
    char list[768] = "";

    for (const struct param *const *table = task->operation->params; *table; table++)
        for (const struct param *param = *table; param->name; param++)
            list_append(list, sizeof list, param->name);
    return fail(err, ERR_BAD_PARAMETER, "the parameter '%.80s' %s; %s takes %s", name, complaint,
                task->operation->name, list);
}

const struct param *task_find_param(const struct task *task, const char *name)
{
    const struct param *found = FREQNORM_FAULTS ? params_find(fault_params, name) : nullptr;

    for (const struct param *const *table = task->operation->params; *table && !found; table++)
        found = params_find(*table, name);
    return found;
}

static bool find_channel(const struct operation *operation, struct output *output)
{
    for (output->index = 0; operation->channels[output->index].name; output->index++) {
        output->kind = operation->channels[output->index].kind;
        if (!strcmp(output->name, operation->channels[output->index].name))
            return true;
    }
    output->index = -1;
    return operation->recipe->knows_channel && operation->recipe->knows_channel(output->name, &output->kind);
}

[[nodiscard]] static bool add_output(struct task *task, const char *name, int length, struct error *err)
{
    struct output output;
    char list[512] = "";

    snprintf(output.name, sizeof output.name, "%.*s", length, name);
    if (!find_channel(task->operation, &output)) {
        for (const struct channel *channel = task->operation->channels; channel->name; channel++)
            list_append(list, sizeof list, channel->name);
        return fail(err, ERR_BAD_PARAMETER, "outputs: %s has no channel '%.*s'; it has %s%s",
                    task->operation->name, length < 80 ? length : 80, name, list,
                    task->operation->recipe->knows_channel ? " and any other name of up to 4 of those letters"
                                                           : "");
    }
    for (size_t i = 0; i < task->output_count; i++)
        if (!strcmp(task->outputs[i].name, output.name))
            return fail(err, ERR_BAD_PARAMETER, "outputs names '%s' twice", output.name);
    if (task->output_count == MAX_CHANNELS)
        return fail(err, ERR_BAD_PARAMETER, "outputs may name at most %d channels", MAX_CHANNELS);
    task->outputs[task->output_count++] = output;
    return true;
}

[[nodiscard]] static bool parse_outputs(struct task *task, const char *text, struct error *err)
{
    task->output_count = 0;
    do {
        text += strspn(text, " ");

        size_t length = strcspn(text, ","), trimmed = length;

        while (trimmed > 0 && text[trimmed - 1] == ' ')
            trimmed--;
        if (!add_output(task, text, (int)size_min(trimmed, 100), err))
            return false;
        text += length;
    } while (*text++);
    return true;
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

bool task_set(struct task *task, const struct param *param, const char *text, struct error *err)
{
    if (!strcmp(param->name, "spacing") && strpbrk(text, ",x;"))
        return fail(err, ERR_BAD_PARAMETER,
                    "spacing takes one number, with a point for decimals; for a size along each axis use dx, "
                    "dy and dz");
    return param_parse(param, text, &task->args, err) &&
           (param != outputs_params || parse_outputs(task, text, err)) &&
           (strcmp(param->name, "clip") != 0 || parse_clip(task->args.clip_range, text, err));
}

json_t *task_parameters(const struct task *task)
{
    json_t *parameters = json_object();
    char outputs[MAX_CHANNELS * sizeof task->outputs->name] = "";
    struct arguments args = task->args;

    for (size_t i = 0, used = 0; i < task->output_count; i++)
        used += (size_t)snprintf(outputs + used, sizeof outputs - used, "%s%s", i ? "," : "",
                                 task->outputs[i].name);
    args.outputs = outputs;
    for (int axis = 0; task->space.n[0] && axis < 3; axis++)
        args.d[axis] = geometry_spacing(&task->volumes[PART_VOLUME].geometry, axis);
    for (const struct param *const *table = task->operation->params; *table; table++)
        params_to_json(*table, &args, parameters);
    return parameters;
}
