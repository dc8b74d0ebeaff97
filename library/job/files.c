/* A job on files: their names, and what it tells the readers and the writers. */
#include <fnmatch.h>
#include <stdlib.h>

#include "engine/call.h"
#include "job/job.h"

void freqnorm_job_name_part(struct freqnorm_job *job, enum freqnorm_part part, const char *file_name)
{
    if (job && file_name && (unsigned)part < PART_COUNT)
        job->named_as_stack[part] |=
            !fnmatch("*.mrcs", file_name, FNM_CASEFOLD) || !fnmatch("*.mrcs.gz", file_name, FNM_CASEFOLD);
}

const char *job_usual_spelling(const char *name, const char *value)
{
    enum format format;

    return !strcmp(name, "format") && format_of_name(value, &format) ? format_names[format] : value;
}

bool freqnorm_job_name_result(struct freqnorm_job *job, const char *file_name, struct error *err)
{
    enum format format;

    BEGIN_CALL_WITH(nullptr, err);
    if (!REQUIRE_POINTER(job, err) || !REQUIRE_POINTER(file_name, err))
        return false;

    const char *given = job_setting(job, "format");

    if (!format_of_file_name(file_name, &format))
        return given || fail(err, ERR_BAD_PARAMETER,
                             "the name %s does not tell the format: end it with .nii.gz, .mrc, .npy, "
                             ".csv or the like, or give format=",
                             file_name);
    if (!given)
        return freqnorm_job_set(job, "format", format_names[format], err);
    return !strcmp(given, format_names[format]) ||
           fail(err, ERR_BAD_PARAMETER, "format=%s does not go with the name %s", given, file_name);
}

/* The volume is probed first, and the other parts follow it: the mask of a stack is seldom marked as one. */
static enum stacking stacking_of(const struct freqnorm_job *job, enum part part)
{
    const struct volume *volume = &job->readings[PART_VOLUME].volume;
    int chosen = job->given.args.frames;

    if (chosen == CHOSE_SLICES || chosen == CHOSE_NONE)
        return chosen == CHOSE_SLICES ? STACK_SLICES : STACK_NONE;
    if (part != PART_VOLUME && volume->geometry.stack_slices > 1)
        return STACK_SLICES;
    return part == PART_MASK && volume->n[2] > 1 ? STACK_NONE : STACK_IF_MARKED;
}

bool job_read_options(const struct freqnorm_job *job, enum part part, struct read_options *options,
                      struct error *err)
{
    const struct arguments *args = &job->given.args;
    bool raw = args->n[0] != PARAM_UNSET || args->n[1] != PARAM_UNSET || args->n[2] != PARAM_UNSET;

    *options =
        (struct read_options){ .raw_type = args->input_dtype == PARAM_UNSET ? SAMPLE_F32 : args->input_dtype,
                               .raw_swapped = args->big_endian == 1,
                               .frame_axis = args->frames == CHOSE_FIRST  ? FRAMES_FIRST
                                             : args->frames == CHOSE_LAST ? FRAMES_LAST
                                                                          : FRAMES_UNSAID,
                               .stacking = stacking_of(job, part),
                               .axes = part == PART_MASK ? nullptr : args->axes,
                               .named_as_stack = job->named_as_stack[part],
                               .max_unwrap_bytes = job->host ? job->host->max_bytes : 1 };
    if (!raw && (args->input_dtype != PARAM_UNSET || args->big_endian != PARAM_UNSET))
        return fail(err, ERR_BAD_PARAMETER,
                    "input_dtype and endian describe a raw body, which also needs nx, ny and nz");
    for (int axis = 0; raw && axis < 3; axis++) {
        if (args->n[axis] == PARAM_UNSET)
            return fail(err, ERR_BAD_PARAMETER,
                        "n%c is missing: a raw body needs nx, ny and nz, with 1 for an axis that it lacks",
                        "xyz"[axis]);
        options->raw_n[axis] = (size_t)args->n[axis];
    }
    return true;
}

enum format job_result_format(const struct freqnorm_job *job)
{
    const struct task *task = &job->task;
    enum format format = FORMAT_NPY;

    if (task->args.format == PARAM_UNSET)
        return task->has[PART_VOLUME] ? job->readings[PART_VOLUME].format : format;

    const char *name = task_find_param(task, "format")->choices[task->args.format];

    for (format = 0; strcmp(format_names[format], name) != 0;)
        format++;
    return format;
}

[[nodiscard]] static bool show_file(struct freqnorm_job *job, struct error *err)
{
    const struct writing *file = &job->file;
    struct freqnorm_bytes *pieces = calloc(file->piece_count, sizeof *pieces);

    if (!pieces)
        return fail(err, ERR_BUSY, "out of memory; try again later");
    for (size_t i = 0; i < file->piece_count; i++)
        pieces[i] = (struct freqnorm_bytes){ file->pieces[i].data, file->pieces[i].size };
    job->shown_file = (struct freqnorm_file){ pieces, file->piece_count, file->size,
                                              format_ending(job->format, &job->task.result),
                                              format_media_type(job->format) };
    return true;
}

const struct freqnorm_file *freqnorm_job_convert(struct freqnorm_job *job, struct freqnorm_context *context,
                                                 const struct freqnorm_bytes parts[FREQNORM_PART_COUNT],
                                                 const struct freqnorm_host *host, struct error *err)
{
    BEGIN_CALL_WITH(context, err);
    host = host ? host : &job_heap_host;
    if (!REQUIRE_POINTER(job, err) || !REQUIRE_POINTER(context, err) || !REQUIRE_POINTER(parts, err) ||
        !REQUIRE_POINTER(host->take, err) || !REQUIRE_POINTER(host->give, err))
        return nullptr;
    job_start_over(job);
    job->host = host;

    struct placement placement = { .owner = context, .choice = job->given.args.engine };

    return job_carry_out(job, parts, placement, err) && show_file(job, err) ? &job->shown_file : nullptr;
}
