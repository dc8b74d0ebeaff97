/* A job on the caller's arrays, into the caller's memory. */
#include "engine/call.h"
#include "job/job.h"

/* cudaStreamLegacy. For a lane, nullptr would mean its own stream. */
#define LEGACY_STREAM ((void *)1)

[[nodiscard]] static bool check_no_file_params(const struct freqnorm_job *job, struct error *err)
{
    const char *format = job_setting(job, "format");

    if (format && strcmp(format, "json") != 0)
        return fail(err, ERR_BAD_PARAMETER, "format=%s is for files; on arrays leave it out", format);
    for (const struct param *param = input_params; job->reaches[PART_VOLUME].name && param->name; param++)
        if (job_setting(job, param->name))
            return fail(err, ERR_BAD_PARAMETER, "%s tells how to read a file; an array describes itself",
                        param->name);
    return true;
}

bool job_prepare_arrays(struct freqnorm_job *job, struct error *err)
{
    struct task *task = &job->task;

    *task = job->given;
    for (int part = 0; part < PART_COUNT; part++) {
        task->has[part] = job->reaches[part].name;
        task->volumes[part] = job->arrays[part];
    }
    job->format = FORMAT_JSON;
    task->wants_table = task->operation->domain == DOMAIN_TABLE || job_setting(job, "format");
    job->prepared = task_prepare(task, err);
    return job->prepared;
}

[[nodiscard]] static bool take_part(struct freqnorm_job *job, int part, const struct freqnorm_array *array,
                                    struct error *err)
{
    enum freqnorm_need need = freqnorm_job_needs(job, part);

    job->reaches[part] = (struct reach){};
    job->arrays[part] = (struct volume){};
    if (!array || !array->data)
        return (need != FREQNORM_REQUIRED && !(array && array->n[0])) ||
               fail(err, ERR_BAD_REQUEST, "%s has no data for the part '%s'", freqnorm_job_name(job),
                    part_names[part]);
    return job_check_takes(job, part, err) &&
           array_view(array, part_names[part], &job->arrays[part], &job->reaches[part], err);
}

static struct freqnorm_shape shape_of(const struct task *task)
{
    static const enum freqnorm_type types[] = { [RESULT_FLOAT32] = FREQNORM_FLOAT32,
                                                [RESULT_FLOAT16] = FREQNORM_FLOAT16,
                                                [RESULT_COMPLEX64] = FREQNORM_COMPLEX64 };
    const struct result *result = &task->result;

    return (struct freqnorm_shape){ .type = types[result->type],
                                    .n = { result->n[0], result->n[1], result->n[2] },
                                    .frames = result->frames,
                                    .channels = result->channels,
                                    .channel_names = result->channel_names,
                                    .bytes = result_bytes(result) };
}

bool freqnorm_job_prepare(struct freqnorm_job *job, const struct freqnorm_array *parts, size_t count,
                          struct freqnorm_shape *shape, struct error *err)
{
    BEGIN_CALL_WITH(nullptr, err);
    if (!REQUIRE_POINTER(job, err))
        return false;
    job_start_over(job);
    if ((count > 0 && !REQUIRE_POINTER(parts, err)) || !REQUIRE_POINTER(shape, err))
        return false;
    if (count > PART_COUNT)
        return fail(err, ERR_BAD_REQUEST, "a job has at most %d parts, not %zu", PART_COUNT, count);
    for (size_t part = 0; part < PART_COUNT; part++)
        if (!take_part(job, (int)part, part < count ? &parts[part] : nullptr, err))
            return false;
    if (!check_no_file_params(job, err) || !job_prepare_arrays(job, err))
        return false;
    *shape = shape_of(&job->task);
    job->has_arrays = shape->bytes <= PTRDIFF_MAX;
    return job->has_arrays || fail(err, ERR_TOO_LARGE, "the result would be larger than any memory");
}

[[nodiscard]] static bool take_result(struct freqnorm_job *job, const struct freqnorm_result *result,
                                      struct error *err)
{
    size_t bytes = result_bytes(&job->task.result),
           element_bytes = result_element_bytes(job->task.result.type);
    uintptr_t first = (uintptr_t)result->data;
    struct reach *reach = &job->reaches[PART_COUNT];

    *reach = (struct reach){};
    job->callers_result = nullptr;
    if (job->task.wants_table)
        return true;
    if (!result->data || result->bytes < bytes)
        return fail(err, ERR_BAD_REQUEST, "the result needs %zu bytes, and has %zu", bytes,
                    result->data ? result->bytes : 0);
    if (first % element_bytes != 0)
        return fail(err, ERR_BAD_REQUEST, "the result's address must be a multiple of %zu", element_bytes);
    *reach = (struct reach){ "result", first, size_add(first, bytes - 1), result->on_device };
    for (const struct reach *input = job->reaches; input < reach; input++)
        if (input->name && input->first <= reach->last && reach->first <= input->last)
            return fail(err, ERR_BAD_REQUEST, "the result overlaps the %s; give it memory of its own",
                        input->name);
    job->callers_result = result->data;
    return true;
}

bool freqnorm_job_compute(struct freqnorm_job *job, struct freqnorm_context *context,
                          const struct freqnorm_result *result, struct error *err)
{
    static const struct freqnorm_result none = {};
    int device;

    BEGIN_CALL_WITH(context, err);
    if (!REQUIRE_POINTER(job, err) || !freqnorm_healthy(context, err))
        return false;
    if (!job->has_arrays)
        return fail(err, ERR_BAD_REQUEST,
                    "call freqnorm_job_prepare() first, and again after setting a parameter");
    job_drop_result(job);
    result = result ? result : &none;
    if (!take_result(job, result, err) ||
        !reaches_locate(context, job->reaches, PART_COUNT + 1, &device, err))
        return false;

    struct placement placement = { .owner = context, .choice = job->given.args.engine };

    job->stream = device < 0 ? nullptr : result->stream ? result->stream : LEGACY_STREAM;
    if (device >= 0 && !(engines_confine(&placement, device, err) &&
                         context->engines[0].backend->gpu->check_stream(device, job->stream, err)))
        return false;
    job->host = result->host ? result->host : &job_heap_host;
    return REQUIRE_POINTER(job->host->take, err) && REQUIRE_POINTER(job->host->give, err) &&
           job_carry_out(job, nullptr, placement, err);
}

const struct freqnorm_host *freqnorm_heap_host()
{
    return &job_heap_host;
}

/* The table is one piece, and the stream that printed it has put a zero byte behind. */
const char *freqnorm_job_table(const struct freqnorm_job *job)
{
    return job && job->has_arrays && job->file.size > 0 ? (const char *)job->file.pieces[0].data : nullptr;
}
