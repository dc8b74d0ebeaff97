/* Opens a context's engines, and closes them. */
#include "engine/context.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "common/param.h"
#include "engine/call.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/cuda/cuda_engine.h"
#include "engine/plans.h"

constexpr int MAX_THREADS = 1024;

static struct engine *next_engine(struct freqnorm_context *context, unsigned lanes)
{
    struct engine *engine = &context->engines[context->engine_count];
    pthread_condattr_t monotonic;

    engine->owner = context;
    engine->threads = context->threads;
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
static int parse_devices(const char *devices, int numbers[FREQNORM_MAX_DEVICES])
{
    if (!devices || !strcmp(devices, "all"))
        return 0;
    for (int count = 0; count < FREQNORM_MAX_DEVICES; devices++) {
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

bool freqnorm_check_settings(const struct freqnorm_settings *settings, struct error *err)
{
    int numbers[FREQNORM_MAX_DEVICES];

    BEGIN_CALL_WITH(nullptr, err);
    if (!settings)
        return true;
    if ((unsigned)settings->engine > FREQNORM_ENGINE_CPU || (unsigned)settings->fft > FREQNORM_FFT_CUFFT)
        return fail(err, ERR_BAD_PARAMETER, "engine and fft must be values of their enums");
    if (settings->threads < 0 || settings->threads > MAX_THREADS || settings->streams < 0 ||
        settings->streams >= MAX_LANES || settings->device_memory_bytes < 0 || !(settings->hang_seconds >= 0))
        return fail(err, ERR_BAD_PARAMETER,
                    "threads may be %d at most and streams %d, and no setting is negative", MAX_THREADS,
                    MAX_LANES - 1);
    if (parse_devices(settings->devices, numbers) < 0)
        return fail(err, ERR_BAD_PARAMETER,
                    "devices must be 'all', or up to %d numbers with commas between, not '%.80s'",
                    FREQNORM_MAX_DEVICES, settings->devices);
    if (settings->engine == FREQNORM_ENGINE_CUDA ? !FREQNORM_CUDA
                                                 : settings->engine == FREQNORM_ENGINE_CPU && !FREQNORM_CPU)
        return fail(err, ERR_BAD_PARAMETER, "engine %s was left out when this program was built",
                    engine_choice_names[settings->engine]);
    return true;
}

/* Leaves `why_not` if there are none. */
[[nodiscard]] static bool start_gpus(struct freqnorm_context *context,
                                     const struct freqnorm_settings *settings, const char **why_not,
                                     struct error *err)
{
#if FREQNORM_CUDA
    int numbers[FREQNORM_MAX_DEVICES], listed = parse_devices(settings->devices, numbers), present;
    unsigned lanes = settings->streams ? (unsigned)settings->streams : 1;

    *why_not = "there is no NVIDIA device";
    if (!cuda_count_devices(&present, err))
        return false;
    if (present > 0)
        context->device_switch = cuda_device_switch();

    BEGIN_CALL(context);
    for (int i = 0; present > 0 && i < (listed ? listed : present) && i < FREQNORM_MAX_DEVICES; i++) {
        int number = listed ? numbers[i] : i;

        if (number >= present)
            return fail(err, ERR_BAD_PARAMETER, "devices lists %d, and this machine's GPUs are 0 to %d",
                        number, present - 1);
        if (!cuda_engine_start(next_engine(context, lanes), number, settings, err))
            return false;
        context->gpu_count = ++context->engine_count;
    }
#else
    *why_not = "this program was built without CUDA";
#endif
    return true;
}

static void summarise(struct freqnorm_context *context, const char *why_not_gpu)
{
    char cards[768] = "";

    for (size_t i = 0; i < context->gpu_count; i++)
        list_append(cards, sizeof cards, context->engines[i].name);
    if (context->gpu_count > 0)
        snprintf(context->summary, sizeof context->summary, "engine cuda on %s", cards);
    else
        snprintf(context->summary, sizeof context->summary, "engine cpu with %u threads, because %s",
                 parallel_threads(context->threads), why_not_gpu);
}

[[nodiscard]] static bool start_engines(struct freqnorm_context *context,
                                        const struct freqnorm_settings *settings, struct error *err)
{
    const char *why_not_gpu = "the settings ask for it";

    if (settings->engine != FREQNORM_ENGINE_CPU && !start_gpus(context, settings, &why_not_gpu, err))
        return false;
#if FREQNORM_CPU
    /* Several jobs at once, because a small one has work for one thread only. */
    if (settings->engine != FREQNORM_ENGINE_CUDA) {
        cpu_engine_start(next_engine(context, parallel_threads(context->threads) + 1));
        context->engine_count++;
    }
#endif
    summarise(context, why_not_gpu);
    return context->engine_count > 0 || fail(err, ERR_DEVICE_FAILED, "engine %s cannot start: %s",
                                             engine_choice_names[settings->engine], why_not_gpu);
}

struct freqnorm_context *freqnorm_open(const struct freqnorm_settings *settings, struct error *err)
{
    static const struct freqnorm_settings defaults = {};

    BEGIN_CALL_WITH(nullptr, err);
    settings = settings ? settings : &defaults;
    if (!freqnorm_check_settings(settings, err))
        return nullptr;

    struct freqnorm_context *context = calloc(1, sizeof *context);

    if (!context) {
        error_set(err, ERR_BUSY, "out of memory");
        return nullptr;
    }
    pthread_mutex_init(&context->health.lock, nullptr);
    context->health.hang_seconds = settings->hang_seconds;
    context->threads = parallel_start((unsigned)settings->threads);
    if (start_engines(context, settings, err))
        return context;
    freqnorm_close(context);
    return nullptr;
}

void freqnorm_close(struct freqnorm_context *context)
{
    if (!freqnorm_healthy(context, nullptr))
        return;

    BEGIN_CALL(context);
    while (context->engine_count > 0) {
        struct engine *engine = &context->engines[--context->engine_count];

        plans_trim(engine, 0);
        engine->backend->stop(engine);
    }
    parallel_stop(context->threads);
    free(context);
}
