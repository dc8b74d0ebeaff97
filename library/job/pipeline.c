/* A job at work: probe, plan, take memory, decode, compute, encode. Nothing large is allocated before all
 * that the job will need is known and granted. */
#include "common/clock.h"
#include "job/job.h"

constexpr size_t MAX_LIGHT_ROWS = 1 << 15; /* printing them takes as long as a light run */

static void enter(struct freqnorm_job *job, enum freqnorm_stage stage)
{
    double now = clock_seconds();

    job->seconds[job->stage] += now - job->stage_start;
    job->stage = stage;
    job->stage_start = now;
    if (job->host->entered)
        job->host->entered(job->host->context, stage);
}

[[nodiscard]] static bool take_blocks(struct freqnorm_job *job, enum block first, enum block end,
                                      struct error *err)
{
    enter(job, FREQNORM_STAGE_QUEUE);

    bool taken =
        job->host->take(job->host->context, job->blocks + first, end - first, end == BLOCK_COUNT, err);

    enter(job, FREQNORM_STAGE_DECODE);
    return taken;
}

/* Says which part an error is about, unless it is the volume. */
[[nodiscard]] static bool blame(enum part part, struct error *err)
{
    struct error cause = *err;

    return part != PART_VOLUME && fail(err, cause.code, "%s: %.1000s", part_names[part], cause.detail);
}

[[nodiscard]] static bool check_presence(const struct freqnorm_job *job, int part, bool present,
                                         struct error *err)
{
    if (present)
        return job_check_takes(job, part, err);
    return freqnorm_job_needs(job, part) != FREQNORM_REQUIRED ||
           fail(err, ERR_BAD_REQUEST, "%s needs the part '%s': send it with curl %s", freqnorm_job_name(job),
                part_names[part],
                freqnorm_job_needs(job, FREQNORM_REFERENCE) ? "-F volume=@FILE -F reference=@FILE"
                                                            : "-T FILE");
}

struct probing {
    struct freqnorm_job *job;
    enum block block;
};

[[nodiscard]] static bool reserve_for_probe(void *context, size_t heap_bytes, struct error *err)
{
    const struct probing *probing = context;

    probing->job->blocks[probing->block] = (struct freqnorm_block){ .bytes = heap_bytes, .stand_in = true };
    return take_blocks(probing->job, probing->block, probing->block + 1, err);
}

[[nodiscard]] static bool probe_part(struct freqnorm_job *job, enum part part, struct bytes body,
                                     struct error *err)
{
    struct reading *reading = &job->readings[part];
    struct freqnorm_block *unwrapped = &job->blocks[BLOCK_UNWRAPPED + part];
    struct probing probing = { job, BLOCK_LISTED + part };
    struct read_options options;

    if (!job_read_options(job, part, &options, err))
        return false;
    options.threads = job->owner->threads;
    options.reserve = reserve_for_probe;
    options.context = &probing;
    if (!reading_probe(reading, body, &options, err))
        return blame(part, err);
    unwrapped->bytes = reading->unwrap_bytes;
    if (unwrapped->bytes > 0) {
        if (!take_blocks(job, BLOCK_UNWRAPPED + part, BLOCK_UNWRAPPED + part + 1, err))
            return false;
        if (!reading_unwrap(reading, unwrapped->memory, err))
            return blame(part, err);
    }
    job->task.has[part] = true;
    job->task.volumes[part] = reading->volume;
    return true;
}

[[nodiscard]] static bool prepare_files(struct freqnorm_job *job, const struct freqnorm_bytes *parts,
                                        struct error *err)
{
    struct task *task = &job->task;

    *task = job->given;
    job->prepared = false;
    for (int part = 0; part < PART_COUNT; part++)
        if (!check_presence(job, part, parts[part].data != nullptr, err))
            return false;
    for (int part = 0; part < PART_COUNT; part++)
        if (parts[part].data &&
            !probe_part(job, part, (struct bytes){ parts[part].data, parts[part].size }, err))
            return false;
    job->format = job_result_format(job);
    task->wants_table = task->operation->domain == DOMAIN_TABLE || job->format == FORMAT_JSON;
    job->prepared = task_prepare(task, err);
    return job->prepared && job_measure_file(job, err);
}

static bool has_new_padding(const struct freqnorm_job *job)
{
    return memcmp(job->given.padding, job->task.padding, sizeof job->task.padding) != 0;
}

/* The task stands from the caller's own call, unless the job has met gaps or padding since. */
[[nodiscard]] static bool prepare_arrays(struct freqnorm_job *job, struct error *err)
{
    struct task *task = &job->task;
    bool stands = job->prepared && task->fills_gaps == job->given.fills_gaps && !has_new_padding(job);

    if (!stands && !job_prepare_arrays(job, err))
        return false;
    task->work.result_on_device = job->reaches[PART_COUNT].on_device;
    return !task->wants_table || job_measure_file(job, err);
}

[[nodiscard]] static bool take_memory(struct freqnorm_job *job, const struct run *run, struct error *err)
{
    const struct task *task = &job->task;
    bool on_device = run_uses_device(run);

    for (int part = 0; part < PART_COUNT; part++)
        job->blocks[BLOCK_DECODED + part] =
            (struct freqnorm_block){ .bytes = job->readings[part].decode_bytes, .for_device = on_device };
    job->blocks[BLOCK_RESULT] =
        (struct freqnorm_block){ .bytes =
                                     task->wants_table ? task->channel_stride : result_bytes(&task->result),
                                 .for_device = on_device };
    if (job->callers_result)
        job->blocks[BLOCK_RESULT].bytes = 0;
    job->blocks[BLOCK_WORK] =
        (struct freqnorm_block){ .bytes = run_host_bytes(run), .for_device = on_device };
    job->blocks[BLOCK_PLANS] = (struct freqnorm_block){ .bytes = run_heap_bytes(run), .stand_in = true };
    for (int part = 0; part < PART_COUNT; part++)
        job->blocks[BLOCK_PLANS].bytes += job->readings[part].decode_heap_bytes;
    job->light =
        run_is_light(run) && (!task->wants_table || task->table_rows * task->result.frames <= MAX_LIGHT_ROWS);
    return take_blocks(job, BLOCK_DECODED, BLOCK_COUNT, err);
}

[[nodiscard]] static bool decode(struct freqnorm_job *job, struct error *err)
{
    for (int part = 0; part < PART_COUNT; part++) {
        struct reading *reading = &job->readings[part];

        if (!job->task.has[part] || job->has_arrays)
            continue;
        if (!reading_decode(reading, job->blocks[BLOCK_DECODED + part].memory, err))
            return blame(part, err);
        job->task.volumes[part].data = reading->volume.data;
        job->task.volumes[part].slice_offsets = reading->volume.slice_offsets;
    }
    return true;
}

bool job_is_abandoned(void *job)
{
    const struct freqnorm_host *host = ((struct freqnorm_job *)job)->host;

    return host->abandoned && host->abandoned(host->context);
}

static void began(void *job, enum activity activity)
{
    enter(job, activity == ACTIVITY_WAITING    ? FREQNORM_STAGE_QUEUE
               : activity == ACTIVITY_PLANNING ? FREQNORM_STAGE_PLAN
                                               : FREQNORM_STAGE_COMPUTE);
}

[[nodiscard]] static bool may_wait(void *job, double seconds, struct error *err)
{
    const struct freqnorm_host *host = ((struct freqnorm_job *)job)->host;

    return !host->may_wait || host->may_wait(host->context, seconds, err);
}

/* Padding changes the sizes of transforms, and shows only after decoding: then the job must start over. */
[[nodiscard]] static bool check_padding(struct freqnorm_job *job, struct error *err)
{
    for (int part = 0; part < PART_COUNT && !job->knows_padding; part++) {
        if (!job->task.minds_padding[part])
            continue;
        if (!job->task.volumes[part].on_device)
            job->given.padding[part] = padding_of(&job->task.volumes[part]);
        else if (!job_device_padding(job, part, &job->given.padding[part], err))
            return false;
    }
    job->knows_padding = true;
    return !has_new_padding(job) || fail(err, ERR_BAD_VOLUME, "the plan did not allow for padding");
}

[[nodiscard]] static bool compute(struct freqnorm_job *job, struct placement *placement, struct error *err)
{
    struct patience patience = { job_is_abandoned, began, may_wait, job, job->owner, job->stream };

    enter(job, FREQNORM_STAGE_PLAN);
    job_join_planner(job);

    struct run *run = run_plan(&job->task.work, placement, err);
    bool done = run && take_memory(job, run, err) && decode(job, err) && check_padding(job, err);

    if (done) {
        void *result = job->callers_result ? job->callers_result : job->blocks[BLOCK_RESULT].memory;

        done = run_perform(run, job->blocks[BLOCK_WORK].memory, result, &patience, err);
        job->outcome = *run_outcome(run);
    }
    run_free(run);
    return done && task_check_report(&job->task, &job->outcome.report, err);
}

[[nodiscard]] static bool encode(struct freqnorm_job *job, struct error *err)
{
    enter(job, FREQNORM_STAGE_ENCODE);

    bool encoded = job_encode_file(job, err);

    if (!job->file.owned)
        job_give_blocks(job, BLOCK_DRAFT, BLOCK_COUNT);
    return encoded;
}

[[nodiscard]] static bool attempt(struct freqnorm_job *job, const struct freqnorm_bytes *parts,
                                  struct placement *placement, struct error *err)
{
    enter(job, FREQNORM_STAGE_DECODE);

    bool done =
        (parts ? prepare_files(job, parts, err) : prepare_arrays(job, err)) && compute(job, placement, err);

    for (int part = 0; parts && part < PART_COUNT; part++) {
        reading_free(&job->readings[part]);
        job->readings[part] = (struct reading){};
    }
    job_give_blocks(job, BLOCK_UNWRAPPED, BLOCK_RESULT);
    job_give_blocks(job, BLOCK_WORK, BLOCK_ENCODED);
    done = done && (job->callers_result || encode(job, err));
    if (!done)
        writing_free(&job->file);
    if (!done || !job->file.needs_result)
        job_give_blocks(job, BLOCK_RESULT, done ? BLOCK_WORK : BLOCK_COUNT);
    return done;
}

/* Few volumes have gaps, so a job takes the time and memory to fill them only once it has met one. */
static bool must_fill_gaps(struct freqnorm_job *job)
{
    if (job->given.fills_gaps || !job->task.work.stops_at_gaps || job->outcome.report.nonfinite == 0)
        return false;
    return job->given.fills_gaps = true;
}

bool job_carry_out(struct freqnorm_job *job, const struct freqnorm_bytes *parts, struct placement placement,
                   struct error *err)
{
    const struct placement first = placement;
    struct error last; /* an attempt may fail in a job that succeeds */
    bool done;

    job->owner = placement.owner;
    job->stage = FREQNORM_STAGE_DECODE;
    job->stage_start = clock_seconds();
    /* From the start again, because gaps and the CPU need more host memory, which is granted all at once. */
    while (!(done = attempt(job, parts, &placement, &last)))
        if (has_new_padding(job) || must_fill_gaps(job))
            placement = first;
        else if (last.code != ERR_DEVICE_FULL || !engines_offer_another(&placement, &last))
            break;
    job->seconds[job->stage] += clock_seconds() - job->stage_start;
    if (!done)
        *err = last;
    return done;
}
