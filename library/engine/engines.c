/* The process's engines: which there are, which one a job gets, and whether they still work. */
#include "engine/engines.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/param.h"
#include "base/volume.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/cuda/cuda_engine.h"
#include "engine/plans.h"

const char *const engine_choice_names[] = { "auto", "cuda", "cpu", nullptr };
const char *const fft_choice_names[] = { "auto", "cufft", nullptr };

/* The GPUs, then the CPU if it may be used. */
static struct engine engines[MAX_DEVICES + 1];
static size_t gpu_count, engine_count;
static double hang_seconds;
static char summary[1024];

static pthread_mutex_t failure_lock = PTHREAD_MUTEX_INITIALIZER;
static char failure[256];
static atomic_bool failed;

static struct engine *next_engine(unsigned lanes)
{
    struct engine *engine = &engines[engine_count];
    pthread_condattr_t monotonic;

    memset(engine, 0, sizeof *engine);
    engine->lane_count = lanes < MAX_LANES ? 1 + lanes : MAX_LANES;
    for (unsigned i = 0; i < engine->lane_count; i++)
        engine->lanes[i].engine = engine;
    TAILQ_INIT(&engine->waiters);
    TAILQ_INIT(&engine->idle_plans);
    pthread_mutex_init(&engine->lock, nullptr);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&engine->changed, &monotonic);
    return engine;
}

/* The count of numbers in `devices`; 0 for "all", -1 if it is neither. */
static int parse_devices(const char *devices, int numbers[MAX_DEVICES])
{
    if (!strcmp(devices, "all"))
        return 0;
    for (int count = 0; count < MAX_DEVICES; devices++) {
        char *end;
        long number = strtol(devices, &end, 10);

        if (end == devices || number < 0 || number > INT_MAX || (*end && *end != ','))
            break;
        numbers[count++] = (int)number;
        if (!*end)
            return count;
        devices = end;
    }
    return -1;
}

bool engines_check(const struct engine_settings *settings, struct error *err)
{
    int numbers[MAX_DEVICES];

    if (parse_devices(settings->devices, numbers) < 0)
        return fail(err, ERR_BAD_PARAMETER,
                    "devices must be 'all', or up to %d numbers with commas between, not '%.80s'",
                    MAX_DEVICES, settings->devices);
    if (settings->engine == ENGINE_CUDA ? !FREQNORM_CUDA : settings->engine == ENGINE_CPU && !FREQNORM_CPU)
        return fail(err, ERR_BAD_PARAMETER, "engine %s was left out when this program was built",
                    engine_choice_names[settings->engine]);
    return true;
}

#if FREQNORM_CUDA
/* Leaves `why_not` if there are none. */
[[nodiscard]] static bool start_gpus(const struct engine_settings *settings, const char **why_not,
                                     struct error *err)
{
    int numbers[MAX_DEVICES], listed = parse_devices(settings->devices, numbers), present;

    *why_not = "there is no NVIDIA device";
    if (!cuda_count_devices(&present, err))
        return false;
    for (int i = 0; present > 0 && i < (listed ? listed : present) && i < MAX_DEVICES; i++) {
        int number = listed ? numbers[i] : i;

        if (number >= present)
            return fail(err, ERR_BAD_PARAMETER, "devices lists %d, and this machine's GPUs are 0 to %d",
                        number, present - 1);
        if (!cuda_engine_start(next_engine((unsigned)settings->streams), number, settings, err))
            return false;
        gpu_count = ++engine_count;
    }
    return true;
}

bool engines_pin(void *memory, size_t bytes)
{
    return gpu_count > 0 && !failed && cuda_pin(&engines[0], memory, bytes);
}

void engines_unpin(void *memory)
{
    if (gpu_count > 0 && !failed)
        cuda_unpin(&engines[0], memory);
}

bool engines_plan_slowly(const size_t n[3])
{
    return gpu_count > 0 && cuda_plans_with_cufft(&engines[0], n);
}
#else
[[nodiscard]] static bool start_gpus(const struct engine_settings *settings, const char **why_not,
                                     struct error *err)
{
    *why_not = "this program was built without CUDA";
    return true;
}

bool engines_pin(void *memory, size_t bytes)
{
    return false;
}

void engines_unpin(void *memory)
{
}

bool engines_plan_slowly(const size_t n[3])
{
    return false;
}
#endif

static void summarise(const char *why_not_gpu)
{
    char cards[768] = "";

    for (size_t i = 0; i < gpu_count; i++)
        list_append(cards, sizeof cards, engines[i].name);
    if (gpu_count > 0)
        snprintf(summary, sizeof summary, "engine cuda on %s", cards);
    else
        snprintf(summary, sizeof summary, "engine cpu with %u threads, because %s", parallel_threads(),
                 why_not_gpu);
}

bool engines_start(const struct engine_settings *settings, struct error *err)
{
    const char *why_not_gpu = "the settings ask for it";
    bool started = engines_check(settings, err) &&
                   (settings->engine == ENGINE_CPU || start_gpus(settings, &why_not_gpu, err));

    hang_seconds = settings->hang_seconds;
    parallel_start((unsigned)settings->threads);
#if FREQNORM_CPU
    /* Several jobs at once, because a small one has work for one thread only. */
    if (started && settings->engine != ENGINE_CUDA) {
        cpu_engine_start(next_engine(parallel_threads() + 1));
        engine_count++;
    }
#endif
    if (started && engine_count == 0)
        started = fail(err, ERR_DEVICE_FAILED, "engine %s cannot start: %s",
                       engine_choice_names[settings->engine], why_not_gpu);
    if (started)
        summarise(why_not_gpu);
    else
        engines_stop();
    return started;
}

void engines_stop()
{
    for (gpu_count = 0; engine_count > 0;) {
        struct engine *engine = &engines[--engine_count];

        plans_trim(engine, 0);
        engine->backend->stop(engine);
    }
    parallel_stop();
}

const char *engines_name()
{
    return engines[0].backend->name;
}

const char *engines_summary()
{
    return summary;
}

void engines_fail(const char *cause)
{
    pthread_mutex_lock(&failure_lock);
    if (!failed)
        snprintf(failure, sizeof failure, "%s", cause);
    failed = true;
    pthread_mutex_unlock(&failure_lock);
}

void engine_watch(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    if (engine->watched_calls++ == 0 && !engine->backend->shares_host_memory)
        engine->watched_since = clock_seconds();
    pthread_mutex_unlock(&engine->lock);
}

void engine_unwatch(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    engine->watched_since = --engine->watched_calls > 0 && engine->watched_since > 0 ? clock_seconds() : 0;
    pthread_mutex_unlock(&engine->lock);
}

static void check_watch(double since)
{
    if (since > 0 && clock_seconds() - since > hang_seconds)
        engines_fail("it has not answered for hang_seconds");
}

bool engines_healthy(struct error *err)
{
    for (size_t i = 0; i < engine_count; i++) {
        check_watch(engines[i].watched_since);
        for (unsigned lane = 0; lane < engines[i].lane_count; lane++)
            check_watch(engines[i].lanes[lane].watched_since);
    }
    return !failed || fail(err, ERR_DEVICE_FAILED,
                           "the GPU failed (%s); the server is restarting, so try again", failure);
}

size_t engines_usage(struct device_usage usage[MAX_DEVICES])
{
    for (size_t i = 0; i < gpu_count; i++) {
        struct engine *engine = &engines[i];

        pthread_mutex_lock(&engine->lock);
        usage[i] = (struct device_usage){ engine->number,     engine->name,       engine->total_bytes,
                                          engine->held_bytes, engine->used_bytes, engine->running,
                                          engine->waiting };
        pthread_mutex_unlock(&engine->lock);
    }
    return gpu_count;
}

unsigned engines_waiting()
{
    unsigned waiting = 0;

    for (size_t i = 0; i < engine_count; i++) {
        pthread_mutex_lock(&engines[i].lock);
        waiting += engines[i].waiting;
        pthread_mutex_unlock(&engines[i].lock);
    }
    return waiting;
}

void engines_trim()
{
    for (size_t i = 0; i < engine_count && !failed; i++) {
        plans_trim(&engines[i], 0);
        engine_watch(&engines[i]);
        engines[i].backend->trim(&engines[i]);
        engine_unwatch(&engines[i]);
    }
}

/* The least loaded GPU that the job has not tried, and after those the CPU. */
static struct engine *next_choice(const struct placement *placement)
{
    struct engine *best = nullptr;

    for (size_t i = 0; placement->choice != ENGINE_CPU && i < gpu_count; i++)
        if (!(placement->tried >> i & 1) && (!best || engines[i].jobs < best->jobs))
            best = &engines[i];
    if (!best && placement->choice != ENGINE_CUDA && engine_count > gpu_count &&
        !(placement->tried >> gpu_count & 1))
        best = &engines[gpu_count];
    return best;
}

bool engines_offer_another(struct placement *placement, const struct error *refusal)
{
    placement->refusal = refusal->code;
    return next_choice(placement) != nullptr;
}

struct engine *engines_pick(struct placement *placement, struct error *err)
{
    struct engine *engine = next_choice(placement);

    if (!engine) {
        error_set(err, ERR_BAD_PARAMETER, "engine=%s is not available on this server; leave `engine` out",
                  engine_choice_names[placement->choice]);
        return nullptr;
    }
    placement->tried |= 1U << (engine - engines);
    engine->jobs++;
    return engine;
}

bool engines_warm(const size_t n[3], struct error *err)
{
    struct engine *engine = &engines[0];

    if (size_max(n[0], size_max(n[1], n[2])) > MAX_AXIS_LENGTH)
        return fail(err, ERR_TOO_LARGE, "%zux%zux%zu is too large for %s", n[0], n[1], n[2], engine->name);

    struct plan *plan = plan_borrow(engine, (int32_t[]){ (int32_t)n[0], (int32_t)n[1], (int32_t)n[2] }, err);

    if (plan)
        plan_return(engine, plan);
    return plan != nullptr;
}
