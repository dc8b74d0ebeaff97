/* A job as it runs: probe, plan, take memory, decode, compute, encode. Nothing large is allocated before all
 * that the job will need is known and granted. */
#include "base/clock.h"
#include "job/job_state.h"

constexpr size_t MAX_LIGHT_ROWS = 1 << 15; /* printing them takes as long as a light run */

static void enter(struct job *job, enum job_stage stage)
{
    double now = clock_seconds();

    job->seconds[job->stage] += now - job->stage_start;
    job->stage = stage;
    job->stage_start = now;
    if (job->host->entered)
        job->host->entered(job->host->context, stage);
}

[[nodiscard]] static bool take_blocks(struct job *job, enum block first, enum block end, struct error *err)
{
    enter(job, STAGE_QUEUE);

    bool taken =
        job->host->take(job->host->context, job->blocks + first, end - first, end == BLOCK_COUNT, err);

    enter(job, STAGE_DECODE);
    return taken;
}

/* Says which part an error is about, unless it is the volume. */
[[nodiscard]] static bool blame(enum part part, struct error *err)
{
    struct error cause = *err;

    return part != PART_VOLUME && fail(err, cause.code, "%s: %.1000s", part_names[part], cause.detail);
}

[[nodiscard]] static bool check_presence(const struct operation *operation, enum part part, bool present,
                                         struct error *err)
{
    if (present && operation->parts[part] == PART_UNUSED)
        return fail(err, ERR_BAD_REQUEST, "%s takes no part '%s'", operation->name, part_names[part]);
    if (!present && operation->parts[part] == PART_REQUIRED)
        return fail(err, ERR_BAD_REQUEST, "%s needs the part '%s': send it with curl %s", operation->name,
                    part_names[part],
                    operation->parts[PART_REFERENCE] ? "-F volume=@FILE -F reference=@FILE" : "-T FILE");
    return true;
}

[[nodiscard]] static bool probe_part(struct job *job, enum part part, struct bytes body, struct error *err)
{
    struct reading *reading = &job->readings[part];
    struct job_block *unwrapped = &job->blocks[BLOCK_UNWRAPPED + part];
    struct read_options options;

    if (!job_read_options(job, part, &options, err))
        return false;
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

[[nodiscard]] static bool prepare(struct job *job, const struct bytes parts[PART_COUNT], struct error *err)
{
    struct task *task = &job->task;

    *task = job->given;
    job->prepared = false;
    for (int part = 0; part < PART_COUNT; part++)
        if (!check_presence(task->operation, part, parts[part].data != nullptr, err))
            return false;
    for (int part = 0; part < PART_COUNT; part++)
        if (parts[part].data && !probe_part(job, part, parts[part], err))
            return false;
    job->format = job_result_format(job);
    task->wants_table = task->operation->domain == DOMAIN_TABLE || job->format == FORMAT_JSON;
    job->prepared = task_prepare(task, err);
    return job->prepared && job_measure_file(job, err);
}

[[nodiscard]] static bool take_memory(struct job *job, const struct run *run, struct error *err)
{
    const struct task *task = &job->task;
    bool on_device = run_uses_device(run);

    for (int part = 0; part < PART_COUNT; part++)
        job->blocks[BLOCK_DECODED + part] =
            (struct job_block){ .bytes = job->readings[part].decode_bytes, .for_device = on_device };
    job->blocks[BLOCK_RESULT] = (struct job_block){ .bytes = task->wants_table ? task->work.channel_stride
                                                                               : result_bytes(&task->result),
                                                    .for_device = on_device };
    job->blocks[BLOCK_WORK] = (struct job_block){ .bytes = run_host_bytes(run), .for_device = on_device };
    job->blocks[BLOCK_PLANS] = (struct job_block){ .bytes = run_heap_bytes(run), .stand_in = true };
    job->light =
        run_is_light(run) && (!task->wants_table || task->table_rows * task->work.frames <= MAX_LIGHT_ROWS);
    return take_blocks(job, BLOCK_DECODED, BLOCK_COUNT, err);
}

[[nodiscard]] static bool decode(struct job *job, struct error *err)
{
    for (int part = 0; part < PART_COUNT; part++) {
        struct reading *reading = &job->readings[part];

        if (!job->task.has[part])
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
    const struct job_host *host = ((struct job *)job)->host;

    return host->abandoned && host->abandoned(host->context);
}

static void began(void *job, enum activity activity)
{
    enter(job, activity == ACTIVITY_WAITING    ? STAGE_QUEUE
               : activity == ACTIVITY_PLANNING ? STAGE_PLAN
                                               : STAGE_COMPUTE);
}

[[nodiscard]] static bool may_wait(void *job, double seconds, struct error *err)
{
    const struct job_host *host = ((struct job *)job)->host;

    return !host->may_wait || host->may_wait(host->context, seconds, err);
}

static bool has_new_padding(const struct job *job)
{
    return memcmp(job->given.padding, job->task.padding, sizeof job->task.padding) != 0;
}

/* Padding changes the sizes of transforms, and shows only after decoding: then the job must start over. */
[[nodiscard]] static bool check_padding(struct job *job, struct error *err)
{
    for (int part = 0; part < PART_COUNT && !job->knows_padding; part++)
        if (job->task.minds_padding[part])
            job->given.padding[part] = padding_of(&job->task.volumes[part]);
    job->knows_padding = true;
    return !has_new_padding(job) || fail(err, ERR_BAD_VOLUME, "the plan did not allow for padding");
}

[[nodiscard]] static bool compute(struct job *job, struct placement *placement, struct error *err)
{
    struct patience patience = { job_is_abandoned, began, may_wait, job };

    enter(job, STAGE_PLAN);
    job_join_planner(job);

    struct run *run = run_plan(&job->task.work, placement, err);
    bool done = run && take_memory(job, run, err) && decode(job, err) && check_padding(job, err);

    if (done) {
        done = run_perform(run, job->blocks[BLOCK_WORK].memory, job->blocks[BLOCK_RESULT].memory, &patience,
                           err);
        job->outcome = *run_outcome(run);
    }
    run_free(run);
    return done && task_check_report(&job->task, &job->outcome.report, err);
}

[[nodiscard]] static bool encode(struct job *job, struct error *err)
{
    enter(job, STAGE_ENCODE);

    bool encoded = job_encode_file(job, err);

    if (!job->file.owned)
        job_give_blocks(job, BLOCK_DRAFT, BLOCK_COUNT);
    return encoded;
}

[[nodiscard]] static bool attempt(struct job *job, const struct bytes parts[PART_COUNT],
                                  struct placement *placement, struct error *err)
{
    enter(job, STAGE_DECODE);

    bool done = prepare(job, parts, err) && compute(job, placement, err);

    for (int part = 0; part < PART_COUNT; part++) {
        reading_free(&job->readings[part]);
        job->readings[part] = (struct reading){};
    }
    job_give_blocks(job, BLOCK_UNWRAPPED, BLOCK_RESULT);
    job_give_blocks(job, BLOCK_WORK, BLOCK_ENCODED);
    done = done && encode(job, err);
    if (!done || !job->file.needs_result)
        job_give_blocks(job, BLOCK_RESULT, done ? BLOCK_WORK : BLOCK_COUNT);
    return done;
}

/* Few volumes have gaps, so a job takes the time and memory to fill them only once it has met one. */
static bool must_fill_gaps(struct job *job, struct placement *placement)
{
    if (job->given.fills_gaps || !job->task.work.stops_at_gaps || job->outcome.report.nonfinite == 0)
        return false;
    *placement = (struct placement){ .choice = placement->choice };
    return job->given.fills_gaps = true;
}

static bool must_mind_padding(const struct job *job, struct placement *placement)
{
    if (!has_new_padding(job))
        return false;
    *placement = (struct placement){ .choice = placement->choice };
    return true;
}

bool job_run(struct job *job, const struct bytes parts[PART_COUNT], const struct job_host *host,
             struct error *err)
{
    struct placement placement = { .choice = job->given.args.engine };

    job->host = host;
    job->stage = STAGE_DECODE;
    job->stage_start = clock_seconds();

    bool done = attempt(job, parts, &placement, err);

    /* From the start again, because gaps and the CPU need more host memory, and that is granted all at once.
     */
    while (!done && (must_mind_padding(job, &placement) || must_fill_gaps(job, &placement) ||
                     (err->code == ERR_DEVICE_FULL && engines_offer_another(&placement, err))))
        done = attempt(job, parts, &placement, err);
    job->seconds[job->stage] += clock_seconds() - job->stage_start;
    return done;
}
