/* Who does the jobs: a server, or the library in this process. */
#pragma once

#include "batch/plan.h"

struct worker {
    /* Gives what holds "formulas". If every job would fail, it stops the batch and gives nullptr. */
    const json_t *(*start)(const struct options *options);
    /* Writes the result to `draft`, and fills in the entry's checksums and `resolved`. Gives nullptr, or the
     * cause of the failure; it may also stop the batch. `*lane` is the calling thread's, and starts as
     * nullptr. */
    const char *(*work)(void **lane, struct job *job, const char *draft);
    void (*end_lane)(void *lane);
    void (*end)();
};

extern const struct worker remote_worker, local_worker;

/* For a worker: the parameters in a job's info, which may be nullptr. */
const char *resolved_parameters(const char *info);

/* For a worker: stops the batch, by errno, and gives the cause. */
const char *cannot_write(const char *draft);

/* For a worker: as long as the server asks, or a time that grows with the tries so far. */
void pause_before_retry(unsigned tries, const char *retry_after);

struct tally {
    size_t done, failed;
};

struct tally run_jobs(const struct options *options, const struct worker *worker,
                      const struct journal *journal, const struct list *jobs);

const char *duration_text(double seconds);
