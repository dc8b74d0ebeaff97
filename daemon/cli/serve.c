/* The daemon's life: start, watch the engines and the signals, drain, stop. */
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "admission/pool.h"
#include "cli/commands.h"
#include "common/clock.h"
#include "common/machine.h"
#include "http/connection.h"
#include "http/server.h"
#include "http/status.h"

constexpr int MIN_MEMORY_BYTES = 1 << 20;

constexpr double tick_seconds = 0.1;
constexpr double drain_tick_seconds = 0.01;
/* After a device failure: how long the 503s and the finished results have to get out. */
constexpr double failure_grace_seconds = 5;
/* After the last job of a stop: how long requests that are on their way have to arrive. */
constexpr double straggler_seconds = 2;

static sigset_t stop_signals;
static atomic_bool tidying;
static pthread_mutex_t tidy_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t tidy_ended = PTHREAD_COND_INITIALIZER;

/* Gives idle memory back. It has a thread of its own because it may block on a device. */
static void *tidy(void *context)
{
    const struct settings *settings = context;
    double trimmed_at = clock_seconds();

    pthread_mutex_lock(&tidy_lock);
    while (tidying) {
        struct timespec until = clock_after(5 * tick_seconds);

        pthread_cond_clockwait(&tidy_ended, &tidy_lock, CLOCK_MONOTONIC, &until);
        pool_trim(settings->idle_seconds);
        double idle = admission_usage().idle_seconds;
        if (idle > settings->idle_seconds && clock_seconds() - idle > trimmed_at) {
            trimmed_at = clock_seconds();
            freqnorm_trim(status_context());
            malloc_trim(0);
        }
    }
    pthread_mutex_unlock(&tidy_lock);
    return nullptr;
}

static void end_tidying(pthread_t thread)
{
    tidying = false;
    pthread_mutex_lock(&tidy_lock);
    pthread_cond_signal(&tidy_ended);
    pthread_mutex_unlock(&tidy_lock);
    pthread_join(thread, nullptr);
}

/* One round of upkeep. False if a signal to stop came within `seconds`. */
static bool tick(double seconds)
{
    static double fed_at;
    struct timespec timeout = { .tv_nsec = (long)(seconds * 1e9) };
    struct error err;

    connections_sweep();
    if (clock_seconds() - fed_at > 0.5 && freqnorm_healthy(status_context(), &err)) {
        fed_at = clock_seconds();
        sd_notify(0, "WATCHDOG=1");
    }
    return sigtimedwait(&stop_signals, nullptr, &timeout) < 0;
}

/* Waits for the accepted jobs. False if the time runs out or another signal comes. */
static bool drain(double seconds)
{
    double deadline = clock_seconds() + seconds, last_job = clock_seconds();
    struct error err;

    sd_notifyf(0, "STOPPING=1\nSTATUS=Finishing accepted jobs\nEXTEND_TIMEOUT_USEC=%.0f",
               1e6 * (seconds + 2 * straggler_seconds));
    server_drain();
    while (tick(drain_tick_seconds)) {
        double now = clock_seconds();

        if (!freqnorm_healthy(status_context(), &err) && deadline > now + failure_grace_seconds)
            deadline = now + failure_grace_seconds;
        if (admission_usage().jobs == 0) {
            if (server_is_quiet() || now - last_job > straggler_seconds)
                return true;
        } else if (now > deadline) {
            break;
        } else {
            last_job = now;
        }
    }
    return false;
}

/* Ends the process at once: threads that are stuck in a job or on a device cannot be joined. */
[[noreturn]] static void abandon_process(const struct error *err)
{
    log_line(SEVERITY_ERROR, "exiting: %s", err->detail);
    server_abandon(err);
    _exit(EXIT_FAILURE);
}

static void serve(const struct settings *settings)
{
    const char *summary = freqnorm_state_of(status_context()).summary;
    struct error err;

    log_line(SEVERITY_INFO, "freqnormd %s: %s", FREQNORM_VERSION, summary);
    log_line(SEVERITY_INFO, "listening on %s", server_address());
    sd_notifyf(0, "READY=1\nSTATUS=Listening on %s; %s", server_address(), summary);
    while (freqnorm_healthy(status_context(), &err) && tick(tick_seconds))
        continue;

    log_line(SEVERITY_INFO, "stopping: %u jobs to finish", admission_usage().jobs);
    bool drained = drain(settings->stop_seconds);
    if (!freqnorm_healthy(status_context(), &err))
        abandon_process(&err);
    if (!drained) {
        error_set(&err, ERR_STOPPING, "the server had to stop with jobs unfinished; they can be sent again");
        abandon_process(&err);
    }
}

[[nodiscard]] static bool serve_in_context(const struct settings *settings, struct freqnorm_context *context,
                                           struct error *err)
{
    pthread_t tidier;

    status_use_context(context);
    admission_start(&settings->admission, context);
    tidying = true;
    if (pthread_create(&tidier, nullptr, tidy, (void *)settings) != 0)
        return fail(err, ERR_INTERNAL, "cannot start a thread");
    bool started = server_start(err);
    if (started) {
        serve(settings);
        server_stop();
        log_line(SEVERITY_INFO, "stopped");
    }
    end_tidying(tidier);
    pool_trim(0);
    return started;
}

/* Before any thread starts, so that only tick() sees them. */
static void block_stop_signals()
{
    struct sigaction on_hangup;

    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGINT);
    if (sigaction(SIGHUP, nullptr, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&stop_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
}

[[nodiscard]] static bool check_memory(const struct settings *settings, struct error *err)
{
    size_t bytes = (size_t)settings->admission.memory_bytes, machine_bytes = machine_memory_bytes();

    if (bytes > machine_bytes)
        log_line(SEVERITY_WARNING,
                 "memory_bytes is %zu, and this process may use only %zu: a burst can get it killed", bytes,
                 machine_bytes);
    return bytes >= MIN_MEMORY_BYTES ||
           fail(err, ERR_BAD_PARAMETER,
                "memory_bytes must be 1M or more, not %zu bytes; add a unit, as in 8G", bytes);
}

bool command_serve(const struct settings *settings, struct error *err)
{
    block_stop_signals();
    signal(SIGXFSZ, SIG_IGN); /* a result beyond RLIMIT_FSIZE fails its own job */
    log_start(settings->log_format);

    bool ok = check_memory(settings, err) && server_configure(settings, err) && server_listen(err);
    struct freqnorm_context *context = ok ? freqnorm_open(&settings->engine, err) : nullptr;

    ok = context && serve_in_context(settings, context, err);
    freqnorm_close(context);
    server_free();
    return ok;
}

bool command_check_config(const struct settings *settings, struct error *err)
{
    bool ok = freqnorm_check_settings(&settings->engine, err) && check_memory(settings, err) &&
              server_configure(settings, err);

    if (ok) {
        json_t *resolved = json_object();

        params_to_json(settings_table, settings, resolved);
        json_dumpf(resolved, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        putchar('\n');
        json_decref(resolved);
    }
    server_free();
    return ok;
}
