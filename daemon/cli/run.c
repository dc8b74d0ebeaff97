/* `freqnormd run OP IN OUT [name=value]...`: one job from files to a file, with no server. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "text.h"

struct local_job {
    struct freqnorm_job *job;
    const char *paths[FREQNORM_PART_COUNT];
    struct input_file inputs[FREQNORM_PART_COUNT];
};

[[nodiscard]] static bool set_word(struct local_job *local, char *word, struct error *err)
{
    char *value = strchr(word, '=');

    if (!value)
        return fail(err, ERR_BAD_PARAMETER, "'%.80s' is not of the form name=value", word);
    *value++ = '\0';
    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        if (strcmp(word, freqnorm_part_name(part)) != 0)
            continue;
        if (local->paths[part])
            return fail(err, ERR_BAD_PARAMETER, "%s is given twice", word);
        local->paths[part] = value + (*value == '@'); /* as curl spells it */
        return true;
    }
    return freqnorm_job_set(local->job, word, value, err);
}

[[nodiscard]] static bool open_inputs(struct local_job *local, const char *output, struct error *err)
{
    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        if (!local->paths[part])
            continue;
        freqnorm_job_name_part(local->job, part, local->paths[part]);
        if (!input_open(&local->inputs[part], local->paths[part], err))
            return false;
        if (input_is_at(&local->inputs[part], output))
            return fail(err, ERR_BAD_PARAMETER, "%s is the %s itself; choose another name for the result",
                        output, freqnorm_part_name(part));
    }
    return true;
}

[[nodiscard]] static bool compute(struct local_job *local, struct freqnorm_context *context,
                                  const char *output, struct error *err)
{
    struct freqnorm_bytes parts[FREQNORM_PART_COUNT];

    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        parts[part] = local->inputs[part].content;

    const struct freqnorm_file *file = freqnorm_job_convert(local->job, context, parts, nullptr, err);
    if (!file || !output_write(output, file, err))
        return false;

    json_t *info = json_loads(freqnorm_job_info(local->job), 0, nullptr);
    json_object_set_new(info, "job", json_string("local"));
    json_dumpf(info, stdout, JSON_ONE_LINE);
    putchar('\n');
    json_decref(info);
    return true;
}

bool command_run(const struct settings *settings, char **words, struct error *err)
{
    if (!words[0] || !words[1] || !words[2])
        return fail(err, ERR_BAD_PARAMETER, "usage: freqnormd run OP IN OUT [name=value]...");

    const char *input = words[1], *output = words[2];
    struct local_job local = { .job = freqnorm_job_create(words[0], err) };
    if (!local.job)
        return false;
    if (strcmp(input, "-") != 0)
        local.paths[FREQNORM_VOLUME] = input;
    else if (freqnorm_job_needs(local.job, FREQNORM_VOLUME) == FREQNORM_REQUIRED)
        local.paths[FREQNORM_VOLUME] = "/dev/stdin";

    struct freqnorm_settings engine = settings_for_one_job(settings);
    bool ok = true;
    for (char **word = words + 3; ok && *word; word++)
        ok = set_word(&local, *word, err);
    ok = ok && freqnorm_job_name_result(local.job, output, err) && open_inputs(&local, output, err) &&
         output_check(output, err);

    struct freqnorm_context *context = ok ? freqnorm_open(&engine, err) : nullptr;
    ok = context && compute(&local, context, output, err);

    freqnorm_job_free(local.job);
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        input_close(&local.inputs[part]);
    freqnorm_close(context);
    return ok;
}
