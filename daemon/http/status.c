/* /healthz, /readyz, /v1/info, /v1/jobs and /metrics. None of them waits for a job or a device. */
#include "http/status.h"

#include <stdatomic.h>

#include "catalogue.h"
#include "common/clock.h"
#include "http/metrics.h"
#include "http/reply.h"
#include "storage/roots.h"

static const struct settings *settings;
static struct freqnorm_context *context;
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

void status_use_context(struct freqnorm_context *opened)
{
    context = opened;
}

struct freqnorm_context *status_context()
{
    return context;
}

void status_stop_taking_jobs()
{
    stopping = true;
}

bool status_ready(struct error *err)
{
    return freqnorm_healthy(context, err) &&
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

static json_t *devices_json(const struct freqnorm_device *devices, size_t count)
{
    json_t *list = json_array();

    for (const struct freqnorm_device *device = devices; device < devices + count; device++)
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
                  (json_int_t)FREQNORM_MAX_AXIS_LENGTH, "max_frames", (json_int_t)FREQNORM_MAX_FRAMES);

    params_to_json(settings_table, settings, all);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_object_set(limits, shown[i], json_object_get(all, shown[i]));
    json_decref(all);
    return limits;
}

void reply_info(struct connection *connection)
{
    struct freqnorm_state state = freqnorm_state_of(context);
    json_t *operation_names = json_array();

    FOR_EACH_ITEM (operation, catalogue_operations())
        if (takes_part(operation, FREQNORM_VOLUME))
            json_array_append_new(operation_names, json_string(text_of(operation, "name")));
    reply_json(connection,
               json_pack("{ss ss ss ss si sf so so so so sO}", "name", "freqnorm", "version",
                         FREQNORM_VERSION, "engine", state.engine, "summary", state.summary, "threads",
                         (int)state.threads, "uptime_seconds", clock_seconds() - started, "devices",
                         devices_json(state.devices, state.device_count), "limits", limits_json(), "roots",
                         roots_json(), "operations", operation_names, "formulas",
                         json_object_get(catalogue(), "formulas")));
}

void reply_jobs(struct connection *connection)
{
    reply_json(connection, ledger_json());
}

void reply_metrics(struct connection *connection)
{
    reply_text(connection, "text/plain; version=0.0.4; charset=utf-8",
               metrics_text(context, status_ready(&(struct error){})));
}
