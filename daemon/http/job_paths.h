/* The files on the server that a job's query names: its inputs, and the place for its result. */
#pragma once

#include "admission/admission.h"
#include "common/param.h"
#include "storage/destination.h"

/* The most that one job holds open: its parts, a folder and the result. */
constexpr int JOB_PATHS_DESCRIPTORS = FREQNORM_PART_COUNT + 2;

/* The first rows are those of the parts, in their order. */
extern const struct param path_params[];
constexpr int PATH_PARAM_OUT = FREQNORM_PART_COUNT;

struct job_paths {
    struct freqnorm_job *job;
    struct ticket *ticket;
    struct transfer transfer;

    const char *inputs[FREQNORM_PART_COUNT], *output; /* nullptr unless given */
    bool overwrite;
    unsigned given; /* a bit for each row of path_params */

    int input_fds[FREQNORM_PART_COUNT];
    struct stat input_states[FREQNORM_PART_COUNT]; /* as they were when opened */
    struct freqnorm_block blocks[FREQNORM_PART_COUNT];
    struct destination destination;
};

/* `transfer` needs no descriptor. */
struct job_paths job_paths_start(struct freqnorm_job *job, struct ticket *ticket, struct transfer transfer);

/* For a row of path_params. The value ends with a zero byte, and must stay until the result is written. */
[[nodiscard]] bool job_paths_set(struct job_paths *paths, const struct param *param, struct bytes value,
                                 struct error *err);

/* Refuses the paths that cannot be used, and reads nothing. */
[[nodiscard]] bool job_paths_open(struct job_paths *paths, struct error *err);

/* Once the job has all its parameters. It may be called again. */
[[nodiscard]] bool job_paths_choose_format(const struct job_paths *paths, struct error *err);

/* Waits for the inputs' memory, and adds them to the parts that were uploaded. Their bytes are yet to be
 * read. */
[[nodiscard]] bool job_paths_take_memory(struct job_paths *paths,
                                         struct freqnorm_bytes parts[FREQNORM_PART_COUNT], struct error *err);
[[nodiscard]] bool job_paths_read(const struct job_paths *paths, struct error *err);

/* Both are safe at any step, and twice. */
void job_paths_release_inputs(struct job_paths *paths);
void job_paths_close(struct job_paths *paths);
