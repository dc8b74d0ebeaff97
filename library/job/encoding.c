/* A job's result as a file, and the memory that this takes. A table becomes text frame by frame, since as
 * JSON values it is many times larger. */
#include "formats/table.h"
#include "job/job.h"
#include "ops/tabulation.h"

/* A picture's pixels, and then its PNG. A channel takes up to 1400 x 400 pixels of 3 bytes, and many channels
 * are drawn smaller, so that they take no more than ten. */
constexpr size_t PICTURE_CHANNEL_BYTES = 4 << 20;
constexpr size_t PICTURE_CHANNELS = 10;

[[nodiscard]] static bool measure_table(struct freqnorm_job *job, struct error *err)
{
    const struct task *task = &job->task;
    json_t *outline = task_table_outline(task, err);

    if (!outline)
        return false;

    struct table_needs needs = table_measure(outline, task->table_rows, task->work.frames);

    json_decref(outline);
    job->blocks[BLOCK_DRAFT].bytes += needs.heap_bytes;
    job->blocks[BLOCK_ENCODED].bytes = job->format == FORMAT_PNG ? 0 : needs.text_bytes;
    return job->format == FORMAT_JSON || job->format == FORMAT_CSV || job->format == FORMAT_PNG ||
           fail(err, ERR_BAD_PARAMETER, "format=%s is for volumes; for a table use json, csv or png",
                format_names[job->format]);
}

bool job_measure_file(struct freqnorm_job *job, struct error *err)
{
    const struct result *result = &job->task.result;

    job->task.result.threads = job->owner->threads;
    job->blocks[BLOCK_DRAFT] =
        (struct freqnorm_block){ .bytes = job->format == FORMAT_PNG
                                              ? PICTURE_CHANNEL_BYTES *
                                                    (1 + size_min(result->channels, PICTURE_CHANNELS))
                                              : 0,
                                 .stand_in = true };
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

bool job_encode_file(struct freqnorm_job *job, struct error *err)
{
    const struct freqnorm_block *encoded = &job->blocks[BLOCK_ENCODED];
    struct table table = { job->task.work.frames, table_of_frame, job };

    job->task.result.data = job->blocks[BLOCK_RESULT].memory;
    return job->task.wants_table
               ? table_encode(&job->file, job->format, &table, encoded->memory, encoded->bytes, err)
               : writing_encode(&job->file, job->format, &job->task.result, encoded->memory, err);
}
