/* Jobs that each hold part of the budget never block each other for good, and never exceed it. */
#include <stdatomic.h>
#include <stdlib.h>

#include "admission/admission.h"
#include "admission/pool.h"
#include "check.h"

constexpr int MEMORY_BYTES = 4 << 20;
constexpr int UNIT = MEMORY_BYTES / 16 * 15 / 64 /* a 64th of the budget */;
constexpr int THREADS = 16;

struct client {
    struct ticket ticket;
    void *blocks[4];
    size_t count;
    struct error err;
};

static atomic_int refusals, overruns;

[[nodiscard]] static bool always(void *context, struct error *err)
{
    (void)context, (void)err;
    return true;
}

static void open_client(struct client *client)
{
    *client = (struct client){ .ticket.keep_waiting = always };
    refusals += !admission_open(&client->ticket, &client->err);
}

static bool take(struct client *client, size_t units, bool last)
{
    struct freqnorm_block block = { .bytes = units * UNIT };

    if (!admission_take(&client->ticket, &block, 1, last, &client->err))
        return false;
    client->blocks[client->count++] = block.memory;
    overruns += pool_mapped_bytes() > MEMORY_BYTES || admission_usage().held_bytes > admission_budget_bytes();
    return true;
}

static void close_client(struct client *client)
{
    admission_computed(&client->ticket);
    while (client->count > 0)
        admission_give(&client->ticket, client->blocks[--client->count]);
    admission_close(&client->ticket);
}

/* Bodies from tiny to half the budget, some of which grow, in jobs that need up to all that one may. */
static void *run_jobs(void *seed)
{
    for (int i = 0; i < 150; i++) {
        size_t body = 1 + (size_t)rand_r(seed) % (i % 8 ? 4 : 32),
               growth = (size_t)rand_r(seed) % 3 ? 0 : body / 2;
        size_t work = (size_t)rand_r(seed) % (60 - body - growth + 1);
        struct client client;

        open_client(&client);
        refusals +=
            !(take(&client, body, false) && take(&client, growth, false) && take(&client, work, true));
        close_client(&client);
    }
    return nullptr;
}

static void jobs_within_the_limit_are_never_refused()
{
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];

    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], nullptr, run_jobs, &seeds[i]);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
}

static void *start_over(void *client)
{
    return take(client, 30, true) ? client : nullptr;
}

static void of_two_that_start_over_the_younger_yields()
{
    struct client older, younger;
    pthread_t thread;
    void *served;

    open_client(&older);
    open_client(&younger);
    CHECK(take(&older, 20, false) && take(&older, 0, true));
    CHECK(take(&younger, 20, false) && take(&younger, 0, true));
    CHECK(!take(&older, 41, true) && older.err.code == ERR_TOO_LARGE);
    pthread_create(&thread, nullptr, start_over, &older);
    CHECK(!start_over(&younger) && younger.err.code == ERR_BUSY);
    close_client(&younger);
    pthread_join(thread, &served);
    CHECK(served);
    close_client(&older);
}

int main()
{
    admission_start(
        &(struct admission_limits){ MEMORY_BYTES, THREADS, .max_running = 3, .max_wait_seconds = 120 },
        nullptr);
    jobs_within_the_limit_are_never_refused();
    of_two_that_start_over_the_younger_yields();
    CHECK(refusals == 0);
    CHECK(overruns == 0);
    pool_trim(0);
    CHECK(pool_mapped_bytes() == 0 && admission_usage().jobs == 0);
    return check_status();
}
