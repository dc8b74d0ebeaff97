/* Sums up ended jobs, and reads the gauges when they are asked for. */
#include "http/metrics.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "admission/admission.h"
#include "admission/pool.h"

static const double bucket_seconds[] = { 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                         0.5,    1,     2.5,    5,     10,   30,    60,   300, INFINITY };

constexpr int MAX_OUTCOMES = 512; /* more than labels times error codes */

struct totals {
    struct {
        const char *operation;
        int code;
        size_t jobs;
    } outcomes[MAX_OUTCOMES];
    size_t bytes_in, bytes_out, fallbacks;
    struct {
        size_t buckets[COUNT_OF(bucket_seconds)];
        double seconds;
    } stages[RECORD_STAGES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct totals totals;

void metrics_count(const struct job_record *record)
{
    size_t row = 0;

    pthread_mutex_lock(&lock);
    while (row + 1 < MAX_OUTCOMES && totals.outcomes[row].operation &&
           (totals.outcomes[row].operation != record->label || totals.outcomes[row].code != record->outcome))
        row++;
    totals.outcomes[row].operation = record->label;
    totals.outcomes[row].code = record->outcome;
    totals.outcomes[row].jobs++;
    totals.fallbacks += record_fell_back(record);
    totals.bytes_in += record->bytes_in;
    totals.bytes_out += record->bytes_out;
    for (int stage = 0; record->outcome == ERR_NONE && stage < RECORD_STAGES; stage++) {
        totals.stages[stage].seconds += record->seconds[stage];
        for (size_t i = 0; i < COUNT_OF(bucket_seconds); i++)
            totals.stages[stage].buckets[i] += record->seconds[stage] <= bucket_seconds[i];
    }
    pthread_mutex_unlock(&lock);
}

static void declare(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_single(FILE *out, const char *name, const char *type, size_t value, const char *help)
{
    declare(out, name, type, help);
    fprintf(out, "%s %zu\n", name, value);
}

static void print_histograms(FILE *out)
{
    declare(out, "freqnorm_stage_seconds", "histogram", "Time in each stage, of the jobs that succeeded.");
    for (int stage = 0; stage < RECORD_STAGES; stage++) {
        const char *name = record_stage_name(stage);
        const size_t *buckets = totals.stages[stage].buckets, last = COUNT_OF(bucket_seconds) - 1;

        for (size_t i = 0; i < last; i++)
            fprintf(out, "freqnorm_stage_seconds_bucket{stage=\"%s\",le=\"%g\"} %zu\n", name,
                    bucket_seconds[i], buckets[i]);
        fprintf(out, "freqnorm_stage_seconds_bucket{stage=\"%s\",le=\"+Inf\"} %zu\n", name, buckets[last]);
        fprintf(out, "freqnorm_stage_seconds_sum{stage=\"%s\"} %.6f\n", name, totals.stages[stage].seconds);
        fprintf(out, "freqnorm_stage_seconds_count{stage=\"%s\"} %zu\n", name, buckets[last]);
    }
}

static void print_totals(FILE *out)
{
    pthread_mutex_lock(&lock);
    declare(out, "freqnorm_jobs_total", "counter", "Jobs that have ended, by operation and outcome.");
    for (size_t row = 0; row < MAX_OUTCOMES && totals.outcomes[row].operation; row++)
        fprintf(out, "freqnorm_jobs_total{operation=\"%s\",status=\"%u\",code=\"%s\"} %zu\n",
                totals.outcomes[row].operation, problem_of(totals.outcomes[row].code).status,
                problem_of(totals.outcomes[row].code).name, totals.outcomes[row].jobs);
    print_single(out, "freqnorm_cpu_fallbacks_total", "counter", totals.fallbacks,
                 "Jobs that did not fit a GPU and ran on the CPU.");
    print_single(out, "freqnorm_received_bytes_total", "counter", totals.bytes_in, "Bytes of jobs' bodies.");
    print_single(out, "freqnorm_sent_bytes_total", "counter", totals.bytes_out, "Bytes of jobs' results.");
    print_histograms(out);
    pthread_mutex_unlock(&lock);
}

static void print_admission(FILE *out, const struct freqnorm_state *state)
{
    struct admission_usage usage = admission_usage();
    size_t awaiting_lanes = size_min(state->waiting, usage.running);

    print_single(out, "freqnorm_jobs_open", "gauge", usage.jobs, "Jobs accepted and not ended.");
    print_single(out, "freqnorm_jobs_queued", "gauge", usage.waiting + awaiting_lanes,
                 "Jobs that wait for their turn.");
    print_single(out, "freqnorm_jobs_running", "gauge", usage.running - awaiting_lanes,
                 "Jobs that decode, compute or encode.");
    print_single(out, "freqnorm_memory_budget_bytes", "gauge", admission_budget_bytes(),
                 "Host memory that jobs may hold together.");
    print_single(out, "freqnorm_memory_used_bytes", "gauge", usage.held_bytes, "Host memory that jobs hold.");
    print_single(out, "freqnorm_memory_held_bytes", "gauge", pool_mapped_bytes(),
                 "Host memory in the pool, used or idle.");
}

static void print_devices(FILE *out, const struct freqnorm_state *state)
{
    static const char *const gauges[][2] = {
        { "freqnorm_device_memory_bytes", "Memory of the card." },
        { "freqnorm_device_memory_held_bytes", "Device memory in the pool, used or idle." },
        { "freqnorm_device_memory_used_bytes", "Device memory that jobs hold." },
        { "freqnorm_device_jobs_running", "Jobs on the device." },
        { "freqnorm_device_jobs_queued", "Jobs that wait for the device." },
    };
    size_t count = state->device_count;

    for (size_t gauge = 0; count > 0 && gauge < COUNT_OF(gauges); gauge++) {
        declare(out, gauges[gauge][0], "gauge", gauges[gauge][1]);
        for (size_t slot = 0; slot < count; slot++) {
            const struct freqnorm_device *device = &state->devices[slot];
            size_t values[] = { device->total_bytes, device->held_bytes, device->used_bytes, device->running,
                                device->waiting };

            fprintf(out, "%s{slot=\"%zu\",device=\"%d\"} %zu\n", gauges[gauge][0], slot, device->number,
                    values[gauge]);
        }
    }
}

static void print_process(FILE *out)
{
    FILE *statm = fopen("/proc/self/statm", "re");
    DIR *descriptors = opendir("/proc/self/fd");
    char pages[32];
    size_t entries = 0;

    if (statm) {
        if (fscanf(statm, "%*s %31s", pages) == 1)
            print_single(out, "process_resident_memory_bytes", "gauge",
                         strtoull(pages, nullptr, 10) * (size_t)sysconf(_SC_PAGESIZE), "Resident memory.");
        fclose(statm);
    }
    if (descriptors) {
        for (const struct dirent *entry; (entry = readdir(descriptors));)
            entries += entry->d_name[0] != '.';
        print_single(out, "process_open_fds", "gauge", entries, "Open file descriptors.");
        closedir(descriptors);
    }
}

char *metrics_text(struct freqnorm_context *context, bool ready)
{
    struct freqnorm_state state = freqnorm_state_of(context);
    char *text = nullptr;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return nullptr;
    declare(out, "freqnorm_build_info", "gauge", "The version and the engine that jobs go to first.");
    fprintf(out, "freqnorm_build_info{version=\"%s\",engine=\"%s\"} 1\n", FREQNORM_VERSION, state.engine);
    print_single(out, "freqnorm_ready", "gauge", ready, "1 while the server takes jobs.");
    print_totals(out);
    print_admission(out, &state);
    print_devices(out, &state);
    print_process(out);
    fclose(out);
    return text;
}
