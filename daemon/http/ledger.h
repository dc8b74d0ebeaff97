/* The record of jobs: the open and the recent ones for /v1/jobs, and a log line and metrics for each. */
#pragma once

#include <jansson.h>
#include <netinet/in.h>
#include <sys/queue.h>
#include <time.h>

#include "common/size.h"
#include "problem.h"

/* The server adds one stage to the job's own. */
constexpr int STAGE_SEND = FREQNORM_STAGE_COUNT;
constexpr int RECORD_STAGES = STAGE_SEND + 1;

/* Only the job's own thread changes it, and only through the calls below. */
struct job_record {
    char id[16];
    char *name;        /* the job's; nullptr if memory was short */
    const char *label; /* one of a few, for the metrics */
    char client[INET6_ADDRSTRLEN];
    time_t started;
    int stage;
    double stage_since;
    double seconds[RECORD_STAGES];
    size_t bytes_in, bytes_out;
    int outcome;
    json_t *facts; /* engine and shape, once they are known */
    TAILQ_ENTRY(job_record) link;
};

const char *record_stage_name(int stage);

/* Whether the job was meant for a GPU and ran on the CPU. */
bool record_fell_back(const struct job_record *record);

/* The job starts in FREQNORM_STAGE_QUEUE. */
void ledger_open(struct job_record *record, const struct freqnorm_job *job, const char *client);

void ledger_enter(struct job_record *record, int stage);

/* Enters STAGE_SEND. `seconds` replaces the times so far, and `info` is as for Freqnorm-Info. */
void ledger_reply(struct job_record *record, const double seconds[FREQNORM_STAGE_COUNT], json_t *info,
                  size_t bytes_in, size_t bytes_out);

void ledger_close(struct job_record *record, int outcome);

json_t *ledger_json();
