/* What format=zip holds: each channel in the input's format, or a table in each of its formats; and the info.
 */
#include "formats/archive.h"
#include "job/job.h"

constexpr size_t OUTCOME_BYTES = 4096; /* what the info gains once the job is computed */

static json_t *info_as_table(void *job, size_t frame, struct error *err)
{
    return job_info(job);
}

static size_t list_members(struct freqnorm_job *job, struct member members[MAX_MEMBERS])
{
    static const enum format table_formats[] = { FORMAT_JSON, FORMAT_CSV, FORMAT_PNG };
    const struct task *task = &job->task;
    size_t count = 0;

    for (size_t i = 0; i < task->result.channels; i++)
        members[count++] = member_of_channel(&task->result, i, job->zip.channel_format);
    for (size_t i = 0; task->wants_table && i < COUNT_OF(table_formats); i++)
        members[count++] = (struct member){ .stem = task->operation->name,
                                            .format = table_formats[i],
                                            .table = job_table(job),
                                            .table_needs = job->zip.table_needs };
    members[count++] = (struct member){ .stem = "info",
                                        .format = FORMAT_JSON,
                                        .table = { .frames = 1, .frame = info_as_table, .context = job },
                                        .table_needs = { .text_bytes = job->zip.info_bytes } };
    return count;
}

bool job_measure_zip(struct freqnorm_job *job, struct error *err)
{
    struct member members[MAX_MEMBERS];
    struct archive_needs needs;
    json_t *info = job_info(job);

    job->zip.info_bytes = json_dumpb(info, nullptr, 0, 0) + OUTCOME_BYTES;
    json_decref(info);
    job->zip.channel_format = job->task.has[PART_VOLUME] ? job->readings[PART_VOLUME].format : FORMAT_NPY;
    if ((job->task.wants_table && !job_measure_table(job, &job->zip.table_needs, err)) ||
        !archive_measure(members, list_members(job, members), &needs, err))
        return false;
    job->blocks[BLOCK_ENCODED].bytes = needs.memory_bytes;
    job->blocks[BLOCK_DRAFT].bytes = needs.heap_bytes;
    return true;
}

bool job_encode_zip(struct freqnorm_job *job, struct error *err)
{
    struct member members[MAX_MEMBERS];

    return archive_encode(job->owner->threads, &job->file, members, list_members(job, members),
                          job->blocks[BLOCK_ENCODED].memory, err);
}
