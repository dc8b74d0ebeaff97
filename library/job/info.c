/* What a job tells of itself. */
#include <stdlib.h>

#include "common/text.h"
#include "job/job.h"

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
                     task->steps[0].space.skewed, "channels", channels);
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

json_t *job_info(const struct freqnorm_job *job)
{
    const struct task *task = job->prepared ? &job->task : &job->given;
    json_t *info = json_pack("{ss}", "operation", freqnorm_job_name(job));
    json_t *parameters = task_parameters(task, &job->outcome);

    if (job->prepared) {
        json_object_update_new(info, describe_volume(task));
        if (job->has_arrays)
            json_object_del(parameters, "format");
        else
            json_object_set_new(parameters, "format", json_string(format_names[job->format]));
    }
    if (job->outcome.engine)
        json_object_update_new(info, describe_outcome(&job->outcome));
    json_object_set_new(info, "parameters", parameters);
    return info;
}

const char *freqnorm_job_info(struct freqnorm_job *job)
{
    if (!job)
        return nullptr;

    json_t *info = job_info(job);

    free(job->info);
    job->info = json_dumps(info, JSON_ONE_LINE);
    json_decref(info);
    return job->info;
}

bool freqnorm_job_is_light(const struct freqnorm_job *job)
{
    return job && job->light;
}

double freqnorm_job_seconds(const struct freqnorm_job *job, enum freqnorm_stage stage)
{
    return job && (unsigned)stage < FREQNORM_STAGE_COUNT ? job->seconds[stage] : 0;
}
