/* `freqnormd run OP IN OUT [name=value]...`: one job from files to a file, with no server. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/files.h"

struct local_job {
    struct job *job;
    const char *paths[PART_COUNT];
    struct input_file inputs[PART_COUNT];
    const char *format;
};

[[nodiscard]] static bool set_word(struct local_job *local, char *word, struct error *err)
{
    char *value = strchr(word, '=');

    if (!value)
        return fail(err, ERR_BAD_PARAMETER, "'%.80s' is not of the form name=value", word);
    *value++ = '\0';
    for (int part = 0; part < PART_COUNT; part++) {
        if (strcmp(word, part_names[part]) != 0)
            continue;
        if (local->paths[part])
            return fail(err, ERR_BAD_PARAMETER, "%s is given twice", word);
        local->paths[part] = value + (*value == '@'); /* as curl spells it */
        return true;
    }
    if (!strcmp(word, "format"))
        local->format = job_usual_spelling(word, value);
    return job_set(local->job, word, value, err);
}

[[nodiscard]] static bool choose_format(struct local_job *local, const char *output, struct error *err)
{
    enum format format;

    if (!format_of_file_name(output, &format))
        return local->format || fail(err, ERR_BAD_PARAMETER,
                                     "the name %s does not tell the format: end it with .nii.gz, .mrc, .npy, "
                                     ".csv or the like, or give format=",
                                     output);
    if (!local->format)
        return job_set(local->job, "format", format_names[format], err);
    return !strcmp(local->format, format_names[format]) ||
           fail(err, ERR_BAD_PARAMETER, "format=%s does not go with the name %s", local->format, output);
}

[[nodiscard]] static bool open_inputs(struct local_job *local, const char *output, struct error *err)
{
    for (int part = 0; part < PART_COUNT; part++) {
        if (!local->paths[part])
            continue;
        job_name_part(local->job, part, local->paths[part]);
        if (!input_open(&local->inputs[part], local->paths[part], err))
            return false;
        if (input_is_at(&local->inputs[part], output))
            return fail(err, ERR_BAD_PARAMETER, "%s is the %s itself; choose another name for the result",
                        output, part_names[part]);
    }
    return true;
}

[[nodiscard]] static bool compute(struct local_job *local, const char *output, struct error *err)
{
    struct bytes parts[PART_COUNT];

    for (int part = 0; part < PART_COUNT; part++)
        parts[part] = local->inputs[part].content;
    if (!job_run(local->job, parts, &job_heap_host, err) || !output_write(output, job_file(local->job), err))
        return false;

    json_t *info = job_info(local->job);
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
    const struct operation *operation =
        strcmp(words[0], sample_operation.name) ? operation_find(words[0], err) : &sample_operation;
    if (!operation)
        return false;

    struct local_job local = { .job = job_create(operation) };
    if (!local.job)
        return fail(err, ERR_INTERNAL, "out of memory");
    if (strcmp(input, "-") != 0)
        local.paths[PART_VOLUME] = input;
    else if (operation->parts[PART_VOLUME] == PART_REQUIRED)
        local.paths[PART_VOLUME] = "/dev/stdin";

    struct engine_settings engine = settings_for_one_job(settings);
    bool ok = true;
    for (char **word = words + 3; ok && *word; word++)
        ok = set_word(&local, *word, err);
    bool started = ok && choose_format(&local, output, err) && open_inputs(&local, output, err) &&
                   output_check(output, err) && engines_start(&engine, err);
    ok = started && compute(&local, output, err);

    job_free(local.job);
    for (int part = 0; part < PART_COUNT; part++)
        input_close(&local.inputs[part]);
    if (started && engines_healthy(&(struct error){}))
        engines_stop();
    return ok;
}
