/* Times a recipe on the GPU without the copies over PCIe. Reads lines `OP NX NY NZ [name=value]...` or
 * `write_bandwidth`, and answers each with a line of JSON. With the argument `cufft` the fused transform is
 * off.
 *
 * It is the library's own code on arrays that are on the device, with a backend that leaves tables there and
 * does not wait at the end of a frame: the runs follow each other on the stream as a peer's do. OP may be a
 * chain. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "ops/task.h"

/* Rounds are as long as the peers' in stopwatch.py. */
constexpr int ROUNDS = 7;
constexpr int MAX_RUNS_A_ROUND = 50;
constexpr int CHANNEL_ALIGNMENT = 512;
constexpr double ROUND_SECONDS = 0.005;

static struct freqnorm_context *owner;
static struct backend resident;

static void check(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "device_time: %s\n", what);
        exit(1);
    }
}

static void *device_memory(size_t bytes)
{
    void *memory;

    check(cudaMalloc(&memory, bytes) == cudaSuccess, "the GPU is out of memory");
    return memory;
}

[[nodiscard]] static bool finish_later(struct lane *lane, struct error *err)
{
    lane->watched_since = 0;
    return true;
}

/* As a peer's pool of memory would, at no cost on the stream. */
[[nodiscard]] static bool allocate_once(struct lane *lane, size_t bytes, void **memory, struct error *err)
{
    static void *kept;
    static size_t kept_bytes;

    if (bytes > kept_bytes) {
        cudaFree(kept);
        kept = device_memory(kept_bytes = bytes);
    }
    *memory = kept;
    return true;
}

static void keep(struct lane *lane, void *memory)
{
}

static void skip_copy(struct lane *lane, void *to, const void *from, size_t bytes)
{
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_round(void (*step)(void *context), void *context, int runs)
{
    double start = clock_seconds();

    for (int i = 0; i < runs; i++)
        step(context);
    check(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess, "a kernel failed");
    return (clock_seconds() - start) / runs;
}

/* The median over the rounds, after a run that warms up. */
static double seconds_each(void (*step)(void *context), void *context)
{
    double seconds[ROUNDS];

    time_round(step, context, 1);

    int runs = (int)fmin(fmax(round(ROUND_SECONDS / time_round(step, context, 1)), 2), MAX_RUNS_A_ROUND);

    for (int round = 0; round < ROUNDS; round++)
        seconds[round] = time_round(step, context, runs);
    qsort(seconds, ROUNDS, sizeof *seconds, by_value);
    return seconds[ROUNDS / 2];
}

static struct volume noise_volume(const size_t n[3], uint32_t seed)
{
    size_t count = voxel_count(n);
    float *noise = malloc(count * sizeof *noise);
    void *on_device = device_memory(count * sizeof *noise);

    check(noise, "out of memory");
    for (size_t i = 0; i < count; i++)
        noise[i] = hashed_noise((uint32_t)i + seed);
    check(cudaMemcpy(on_device, noise, count * sizeof *noise, cudaMemcpyDefault) == cudaSuccess,
          "a copy failed");
    free(noise);
    return (struct volume){ .n = { n[0], n[1], n[2] },
                            .frames = 1,
                            .geometry = geometry_unknown(),
                            .type = SAMPLE_F32,
                            .slope = 1,
                            .on_device = true,
                            .data = on_device,
                            .stride_bytes = { 4, 4 * n[0], 4 * n[0] * n[1] } };
}

/* Kept from one line to the next while the size stays. */
static const struct volume *noise_part(enum part part, const size_t n[3])
{
    static struct volume volumes[PART_COUNT];

    if (memcmp(volumes[part].n, n, sizeof volumes[part].n) != 0) {
        cudaFree((void *)volumes[part].data);
        volumes[part] = noise_volume(n, (uint32_t)part << 30);
    }
    return &volumes[part];
}

static void read_task(struct task *task, char *line)
{
    struct error err;
    size_t n[3];

    check(task_start(task, strsep(&line, " "), &err), err.detail);
    for (int axis = 0; axis < 3; axis++) {
        check(line, "a size is missing");
        n[axis] = strtoul(strsep(&line, " "), nullptr, 10);
        check(n[axis] > 0, "a size is not a number");
    }
    while (line && *line) {
        char *value = strsep(&line, " ");
        const char *name = strsep(&value, "=");

        check(value, "a parameter has no value");
        check(task_set(task, name, value, &err), err.detail);
    }
    for (int part = PART_VOLUME; part <= PART_REFERENCE; part++) {
        task->has[part] = task->parts[part] != PART_UNUSED;
        if (task->has[part])
            task->volumes[part] = *noise_part(part, n);
    }
    task->wants_table = task->operation->domain == DOMAIN_TABLE;
    check(task_prepare(task, &err), err.detail);
    task->channel_stride = size_round_up(task->channel_stride, CHANNEL_ALIGNMENT);
    task->work.result_on_device = true;
}

struct performance {
    struct run *run;
    void *result;
};

static void perform(void *context)
{
    struct performance *performance = context;
    struct error err;

    check(run_perform(performance->run, nullptr, performance->result, &(struct patience){}, &err),
          err.detail);
}

static void time_task(char *line)
{
    struct task task;
    struct error err;

    read_task(&task, line);

    struct performance performance = {
        .run = run_plan(&task.work, &(struct placement){ .owner = owner, .choice = ENGINE_CUDA }, &err)
    };

    check(performance.run, err.detail);

    performance.result = device_memory(task.channel_stride * size_max(task.result.channels, 1));

    double seconds = seconds_each(perform, &performance);

    printf("{\"ms\": %.5f, \"fft\": \"%s\"}\n", 1e3 * seconds, run_outcome(performance.run)->fft);
    run_free(performance.run);

    cudaFree(performance.result);
}

constexpr size_t FILL_BYTES = (size_t)2 << 30;

static void fill(void *memory)
{
    cudaMemsetAsync(memory, 0x5a, FILL_BYTES, nullptr);
}

static void time_writes()
{
    void *memory = device_memory(FILL_BYTES);

    printf("{\"bytes_per_second\": %.6g}\n", (double)FILL_BYTES / seconds_each(fill, memory));
    cudaFree(memory);
}

int main(int argc, char **argv)
{
    struct freqnorm_settings settings = { .engine = FREQNORM_ENGINE_CUDA,
                                          .devices = "0",
                                          .threads = 1,
                                          .streams = 1,
                                          .hang_seconds = 60,
                                          .fft = argc > 1 && !strcmp(argv[1], "cufft") ? FREQNORM_FFT_CUFFT
                                                                                       : FREQNORM_FFT_AUTO };
    struct error err;
    char line[1024];

    owner = freqnorm_open(&settings, &err);
    check(owner, err.detail);

    struct engine *engine = engines_pick(&(struct placement){ .owner = owner, .choice = ENGINE_CUDA }, &err);

    resident = *engine->backend;
    resident.allocate = allocate_once;
    resident.release = keep;
    resident.download = skip_copy;
    resident.finish = finish_later;
    engine->backend = &resident;
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (!strcmp(line, "write_bandwidth"))
            time_writes();
        else
            time_task(line);
        fflush(stdout);
    }
    freqnorm_close(owner);
    return 0;
}
