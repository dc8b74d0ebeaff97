/* Plans a job's transforms while its file is still arriving. */
#include "engine/call.h"
#include "job/job.h"

/* If this fails, so does the job's own planning, which reports it. */
static void *plan_ahead(void *context)
{
    const struct freqnorm_job *job = context;

    freqnorm_warm(job->planned_for, job->planned_n, nullptr);
    return nullptr;
}

[[nodiscard]] static bool refuse_memory(void *context, size_t heap_bytes, struct error *err)
{
    return fail(err, ERR_BUSY, "the job has not been admitted");
}

void freqnorm_job_look_ahead(struct freqnorm_job *job, struct freqnorm_context *context,
                             struct freqnorm_bytes start)
{
    struct read_options options;
    struct reading reading = {};
    struct error cut_short;
    int32_t n[3], size[3];

    BEGIN_CALL(nullptr);
    if (!job || !context || context->gpu_count == 0 || !start.data || job->looking_ahead ||
        job->given.operation->recipe->ignores_voxels || job->given.args.engine == ENGINE_CPU ||
        !job_read_options(job, PART_VOLUME, &options, &cut_short))
        return;
    options.reserve = refuse_memory;
    (void)reading_probe(&reading, (struct bytes){ start.data, start.size }, &options, &cut_short);
    for (int axis = 0; axis < 3; axis++)
        n[axis] = reading.volume.n[axis] <= MAX_AXIS_LENGTH ? (int32_t)reading.volume.n[axis] : 0;
    reading_free(&reading);
    if (site_count(n) == 0)
        return;
    task_transform_size(&job->given, n, size);
    for (int axis = 0; axis < 3; axis++)
        job->planned_n[axis] = size[axis];
    job->planned_for = context;
    job->looking_ahead =
        context->engines[0].backend->gpu->plans_slowly(&context->engines[0], job->planned_n) &&
        pthread_create(&job->planner, nullptr, plan_ahead, job) == 0;
}

void job_join_planner(struct freqnorm_job *job)
{
    if (job->looking_ahead)
        pthread_join(job->planner, nullptr);
    job->looking_ahead = false;
}
