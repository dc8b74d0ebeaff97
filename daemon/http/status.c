/* /healthz, /readyz, /v1/info, /v1/jobs and /metrics. None of them waits for a job or a device. */
#include "http/status.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "http/metrics.h"
#include "http/reply.h"

static const struct settings *settings;
static double started;
static atomic_bool stopping;

void status_start(const struct settings *chosen)
{
    settings = chosen;
    started = clock_seconds();
}

const struct settings *status_settings()
{
    return settings;
}

void status_stop_taking_jobs()
{
    stopping = true;
}

bool status_ready(struct error *err)
{
    return engines_healthy(err) &&
           (!stopping || fail(err, ERR_STOPPING, "the server is stopping; try again when it is back"));
}

void reply_health(struct connection *connection)
{
    reply_json(connection, json_pack("{ss}", "status", "ok"));
}

void reply_readiness(struct connection *connection)
{
    struct error err;

    if (status_ready(&err))
        reply_json(connection, json_pack("{ss}", "status", "ready"));
    else
        reply_problem(connection, &err, nullptr);
}

static json_t *devices_json()
{
    struct device_usage devices[MAX_DEVICES];
    size_t count = engines_usage(devices);
    json_t *list = json_array();

    for (const struct device_usage *device = devices; device < devices + count; device++)
        json_array_append_new(list, json_pack("{si ss sI sI sI si si}", "number", device->number, "name",
                                              device->name, "total_bytes", (json_int_t)device->total_bytes,
                                              "held_bytes", (json_int_t)device->held_bytes, "used_bytes",
                                              (json_int_t)device->used_bytes, "running", (int)device->running,
                                              "waiting", (int)device->waiting));
    return list;
}

static json_t *limits_json()
{
    static const char *const shown[] = { "max_body_bytes", "memory_bytes",     "max_jobs",
                                         "max_running",    "max_wait_seconds", "min_bytes_per_second",
                                         "stall_seconds" };
    json_t *all = json_object();
    json_t *limits =
        json_pack("{sI sI sI}", "job_memory_bytes", (json_int_t)admission_job_bytes(), "max_axis_length",
                  (json_int_t)MAX_AXIS_LENGTH, "max_frames", (json_int_t)MAX_FRAMES);

    params_to_json(settings_table, settings, all);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_object_set(limits, shown[i], json_object_get(all, shown[i]));
    json_decref(all);
    return limits;
}

void reply_info(struct connection *connection)
{
    json_t *operation_names = json_array();

    for (const struct operation *const *operation = operations; *operation; operation++)
        json_array_append_new(operation_names, json_string((*operation)->name));
    reply_json(connection,
               json_pack("{ss ss ss ss si sf so so so}", "name", "freqnorm", "version", FREQNORM_VERSION,
                         "engine", engines_name(), "summary", engines_summary(), "threads",
                         (int)parallel_threads(), "uptime_seconds", clock_seconds() - started, "devices",
                         devices_json(), "limits", limits_json(), "operations", operation_names));
}

void reply_jobs(struct connection *connection)
{
    reply_json(connection, ledger_json());
}

void reply_metrics(struct connection *connection)
{
    reply_text(connection, "text/plain; version=0.0.4; charset=utf-8",
               metrics_text(status_ready(&(struct error){})));
}
