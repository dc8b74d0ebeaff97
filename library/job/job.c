/* A job before and after it runs: its parameters, planning ahead, and what it tells of itself. */
#include "job/job.h"

#include <stdlib.h>

#include "job/job_state.h"
#include "ops/analysis.h"

const char *const job_stage_names[STAGE_COUNT] = {
    "receive", "decode", "queue", "plan", "compute", "encode"
};

struct job *job_create(const struct operation *operation)
{
    struct job *job = calloc(1, sizeof *job);

    if (job)
        task_start(&job->given, operation);
    return job;
}

bool job_set(struct job *job, const char *name, const char *value, struct error *err)
{
    const struct param *param = task_find_param(&job->given, name);

    if (!param)
        return task_refuse_param(&job->given, name, "is unknown", err);
    for (size_t i = 0; i < job->setting_count; i++)
        if (job->settings[i].param == param)
            return task_refuse_param(&job->given, name, "is given twice", err);

    char *text = strdup(job_usual_spelling(name, value));

    if (!text)
        return fail(err, ERR_BUSY, "the server is out of memory; try again later");
    job->settings[job->setting_count].param = param;
    job->settings[job->setting_count++].text = text;
    return task_set(&job->given, param, text, err);
}

/* If this fails, so does the job's own planning, which reports it. */
static void *plan_ahead(void *job)
{
    struct error ignored;

    (void)engines_warm(((struct job *)job)->planned_n, &ignored);
    return nullptr;
}

[[nodiscard]] static bool refuse_memory(void *context, size_t heap_bytes, struct error *err)
{
    return fail(err, ERR_BUSY, "the job has not been admitted");
}

void job_look_ahead(struct job *job, struct bytes start)
{
    struct read_options options;
    struct reading reading = {};
    struct error cut_short;
    int32_t n[3], size[3];

    if (job->looking_ahead || job->given.operation->recipe->ignores_voxels ||
        job->given.args.engine == ENGINE_CPU || !job_read_options(job, PART_VOLUME, &options, &cut_short))
        return;
    options.reserve = refuse_memory;
    (void)reading_probe(&reading, start, &options, &cut_short);
    for (int axis = 0; axis < 3; axis++)
        n[axis] = reading.volume.n[axis] <= MAX_AXIS_LENGTH ? (int32_t)reading.volume.n[axis] : 0;
    reading_free(&reading);
    if (site_count(n) == 0)
        return;
    transform_size(&job->given.args, n, size);
    for (int axis = 0; axis < 3; axis++)
        job->planned_n[axis] = size[axis];
    job->looking_ahead =
        engines_plan_slowly(job->planned_n) && pthread_create(&job->planner, nullptr, plan_ahead, job) == 0;
}

void job_join_planner(struct job *job)
{
    if (job->looking_ahead)
        pthread_join(job->planner, nullptr);
    job->looking_ahead = false;
}

bool job_is_light(const struct job *job)
{
    return job->light;
}

const struct writing *job_file(const struct job *job)
{
    return &job->file;
}

enum format job_format(const struct job *job)
{
    return job->format;
}

const char *job_file_ending(const struct job *job)
{
    return format_ending(job->format, &job->task.result);
}

double job_stage_seconds(const struct job *job, enum job_stage stage)
{
    return job->seconds[stage];
}

static json_t *describe_volume(const struct task *task)
{
    const struct volume *volume = &task->volumes[PART_VOLUME];
    const struct geometry *geometry = &volume->geometry;
    const bool *known = geometry->spacing_known;
    json_t *channels = json_array();

    for (size_t i = 0; i < task->result.channels; i++)
        json_array_append_new(channels, json_string(task->result.channel_names[i]));
    return json_pack("{sI sI sI sI sf sf sf s[bbb] ss sb so}", "nx", (json_int_t)volume->n[0], "ny",
                     (json_int_t)volume->n[1], "nz", (json_int_t)volume->n[2], "frames",
                     (json_int_t)task->result.frames, "dx", geometry_spacing(geometry, 0), "dy",
                     geometry_spacing(geometry, 1), "dz", geometry_spacing(geometry, 2), "spacing_known",
                     known[0], known[1], known[2], "unit", unit_name(geometry->unit), "skewed",
                     task->space.skewed, "channels", channels);
}

static json_t *describe_outcome(const struct outcome *outcome)
{
    json_t *facts =
        json_pack("{ss ss* ss ss* sI sI}", "engine", outcome->engine, "order", outcome->order, "fft",
                  outcome->fft, "fallback", outcome->fallback, "nonfinite",
                  (json_int_t)outcome->report.nonfinite, "patched", (json_int_t)outcome->report.patched);

    if (outcome->device >= 0)
        json_object_update_new(facts, json_pack("{si sI}", "device", outcome->device, "device_bytes",
                                                (json_int_t)outcome->engine_bytes));
    return facts;
}

json_t *job_info(const struct job *job)
{
    const struct task *task = job->prepared ? &job->task : &job->given;
    json_t *info = json_pack("{ss ss}", "operation", task->operation->name, "engine", engines_name());
    json_t *parameters = task_parameters(task);

    if (job->prepared) {
        json_object_update_new(info, describe_volume(task));
        json_object_set_new(parameters, "format", json_string(format_names[job->format]));
    }
    if (job->outcome.engine)
        json_object_update_new(info, describe_outcome(&job->outcome));
    if (job->outcome.report.thresholds > 0 && task->result.frames == 1 &&
        !json_object_get(parameters, "threshold"))
        json_object_set_new(parameters, "threshold", json_real(job->outcome.report.threshold));
    json_object_set_new(info, "parameters", parameters);
    return info;
}

void job_give_blocks(struct job *job, enum block first, enum block end)
{
    for (struct job_block *block = job->blocks + first; block < job->blocks + end; block++) {
        if (block->memory)
            job->host->give(job->host->context, block->memory);
        *block = (struct job_block){};
    }
}

void job_free(struct job *job)
{
    if (!job)
        return;
    job_join_planner(job);
    writing_free(&job->file);
    job_give_blocks(job, 0, BLOCK_COUNT);
    for (size_t i = 0; i < job->setting_count; i++)
        free(job->settings[i].text);
    free(job);
}
