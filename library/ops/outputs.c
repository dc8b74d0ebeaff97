/* Looks channels up in the operation's list, or asks its recipe. */
#include "ops/outputs.h"

#include <stdio.h>

void preset_outputs(struct step *step)
{
    for (int index = 0; step->operation->channels && step->operation->channels[index].name; index++) {
        const struct channel *channel = &step->operation->channels[index];

        if (channel->is_default) {
            struct output *output = &step->outputs[step->output_count++];

            *output = (struct output){ .kind = channel->kind, .index = index };
            snprintf(output->name, sizeof output->name, "%s", channel->name);
        }
    }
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

[[nodiscard]] static bool add_output(struct step *step, const char *name, int length, struct error *err)
{
    struct output output;
    char list[512] = "";

    snprintf(output.name, sizeof output.name, "%.*s", length, name);
    if (!find_channel(step->operation, &output)) {
        for (const struct channel *channel = step->operation->channels; channel->name; channel++)
            list_append(list, sizeof list, channel->name);
        return fail(err, ERR_BAD_PARAMETER, "outputs: %s has no channel '%.*s'; it has %s%s",
                    step->operation->name, length < 80 ? length : 80, name, list,
                    step->operation->recipe->knows_channel ? " and any other name of up to 4 of those letters"
                                                           : "");
    }
    for (size_t i = 0; i < step->output_count; i++)
        if (!strcmp(step->outputs[i].name, output.name))
            return fail(err, ERR_BAD_PARAMETER, "outputs names '%s' twice", output.name);
    if (step->output_count == MAX_CHANNELS)
        return fail(err, ERR_BAD_PARAMETER, "outputs may name at most %d channels", MAX_CHANNELS);
    step->outputs[step->output_count++] = output;
    return true;
}

bool parse_outputs(struct step *step, const char *text, struct error *err)
{
    step->output_count = 0;
    do {
        text += strspn(text, " ");

        size_t length = strcspn(text, ","), trimmed = length;

        while (trimmed > 0 && text[trimmed - 1] == ' ')
            trimmed--;
        if (!add_output(step, text, (int)size_min(trimmed, 100), err))
            return false;
        text += length;
    } while (*text++);
    return true;
}
