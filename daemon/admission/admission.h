/* The budget of host memory, and the queue of jobs that wait for their share of it. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "common/size.h"
#include "problem.h"

struct admission_limits {
    int64_t memory_bytes;
    int64_t max_jobs;    /* tickets that are open at a time */
    int64_t max_running; /* jobs between their last take and admission_computed() */
    double max_wait_seconds;
};

enum ticket_phase {
    TICKET_GATHERING, /* will ask for more, so what it holds does not come back by itself */
    TICKET_RUNNING,   /* has all that it needs */
    TICKET_COMPUTED
};

/* One job's place in the queue. The caller sets the first two fields and zeroes the rest. */
struct ticket {
    /* Polled during a wait. It fails to end the wait. */
    bool (*keep_waiting)(void *context, struct error *err);
    void *context;

    bool light; /* little work, so it may pass others */
    double waited_seconds;
    enum ticket_phase phase;
    size_t held_bytes, wanted_bytes;
    bool waiting, wants_last, turned_away;
    bool passed; /* was served out of turn, and has not had its turn since */
    pthread_cond_t decided;
    TAILQ_ENTRY(ticket) link;
};

struct admission_usage {
    size_t held_bytes;
    unsigned jobs, waiting, running;
    double idle_seconds; /* since the last job ended; 0 while there is one */
};

/* `context` pins the blocks that a GPU copies, and may be nullptr. */
void admission_start(const struct admission_limits *chosen, struct freqnorm_context *context);

/* The most that jobs hold together. */
size_t admission_budget_bytes();

/* The most that one may need. The rest is for the bodies that wait behind it. */
size_t admission_job_bytes();

/* Fails with ERR_BUSY. */
[[nodiscard]] bool admission_open(struct ticket *ticket, struct error *err);

/* As freqnorm_host's take(). Fails with ERR_TOO_LARGE, ERR_BUSY or what keep_waiting() says. */
[[nodiscard]] bool admission_take(struct ticket *ticket, struct freqnorm_block *blocks, size_t count,
                                  bool last, struct error *err);
void admission_give(struct ticket *ticket, void *memory);

/* Fails with ERR_BUSY if that many seconds more would bring the job's waiting to the limit. */
[[nodiscard]] bool admission_may_wait(const struct ticket *ticket, double seconds, struct error *err);

/* Before the last take: whether the job is little work. Otherwise it is taken to be much. */
void admission_weigh(struct ticket *ticket, bool light);

/* The job takes nothing more and no longer counts as running. */
void admission_computed(struct ticket *ticket);

/* After everything has been given back. */
void admission_close(struct ticket *ticket);

struct admission_usage admission_usage();
