/* A job's result as a file, and the memory that this takes. A table becomes text frame by frame, since as
 * JSON values it is many times larger. */
#include "formats/table.h"
#include "job/job.h"
#include "ops/tabulation.h"

bool job_measure_table(const struct freqnorm_job *job, struct table_needs *needs, struct error *err)
{
    const struct task *task = &job->task;
    json_t *outline = task_table_outline(task, err);

    if (!outline)
        return false;
    *needs = table_measure(outline, task->table_rows, task->result.frames);
    json_decref(outline);
    return true;
}

[[nodiscard]] static bool measure_table(struct freqnorm_job *job, struct error *err)
{
    struct table_needs needs;

    if (!job_measure_table(job, &needs, err))
        return false;
    job->blocks[BLOCK_DRAFT].bytes += needs.heap_bytes;
    job->blocks[BLOCK_ENCODED].bytes = job->format == FORMAT_PNG ? 0 : needs.text_bytes;
    return job->format == FORMAT_JSON || job->format == FORMAT_CSV || job->format == FORMAT_PNG ||
           fail(err, ERR_BAD_PARAMETER, "format=%s is for volumes; for a table use json, csv, png or zip",
                format_names[job->format]);
}

bool job_measure_file(struct freqnorm_job *job, struct error *err)
{
    const struct result *result = &job->task.result;

    job->task.result.threads = job->owner->threads;
    job->blocks[BLOCK_DRAFT] = (struct freqnorm_block){
        .bytes = job->format == FORMAT_PNG ? writing_picture_bytes(result->channels) : 0, .stand_in = true
    };
    if (job->format == FORMAT_ZIP)
        return job_measure_zip(job, err);
    return job->task.wants_table
               ? measure_table(job, err)
               : writing_measure(job->format, result, &job->blocks[BLOCK_ENCODED].bytes, err);
}

static json_t *table_of_frame(void *context, size_t frame, struct error *err)
{
    const struct freqnorm_job *job = context;

    if (!patience_holds(
            &(struct patience){ .abandoned = job_is_abandoned, .context = context, .owner = job->owner },
            err))
        return nullptr;
    return task_table(&job->task, job->task.result.data, frame, err);
}

struct table job_table(struct freqnorm_job *job)
{
    return (struct table){ job->task.result.frames, table_of_frame, job, job->task.operation->chart };
}

bool job_encode_file(struct freqnorm_job *job, struct error *err)
{
    const struct freqnorm_block *encoded = &job->blocks[BLOCK_ENCODED];
    struct table table = job_table(job);

    job->task.result.data = job->blocks[BLOCK_RESULT].memory;
    if (job->format == FORMAT_ZIP)
        return job_encode_zip(job, err);
    return job->task.wants_table
               ? table_encode(&job->file, job->format, &table, encoded->memory, encoded->bytes, err)
               : writing_encode(&job->file, job->format, &job->task.result, encoded->memory, err);
}
