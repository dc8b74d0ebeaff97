/* --local: the lanes share one context, so while one job computes, others read, unpack, pack and write. */
#include <pthread.h>
#include <stdlib.h>

#include "batch/messages.h"
#include "batch/room.h"
#include "batch/worker.h"
#include "common/error.h"
#include "common/machine.h"
#include "common/param.h"
#include "common/text.h"

static const struct options *options;
static struct freqnorm_context *context;
static pthread_once_t opened = PTHREAD_ONCE_INIT;

static struct settings {
    struct freqnorm_settings library;
    int64_t memory_bytes; /* the most that one job may take */
} settings;

/* As the daemon reads them. */
static const struct param variables[] = {
    { .name = "FREQNORM_ENGINE",
      .type = PARAM_CHOICE,
      .choices = (const char *const[]){ "auto", "cuda", "cpu", nullptr },
      .offset = offsetof(struct settings, library.engine) },
    { .name = "FREQNORM_DEVICES", .type = PARAM_TEXT, .offset = offsetof(struct settings, library.devices) },
    { .name = "FREQNORM_THREADS",
      .type = PARAM_INTEGER,
      .min = 1,
      .max = 1024,
      .offset = offsetof(struct settings, library.threads) },
    { .name = "FREQNORM_MEMORY_BYTES",
      .type = PARAM_BYTES,
      .min = 1,
      .max = 0x1p50,
      .offset = offsetof(struct settings, memory_bytes) },
    {},
};

static const json_t *start(const struct options *chosen)
{
    struct error err;

    options = chosen;
    settings = (struct settings){ { .threads = machine_cpus() }, (int64_t)machine_memory_bytes() };
    for (const struct param *variable = variables; variable->name; variable++) {
        const char *text = getenv(variable->name);

        if (text && *text && !param_parse(variable, text, &settings, &err))
            die("%s", err.detail);
    }
    rooms_start((size_t)settings.memory_bytes, options->lanes);

    struct freqnorm_job *job = job_of_command(options, &err);

    if (!job)
        stop(err.detail);
    freqnorm_job_free(job);
    return own_description();
}

/* Only once there is work, since starting CUDA takes a while. */
static void open_context()
{
    struct error err;

    context = freqnorm_open(&settings.library, &err);
    if (!context)
        stop(err.detail);
}

static const char *write_draft(const struct freqnorm_file *file, const char *draft)
{
    FILE *stream = fopen(draft, "we");

    if (!stream)
        return cannot_write(draft);
    for (size_t i = 0; i < file->piece_count; i++)
        fwrite(file->pieces[i].data, 1, file->pieces[i].size, stream);

    bool failed = ferror(stream);
    return fclose(stream) != 0 || failed ? cannot_write(draft) : nullptr;
}

static const char *convert(struct job *job, const struct freqnorm_bytes *parts, struct room *room,
                           const char *draft)
{
    const struct freqnorm_host host = room_host(room);
    struct error err;
    struct freqnorm_job *call = job_of_command(options, &err);
    const struct freqnorm_file *file = nullptr;

    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        freqnorm_job_name_part(call, part, job->parts[part]);
    for (unsigned tries = 0; call; tries++) {
        file = freqnorm_job_convert(call, context, parts, &host, &err);
        if (file || (err.code != ERR_BUSY && err.code != ERR_DEVICE_FULL) || tries == options->retries)
            break;
        pause_before_retry(tries + 1, nullptr);
    }

    const char *fault = file ? write_draft(file, draft) : text_of("%s", err.detail);

    if (file && !fault) {
        job->entry.of_input.checksum = checksum_of_pieces(&parts[FREQNORM_VOLUME], 1);
        job->entry.of_result.checksum = checksum_of_pieces(file->pieces, file->piece_count);
        job->entry.resolved = resolved_parameters(freqnorm_job_info(call));
    } else if (!freqnorm_healthy(context, &err)) {
        stop(err.detail);
    }
    freqnorm_job_free(call);
    return fault;
}

static const char *work(void **lane, struct job *job, const char *draft)
{
    struct freqnorm_bytes parts[FREQNORM_PART_COUNT] = {};
    const char *fault = nullptr;
    struct error err;

    pthread_once(&opened, open_context);
    if (!context)
        return "there is no engine";
    if (!*lane)
        *lane = room_create(context);
    for (int part = 0; !fault && part < FREQNORM_PART_COUNT; part++) {
        if (!job->parts[part])
            continue;
        if (!room_reserve(*lane, strtoull(stamp_of_input(job->parts[part]), nullptr, 10), &err))
            fault = text_of("%s", err.detail);
        else if (!read_whole(job->parts[part], &parts[part]))
            fault = "cannot be read";
    }
    if (!fault)
        fault = convert(job, parts, *lane, draft);
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        free((void *)parts[part].data);
    room_end_job(*lane);
    return fault;
}

static void end_lane(void *lane)
{
    if (lane)
        room_empty(lane);
}

static void end()
{
    freqnorm_close(context);
}

const struct worker local_worker = { start, work, end_lane, end };
