/* Keeps the open jobs in a list and the last few in a ring. */
#include "http/ledger.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/clock.h"
#include "http/metrics.h"
#include "log.h"
#include "text.h"

constexpr int RECENT_JOBS = 100;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, job_record) open_jobs = TAILQ_HEAD_INITIALIZER(open_jobs);
static struct job_record recent[RECENT_JOBS];
static size_t closed_count;
static uint64_t last_id;

const char *record_stage_name(int stage)
{
    static const char *const names[RECORD_STAGES] = { "receive", "decode", "queue", "plan",
                                                      "compute", "encode", "send" };

    return names[stage];
}

bool record_fell_back(const struct job_record *record)
{
    return json_object_get(record->facts, "fallback");
}

void ledger_open(struct job_record *record, const struct freqnorm_job *job, const char *client)
{
    *record = (struct job_record){ .name = strdup(freqnorm_job_name(job)),
                                   .label = freqnorm_job_label(job),
                                   .started = time(nullptr),
                                   .stage = FREQNORM_STAGE_QUEUE,
                                   .stage_since = clock_seconds() };
    snprintf(record->client, sizeof record->client, "%s", client);

    pthread_mutex_lock(&lock);
    /* Ids count up from a random start, so that those of other daemons and of earlier starts differ. */
    if (last_id == 0 && getrandom(&last_id, sizeof last_id, 0) < 0)
        last_id = (uint64_t)record->started;
    snprintf(record->id, sizeof record->id, "%012llx", ++last_id & 0xFFFFFFFFFFFFULL);
    TAILQ_INSERT_TAIL(&open_jobs, record, link);
    pthread_mutex_unlock(&lock);
}

static void change_stage(struct job_record *record, int stage)
{
    double now = clock_seconds();

    record->seconds[record->stage] += now - record->stage_since;
    record->stage = stage;
    record->stage_since = now;
}

void ledger_enter(struct job_record *record, int stage)
{
    pthread_mutex_lock(&lock);
    change_stage(record, stage);
    pthread_mutex_unlock(&lock);
}

void ledger_reply(struct job_record *record, const double seconds[FREQNORM_STAGE_COUNT], json_t *info,
                  size_t bytes_in, size_t bytes_out)
{
    static const char *const kept[] = { "engine", "device", "order", "fallback", "nx", "ny", "nz", "frames" };
    json_t *facts = json_object();

    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_object_set_new(facts, kept[i], json_copy(json_object_get(info, kept[i])));

    pthread_mutex_lock(&lock);
    change_stage(record, STAGE_SEND);
    memcpy(record->seconds, seconds, FREQNORM_STAGE_COUNT * sizeof *seconds);
    record->bytes_in = bytes_in;
    record->bytes_out = bytes_out;
    record->facts = facts;
    pthread_mutex_unlock(&lock);
}

static json_t *milliseconds(double seconds)
{
    return json_real(round(seconds * 1e5) / 100);
}

/* What the log and /v1/jobs both say of a job. The time of each stage goes in `timings`. */
static void describe(const struct job_record *record, bool closed, json_t *job, json_t *timings,
                     const char *key_suffix)
{
    double total = 0;
    char key[32];

    json_object_set_new(job, "job", json_string(record->id));
    json_object_set_new(job, "operation", json_string(record->name));
    if (closed) {
        json_object_set_new(job, "status", json_integer(problem_of(record->outcome).status));
        json_object_set_new(job, "code", json_string(problem_of(record->outcome).name));
    }
    json_object_update_new(job, json_deep_copy(record->facts));
    json_object_set_new(job, "bytes_in", json_integer((json_int_t)record->bytes_in));
    json_object_set_new(job, "bytes_out", json_integer((json_int_t)record->bytes_out));
    for (int stage = 0; stage < RECORD_STAGES; stage++) {
        double so_far = !closed && stage == record->stage ? clock_seconds() - record->stage_since : 0;

        snprintf(key, sizeof key, "%s%s", record_stage_name(stage), key_suffix);
        json_object_set_new(timings, key, milliseconds(record->seconds[stage] + so_far));
        total += record->seconds[stage] + so_far;
    }
    json_object_set_new(job, "total_ms", milliseconds(total));
}

static void log_job(const struct job_record *record)
{
    json_t *fields = json_object();
    bool notable = problem_of(record->outcome).status >= 500 || record_fell_back(record);

    describe(record, true, fields, fields, "_ms");
    json_object_set_new(fields, "client", json_string(record->client));
    log_fields(notable ? SEVERITY_WARNING : SEVERITY_INFO, "finished", fields);
}

void ledger_close(struct job_record *record, int outcome)
{
    ledger_enter(record, record->stage);
    record->outcome = outcome;
    metrics_count(record);
    log_job(record);

    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&open_jobs, record, link);
    struct job_record *slot = &recent[closed_count++ % RECENT_JOBS];
    json_decref(slot->facts);
    free(slot->name);
    *slot = *record;
    pthread_mutex_unlock(&lock);
}

static void append_job(json_t *list, const struct job_record *record, bool closed)
{
    json_t *job = json_object(), *timings = json_object();

    describe(record, closed, job, timings, "");
    json_object_set_new(job, "timings_ms", timings);
    json_object_set_new(job, "started", json_string(utc_text(record->started).text));
    json_object_set_new(job, "state", json_string(closed ? "done" : record_stage_name(record->stage)));
    json_array_append_new(list, job);
}

json_t *ledger_json()
{
    json_t *queued = json_array(), *running = json_array(), *done = json_array();

    pthread_mutex_lock(&lock);
    for (const struct job_record *each = TAILQ_FIRST(&open_jobs); each; each = TAILQ_NEXT(each, link))
        append_job(each->stage == FREQNORM_STAGE_QUEUE ? queued : running, each, false);
    for (size_t age = 1; age <= size_min(closed_count, RECENT_JOBS); age++)
        append_job(done, &recent[(closed_count - age) % RECENT_JOBS], true);
    pthread_mutex_unlock(&lock);
    return json_pack("{so so so}", "queued", queued, "running", running, "recent", done);
}
