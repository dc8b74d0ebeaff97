/* freqnorm: frequency-space operations on 3D volumes, on an NVIDIA GPU or the CPU. For C11 and C++.
 *
 * A context owns engines and threads, and serves any number of threads at once. A job is an operation, or a
 * chain of them, with its parameters; it belongs to one thread at a time, and works on arrays or on files.
 *
 * No call prints, ends the process, or changes the thread's current CUDA device. One that can fail returns
 * false or NULL and fills `err`, which may be NULL. Numbers in text have a point, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { FREQNORM_MAX_AXIS_LENGTH = 1 << 24, FREQNORM_MAX_FRAMES = 1 << 20, FREQNORM_MAX_DEVICES = 16 };

/* ---- Errors ---- */

enum freqnorm_code {
    FREQNORM_OK,
    FREQNORM_BAD_PARAMETER,
    FREQNORM_BAD_REQUEST, /* a part is missing or too many, or a call's arguments cannot be used */
    FREQNORM_NOT_FOUND,   /* there is no such operation */
    FREQNORM_TOO_LARGE,
    FREQNORM_UNKNOWN_FORMAT,
    FREQNORM_BAD_VOLUME,
    FREQNORM_OVERFLOW,  /* the result is out of its type's range */
    FREQNORM_ABANDONED, /* see struct freqnorm_host */
    FREQNORM_INTERNAL,
    FREQNORM_BUSY,          /* host memory is short */
    FREQNORM_DEVICE_FULL,   /* others hold the GPU's memory */
    FREQNORM_DEVICE_FAILED, /* see freqnorm_healthy() */
    FREQNORM_FIRST_CALLERS_CODE = 64
};

struct freqnorm_error {
    int code;          /* enum freqnorm_code, or the caller's own if one of its callbacks failed */
    char detail[1024]; /* the cause and the mend, in printable ASCII; it may quote the input */
};

/* ---- What there is ---- */

/* The inputs of a job. */
enum freqnorm_part { FREQNORM_VOLUME, FREQNORM_REFERENCE, FREQNORM_MASK, FREQNORM_PART_COUNT };

const char *freqnorm_part_name(enum freqnorm_part part);

/* The version, and every operation with its parts, parameters, channels and the version of its formulas, as
 * JSON for free(). */
char *freqnorm_describe(void);

/* ---- Contexts ---- */

enum freqnorm_engine { FREQNORM_ENGINE_AUTO, FREQNORM_ENGINE_CUDA, FREQNORM_ENGINE_CPU };
enum freqnorm_fft { FREQNORM_FFT_AUTO, FREQNORM_FFT_CUFFT /* turns the fused transforms off */ };

/* Zero is each field's default. */
struct freqnorm_settings {
    enum freqnorm_engine engine; /* auto: the GPUs, and the CPU for what they cannot hold */
    enum freqnorm_fft fft;
    const char *devices;         /* CUDA device numbers such as "0,1", where one may repeat; or "all" */
    int64_t threads;             /* up to 1024; by default one for each CPU */
    int64_t streams;             /* jobs on one GPU at a time, up to 16; by default 1 */
    int64_t device_memory_bytes; /* the most that jobs hold on one GPU; by default the whole card */
    double hang_seconds;         /* a GPU that answers nothing for this long has failed; by default never */
};

struct freqnorm_context;

/* Fails if a GPU is there but broken, or is asked for and absent. `settings` may be NULL. */
struct freqnorm_context *freqnorm_open(const struct freqnorm_settings *settings, struct freqnorm_error *err);

/* Once no job is using it. A context that is not healthy is left as it is, since its GPU may never answer. */
void freqnorm_close(struct freqnorm_context *context);

/* What can be told of the settings without touching a GPU. */
bool freqnorm_check_settings(const struct freqnorm_settings *settings, struct freqnorm_error *err);

/* False for good after a fatal CUDA error or a hang; only a new process can use that GPU. Never blocks. */
bool freqnorm_healthy(struct freqnorm_context *context, struct freqnorm_error *err);

struct freqnorm_device {
    int number;
    const char *name;
    size_t total_bytes, held_bytes, used_bytes; /* the card's; in the context's pool; in use by jobs */
    unsigned running, waiting;
};

struct freqnorm_state {
    const char *engine;  /* that jobs go to first: "cuda" or "cpu" */
    const char *summary; /* one line: which engine, on what, and why */
    unsigned threads;
    unsigned waiting; /* jobs that wait for room on any engine */
    size_t device_count;
    struct freqnorm_device devices[FREQNORM_MAX_DEVICES];
};

/* Never blocks on a device. The texts last as long as the context. */
struct freqnorm_state freqnorm_state_of(struct freqnorm_context *context);

/* Plans the transforms of a size (x, y, z) ahead, which also fills cuFFT's cache of compiled kernels. */
bool freqnorm_warm(struct freqnorm_context *context, const size_t n[3], struct freqnorm_error *err);

/* Gives idle device memory and plans back. It may block on a device. */
void freqnorm_trim(struct freqnorm_context *context);

/* Page-locks host memory so that a GPU copies it at full speed: worth its cost for memory that is reused.
 * False where there is no GPU or it refuses; the memory then works all the same. */
bool freqnorm_pin(struct freqnorm_context *context, void *memory, size_t bytes);
void freqnorm_unpin(struct freqnorm_context *context, void *memory);

/* ---- Jobs ---- */

struct freqnorm_job;

/* `operation` is a name such as "riesz", or a chain such as "filter,monogenic". */
struct freqnorm_job *freqnorm_job_create(const char *operation, struct freqnorm_error *err);

/* Gives back all that the job holds, the texts and the file that it has handed out included. */
void freqnorm_job_free(struct freqnorm_job *job);

/* Copies both texts. Fails on an unknown or repeated name and on a bad value, and leaves the job as it was.
 */
bool freqnorm_job_set(struct freqnorm_job *job, const char *name, const char *value,
                      struct freqnorm_error *err);

enum freqnorm_need { FREQNORM_UNUSED, FREQNORM_OPTIONAL, FREQNORM_REQUIRED };

enum freqnorm_need freqnorm_job_needs(const struct freqnorm_job *job, enum freqnorm_part part);

/* For logs and file names: made of the library's own names, not of the text that created the job. */
const char *freqnorm_job_name(const struct freqnorm_job *job);

/* For counting: the one operation's name, or "chain". It outlives the job. */
const char *freqnorm_job_label(const struct freqnorm_job *job);

/* A JSON object with all that is known so far: shape, engine, counts and the parameters as resolved. It holds
 * no text from the input, and lasts until the next call. */
const char *freqnorm_job_info(struct freqnorm_job *job);

/* ---- A job on arrays ---- */

// clang-format off
enum freqnorm_type {
    FREQNORM_UINT8, FREQNORM_INT8, FREQNORM_UINT16, FREQNORM_INT16, FREQNORM_UINT32, FREQNORM_INT32,
    FREQNORM_UINT64, FREQNORM_INT64, FREQNORM_FLOAT16, FREQNORM_FLOAT32, FREQNORM_FLOAT64,
    FREQNORM_COMPLEX64 /* of results only */
};
// clang-format on

/* Sample (x, y, z) of frame t is at data + x strides[0] + y strides[1] + z strides[2] + t frame_stride.
 * Strides are in bytes, and may be negative or 0. On a device, they and `data` are multiples of a sample. */
struct freqnorm_array {
    const void *data; /* NULL for a part that is not given */
    enum freqnorm_type type;
    bool on_device;
    size_t n[3];
    ptrdiff_t strides[3];
    size_t frames; /* volumes that are each processed on their own; 0 counts as 1 */
    ptrdiff_t frame_stride;
    double spacing[3]; /* of the voxels; 0 where it is not known */
};

/* Sets the sizes and strides from an array's axes, slowest first, by the rules for an npy file. `frames` is
 * that parameter's value, or NULL. */
bool freqnorm_array_set_axes(struct freqnorm_array *array, size_t count, const size_t *lengths,
                             const ptrdiff_t *strides, const char *frames, struct freqnorm_error *err);

/* A result is dense: [channel][frame][z][y][x]. A table has no channels and no bytes. */
struct freqnorm_shape {
    enum freqnorm_type type;
    size_t n[3], frames, channels;
    const char *const *channel_names; /* until the job is next changed or prepared */
    size_t bytes;
};

/* Takes the first `count` parts, in the order of enum freqnorm_part, and tells the result's shape. Their
 * samples are read only by freqnorm_job_compute(). It may be called again, for other arrays. */
bool freqnorm_job_prepare(struct freqnorm_job *job, const struct freqnorm_array *parts, size_t count,
                          struct freqnorm_shape *shape, struct freqnorm_error *err);

struct freqnorm_host;

struct freqnorm_result {
    void *data; /* aligned to an element, and apart from the inputs; unused for a table */
    size_t bytes;
    bool on_device;
    /* If any array is on a device, the job runs on that GPU, behind the work on this cudaStream_t. NULL is
     * the legacy default stream. */
    void *stream;
    const struct freqnorm_host *host; /* optional, as for freqnorm_job_convert() */
};

/* The host that NULL stands for, to which a caller may add callbacks such as `abandoned`. */
const struct freqnorm_host *freqnorm_heap_host(void);

/* Returns once the result is whole, because only then is it known whether the samples were of any use. It may
 * be called again, for new samples in the same arrays. For a table `result` may be NULL. */
bool freqnorm_job_compute(struct freqnorm_job *job, struct freqnorm_context *context,
                          const struct freqnorm_result *result, struct freqnorm_error *err);

/* The table that was last computed, as JSON; or NULL. */
const char *freqnorm_job_table(const struct freqnorm_job *job);

/* ---- A job on files ---- */

struct freqnorm_bytes {
    const unsigned char *data;
    size_t size;
};

enum freqnorm_stage {
    FREQNORM_STAGE_RECEIVE, /* the caller's own */
    FREQNORM_STAGE_DECODE,
    FREQNORM_STAGE_QUEUE,
    FREQNORM_STAGE_PLAN,
    FREQNORM_STAGE_COMPUTE,
    FREQNORM_STAGE_ENCODE,
    FREQNORM_STAGE_COUNT
};

/* A block of host memory that a job asks for. One of 0 bytes stays NULL. */
struct freqnorm_block {
    size_t bytes;
    bool for_device; /* a GPU copies to or from it, so pinning pays */
    bool stand_in;   /* never used: it keeps room for as much memory from the heap */
    void *memory;    /* aligned to 64 bytes or more */
};

/* For a caller that keeps a budget and a queue of its own. Only `take` and `give` must be set. */
struct freqnorm_host {
    void *context;
    /* Lends all the blocks or none, waiting for room if need be. A job calls it with `last` false at most
     * twice for each part, and then once with `last` true. It may start over, after giving all back. */
    bool (*take)(void *context, struct freqnorm_block *blocks, size_t count, bool last,
                 struct freqnorm_error *err);
    void (*give)(void *context, void *memory);
    /* Polled while the job waits, and between its steps. True ends it with FREQNORM_ABANDONED. */
    bool (*abandoned)(void *context);
    /* Polled while the job waits for room on an engine, as it has for `seconds`. It fails to end the wait. */
    bool (*may_wait)(void *context, double seconds, struct freqnorm_error *err);
    void (*entered)(void *context, enum freqnorm_stage stage);
    size_t max_bytes; /* the most that take() could ever lend; 0 for no limit */
};

struct freqnorm_file {
    const struct freqnorm_bytes *pieces; /* the file is these, one after the other */
    size_t piece_count, size;
    const char *ending, *media_type;
};

/* Optional: the name of a part's file, whose ending may mark a stack of images. */
void freqnorm_job_name_part(struct freqnorm_job *job, enum freqnorm_part part, const char *file_name);

/* Optional, after the parameters: sets `format` by the ending of the result's name, or checks it by that. */
bool freqnorm_job_name_result(struct freqnorm_job *job, const char *file_name, struct freqnorm_error *err);

/* Optional and cheap: given the start of the volume while the rest arrives, plans its transforms in the
 * background. The job is then using the context until it is freed. */
void freqnorm_job_look_ahead(struct freqnorm_job *job, struct freqnorm_context *context,
                             struct freqnorm_bytes start);

/* From files in memory, which can be released on return, to a file that the job holds. A part that is not
 * given has no data. `host` must outlive the job; with NULL, memory comes from the heap. */
const struct freqnorm_file *freqnorm_job_convert(struct freqnorm_job *job, struct freqnorm_context *context,
                                                 const struct freqnorm_bytes parts[FREQNORM_PART_COUNT],
                                                 const struct freqnorm_host *host,
                                                 struct freqnorm_error *err);

/* Whether it is so little work that it may pass others. Known by the time of the last take(). */
bool freqnorm_job_is_light(const struct freqnorm_job *job);

double freqnorm_job_seconds(const struct freqnorm_job *job, enum freqnorm_stage stage);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
