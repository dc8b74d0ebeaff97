/* The process's engines as the server sees them: start, health, memory. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

enum engine_choice : int { ENGINE_AUTO, ENGINE_CUDA, ENGINE_CPU };
enum fft_choice : int { FFT_AUTO, FFT_CUFFT };

/* The names of those values, then nullptr. */
extern const char *const engine_choice_names[], *const fft_choice_names[];

constexpr int MAX_DEVICES = 16;

struct engine_settings {
    enum engine_choice engine;
    const char *devices;         /* CUDA device numbers such as "0,1", where one may repeat; or "all" */
    int64_t threads;             /* for the CPU engine and the encoders; 0 is one for each CPU */
    int64_t streams;             /* jobs on one GPU at a time, 1 to 16 */
    int64_t device_memory_bytes; /* the most that jobs hold on one GPU; 0 is the whole card */
    double hang_seconds;         /* a GPU that answers nothing for this long has failed */
    enum fft_choice fft;         /* FFT_CUFFT turns the fused transforms off */
};

/* What can be told of the settings without touching a GPU. */
[[nodiscard]] bool engines_check(const struct engine_settings *settings, struct error *err);

/* Also starts the pool of compute threads. Fails if a GPU is there but broken, or is asked for and absent. */
[[nodiscard]] bool engines_start(const struct engine_settings *settings, struct error *err);
void engines_stop();

/* "cuda" or "cpu": the engine that jobs go to first. */
const char *engines_name();

/* One line for the log: which engine, on what, and why. */
const char *engines_summary();

/* False for good, with ERR_DEVICE_FAILED, after a fatal CUDA error or a hang. Never blocks.
 * Only a new process helps then, and it must end without engines_stop(). */
[[nodiscard]] bool engines_healthy(struct error *err);

struct device_usage {
    int number;
    const char *name;
    size_t total_bytes, held_bytes, used_bytes; /* the card's; in our pool; in use by jobs */
    unsigned running, waiting;
};

/* Returns how many devices it filled in. Never blocks on a device. */
size_t engines_usage(struct device_usage usage[MAX_DEVICES]);

/* The jobs that wait for a lane, of any engine. */
unsigned engines_waiting();

/* Gives idle device memory and plans back. It may block on a device. */
void engines_trim();

/* Where a job may run, and where it has been refused. Start with `choice` alone. */
struct placement {
    enum engine_choice choice;
    unsigned tried;
    enum error_code refusal;
};

/* Notes why an engine refused the job, and says whether one is left that it has not tried. */
[[nodiscard]] bool engines_offer_another(struct placement *placement, const struct error *refusal);

/* Plans the transforms of that size ahead, which also fills cuFFT's cache of compiled kernels. */
[[nodiscard]] bool engines_warm(const size_t n[3], struct error *err);

/* Whether the first plan for that size takes long enough to be worth a thread. */
bool engines_plan_slowly(const size_t n[3]);

/* Page-locks host memory so that the GPU copies it at full speed: worth its cost for memory that is pooled.
 * False where there is no GPU or it refuses; the memory then works all the same. */
bool engines_pin(void *memory, size_t bytes);
void engines_unpin(void *memory);
