/* --local: the lanes share one context, so while one job computes, others read, unpack, pack and write. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "batch/messages.h"
#include "batch/worker.h"
#include "common/error.h"
#include "common/machine.h"
#include "common/param.h"
#include "common/size.h"
#include "common/text.h"

constexpr size_t HUGE_PAGE_BYTES = 2 << 20;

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

/* What a job holds. It only grows until the job ends. */
struct share {
    size_t bytes;
};

/* Jobs wait for each other at a quarter of the memory, as the CPU engine takes its own on top. A job learns
 * its needs step by step, so one at a time may go beyond that, and some job always ends. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t limit, held;
    const struct share *beyond;
} budget = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static void reserve(struct share *share, size_t bytes)
{
    pthread_mutex_lock(&budget.lock);
    while (budget.beyond != share && size_add(budget.held, bytes) > budget.limit) {
        if (budget.beyond)
            pthread_cond_wait(&budget.changed, &budget.lock);
        else
            budget.beyond = share;
    }
    budget.held += bytes;
    share->bytes += bytes;
    pthread_mutex_unlock(&budget.lock);
}

static void release(const struct share *share)
{
    pthread_mutex_lock(&budget.lock);
    budget.held -= share->bytes;
    if (budget.beyond == share)
        budget.beyond = nullptr;
    pthread_cond_broadcast(&budget.changed);
    pthread_mutex_unlock(&budget.lock);
}

static void give(void *share, void *memory)
{
    free(memory);
}

[[nodiscard]] static bool take(void *share, struct freqnorm_block *blocks, size_t count, bool last,
                               struct error *err)
{
    size_t bytes = 0;
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        bytes = size_add(bytes, blocks[i].bytes);
    if (bytes > (size_t)settings.memory_bytes)
        return fail(err, ERR_TOO_LARGE, "this job needs %zu bytes, and the memory is %jd", bytes,
                    (intmax_t)settings.memory_bytes);
    reserve(share, bytes);
    for (struct freqnorm_block *block = blocks; block < blocks + count; block++) {
        const size_t alignment = block->bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 64;

        block->memory = nullptr;
        if (block->bytes > 0 && !block->stand_in)
            ok &= (block->memory = memalign(alignment, block->bytes)) != nullptr;
        if (block->memory && alignment == HUGE_PAGE_BYTES)
            madvise(block->memory, block->bytes, MADV_HUGEPAGE);
    }
    for (size_t i = 0; !ok && i < count; blocks[i++].memory = nullptr)
        free(blocks[i].memory);
    return ok || fail(err, ERR_TOO_LARGE, "this job needs %zu bytes, more than the system gives", bytes);
}

static bool abandoned(void *share)
{
    return is_stopped();
}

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
    budget.limit = (size_t)settings.memory_bytes / 4;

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

static const char *convert(struct job *job, const struct freqnorm_bytes *parts, struct share *share,
                           const char *draft)
{
    const struct freqnorm_host host = {
        .context = share, .take = take, .give = give, .abandoned = abandoned
    };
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
    struct share share = {};
    const char *fault = nullptr;

    for (int part = 0; !fault && part < FREQNORM_PART_COUNT; part++) {
        if (!job->parts[part])
            continue;

        const size_t bytes = strtoull(stamp_of_input(job->parts[part]), nullptr, 10);

        if (bytes > (size_t)settings.memory_bytes) {
            fault = "is larger than the memory";
            break;
        }
        reserve(&share, bytes);
        if (!read_whole(job->parts[part], &parts[part]))
            fault = "cannot be read";
    }
    pthread_once(&opened, open_context);
    if (!fault)
        fault = context ? convert(job, parts, &share, draft) : "there is no engine";
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        free((void *)parts[part].data);
    release(&share);
    return fault;
}

static void end()
{
    freqnorm_close(context);
}

const struct worker local_worker = { start, work, free, end };
