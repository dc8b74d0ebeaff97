/* The inside of a job, for the files of this folder. */
#pragma once

#include "formats/table.h"
#include "job/array_view.h"
#include "ops/task.h"

static_assert((unsigned)FREQNORM_MASK == PART_MASK && (unsigned)FREQNORM_PART_COUNT == PART_COUNT);

/* A parameter as it was given. The task points at the text. */
struct setting {
    struct setting *next;
    const char *value; /* behind the name */
    char name[];
};

/* The host memory of a job. Each part has one of the first three. */
enum block {
    BLOCK_UNWRAPPED,
    BLOCK_LISTED = PART_COUNT, /* a stand-in for what a probe takes */
    BLOCK_DECODED = 2 * PART_COUNT,
    BLOCK_RESULT = 3 * PART_COUNT,
    BLOCK_WORK,
    BLOCK_PLANS, /* a stand-in, also for the decoders */
    BLOCK_ENCODED,
    BLOCK_DRAFT, /* a stand-in for a picture, or a table before it is text */
    BLOCK_COUNT
};

struct freqnorm_job {
    struct task given; /* with the parameters alone */
    struct setting *settings;
    bool named_as_stack[PART_COUNT];

    /* On arrays. */
    bool has_arrays; /* they are checked, and `task` is prepared for them */
    struct volume arrays[PART_COUNT];
    struct reach reaches[PART_COUNT + 1]; /* the parts, then the result */
    void *callers_result, *stream;

    bool looking_ahead;
    pthread_t planner;
    struct freqnorm_context *planned_for;
    size_t planned_n[3];

    struct freqnorm_context *owner;
    const struct freqnorm_host *host;
    struct freqnorm_block blocks[BLOCK_COUNT];
    struct reading readings[PART_COUNT];
    struct task task;
    bool prepared, light, knows_padding;
    enum format format;
    struct outcome outcome;
    struct writing file;
    struct freqnorm_file shown_file; /* with a list of pieces of its own */
    char *info;
    struct { /* as measured */
        enum format channel_format;
        struct table_needs table_needs;
        size_t info_bytes;
    } zip;

    enum freqnorm_stage stage;
    double stage_start, seconds[FREQNORM_STAGE_COUNT];
};

/* Lends from the heap, with no budget. */
extern const struct freqnorm_host job_heap_host;

/* The value that the parameter of this name was given, or nullptr. */
const char *job_setting(const struct freqnorm_job *job, const char *name);

/* A parameter's value as its table spells it: "tiff" for format=TIF. */
const char *job_usual_spelling(const char *name, const char *value);

/* Fails if the job has no use for the part. */
[[nodiscard]] bool job_check_takes(const struct freqnorm_job *job, int part, struct error *err);

/* Makes `task` from `given` and `arrays`. */
[[nodiscard]] bool job_prepare_arrays(struct freqnorm_job *job, struct error *err);

/* padding_of() a part that lies on a GPU. */
[[nodiscard]] bool job_device_padding(const struct freqnorm_job *job, int part, struct padding *padding,
                                      struct error *err);

/* On the parts' files or, with nullptr, on the job's arrays. `host` is set. */
[[nodiscard]] bool job_carry_out(struct freqnorm_job *job, const struct freqnorm_bytes *parts,
                                 struct placement placement, struct error *err);

/* Forgets the last result; or that and the last inputs. */
void job_drop_result(struct freqnorm_job *job);
void job_start_over(struct freqnorm_job *job);

/* Fails where the parameters for a raw body do not go together. */
[[nodiscard]] bool job_read_options(const struct freqnorm_job *job, enum part part,
                                    struct read_options *options, struct error *err);

/* The one asked for, or that of the input. */
enum format job_result_format(const struct freqnorm_job *job);

/* Checks that the format can hold the result, and sizes BLOCK_ENCODED and BLOCK_DRAFT. */
[[nodiscard]] bool job_measure_file(struct freqnorm_job *job, struct error *err);

/* Makes `file` from BLOCK_RESULT. */
[[nodiscard]] bool job_encode_file(struct freqnorm_job *job, struct error *err);

/* The same two for FORMAT_ZIP, and what they need of a table. */
[[nodiscard]] bool job_measure_zip(struct freqnorm_job *job, struct error *err);
[[nodiscard]] bool job_encode_zip(struct freqnorm_job *job, struct error *err);
[[nodiscard]] bool job_measure_table(const struct freqnorm_job *job, struct table_needs *needs,
                                     struct error *err);
struct table job_table(struct freqnorm_job *job);

/* freqnorm_job_info() as a new object. */
json_t *job_info(const struct freqnorm_job *job);

bool job_is_abandoned(void *job);

/* Waits for freqnorm_job_look_ahead()'s thread. */
void job_join_planner(struct freqnorm_job *job);

/* Gives back the blocks from `first` up to, not with, `end`. */
void job_give_blocks(struct freqnorm_job *job, enum block first, enum block end);
