/* One job from parameters and files to a file, the same for the server and for `freqnormd run`. */
#pragma once

#include <jansson.h>

#include "formats/format.h"
#include "ops/operation.h"

enum job_stage {
    STAGE_RECEIVE,
    STAGE_DECODE,
    STAGE_QUEUE,
    STAGE_PLAN,
    STAGE_COMPUTE,
    STAGE_ENCODE,
    STAGE_COUNT
};

extern const char *const job_stage_names[STAGE_COUNT];

/* A block of host memory that a job asks for. One of 0 bytes stays nullptr. */
struct job_block {
    size_t bytes;
    bool for_device; /* the GPU copies to or from it, so pinning pays */
    bool stand_in;   /* never used: it keeps room for as much memory from the heap */
    void *memory;    /* aligned to 64 bytes or more */
};

/* What the caller does for a running job. */
struct job_host {
    void *context;
    /* Lends all the blocks or none, waiting for room if need be. A job calls it with `last` false at most
     * twice for each part, and then once with `last` true. It may start over, but only after giving all back.
     */
    bool (*take)(void *context, struct job_block *blocks, size_t count, bool last, struct error *err);
    void (*give)(void *context, void *memory);
    /* Polled while the job waits and between its steps. May be nullptr. */
    bool (*abandoned)(void *context);
    /* Polled while the job waits for a lane, as it has for `seconds`. It fails to end the wait. May be
     * nullptr. */
    bool (*may_wait)(void *context, double seconds, struct error *err);
    /* Told when the job enters a stage. May be nullptr. */
    void (*entered)(void *context, enum job_stage stage);
    size_t max_bytes; /* the most that take() could ever lend; 0 for no limit */
};

/* Lends from the heap, with no budget. */
extern const struct job_host job_heap_host;

struct job;

/* nullptr if memory is short. */
struct job *job_create(const struct operation *operation);

/* Copies the text. Fails on an unknown or repeated name and on a bad value. */
[[nodiscard]] bool job_set(struct job *job, const char *name, const char *value, struct error *err);

/* Optional: the name of a part's file, whose ending may mark a stack of images. It is not kept. */
void job_name_part(struct job *job, enum part part, const char *file_name);

/* A parameter's value as its table spells it: "tiff" for format=TIF. */
const char *job_usual_spelling(const char *name, const char *value);

/* Optional and cheap: given the start of the volume while the rest arrives, plans its transforms in the
 * background. */
void job_look_ahead(struct job *job, struct bytes start);

/* Runs on the calling thread. A part that was not sent has nullptr data. The parts are only read, and can be
 * released on return. `host` must outlive the job. */
[[nodiscard]] bool job_run(struct job *job, const struct bytes parts[PART_COUNT], const struct job_host *host,
                           struct error *err);

/* Whether it is little work. Known by the time of the last take(). */
bool job_is_light(const struct job *job);

/* After a job_run() that succeeded. */
const struct writing *job_file(const struct job *job);
enum format job_format(const struct job *job);
const char *job_file_ending(const struct job *job);

/* A new object with all that is known so far, for Freqnorm-Info; the caller adds `job`. It holds no text from
 * the input. */
json_t *job_info(const struct job *job);

/* STAGE_RECEIVE is the caller's to time, and is 0 here. */
double job_stage_seconds(const struct job *job, enum job_stage stage);

/* Gives back every block that the job still holds. */
void job_free(struct job *job);
