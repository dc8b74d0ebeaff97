/* The inside of a job, for the files of this folder. */
#pragma once

#include "job/job.h"
#include "ops/task.h"

constexpr int MAX_SETTINGS = 48; /* more than any operation has parameters */

/* The host memory of a job. Each part has one of the first two. */
enum block {
    BLOCK_UNWRAPPED,
    BLOCK_DECODED = PART_COUNT,
    BLOCK_RESULT = 2 * PART_COUNT,
    BLOCK_WORK,
    BLOCK_PLANS, /* a stand-in */
    BLOCK_ENCODED,
    BLOCK_DRAFT, /* a stand-in for a picture, or a table before it is text */
    BLOCK_COUNT
};

struct job {
    struct task given; /* with the parameters alone */
    size_t setting_count;
    struct {
        const struct param *param;
        char *text;
    } settings[MAX_SETTINGS];
    bool named_as_stack[PART_COUNT];

    bool looking_ahead;
    pthread_t planner;
    size_t planned_n[3];

    const struct job_host *host;
    struct job_block blocks[BLOCK_COUNT];
    struct reading readings[PART_COUNT];
    struct task task;
    bool prepared, light, knows_padding;
    enum format format;
    struct outcome outcome;
    struct writing file;

    enum job_stage stage;
    double stage_start, seconds[STAGE_COUNT];
};

/* Fails where the parameters for a raw body do not go together. */
[[nodiscard]] bool job_read_options(const struct job *job, enum part part, struct read_options *options,
                                    struct error *err);

/* The one asked for, or that of the input. */
enum format job_result_format(const struct job *job);

/* Checks that the format can hold the result, and sizes BLOCK_ENCODED and BLOCK_DRAFT. */
[[nodiscard]] bool job_measure_file(struct job *job, struct error *err);

/* Makes `file` from BLOCK_RESULT. */
[[nodiscard]] bool job_encode_file(struct job *job, struct error *err);

bool job_is_abandoned(void *job);

/* Waits for job_look_ahead()'s thread. */
void job_join_planner(struct job *job);

/* Gives back the blocks from `first` up to, not with, `end`. */
void job_give_blocks(struct job *job, enum block first, enum block end);
