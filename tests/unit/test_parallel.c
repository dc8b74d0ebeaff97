/* The thread pool runs each task once, and never gives two running tasks of a call one worker number. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "tests/unit/check.h"

constexpr int THREADS = 4;
constexpr int CALLERS = 5;
constexpr int MAX_TASKS = 60;

struct tally {
    atomic_int runs[MAX_TASKS];
    atomic_bool busy[THREADS];
};

static struct thread_pool *pool;
static atomic_int faults;

static void count_task(void *context, size_t task, unsigned worker)
{
    struct tally *tally = context;

    if (worker >= parallel_threads(pool) || atomic_exchange(&tally->busy[worker], true)) {
        faults++;
        return;
    }
    tally->runs[task]++;
    if (task % 16 == 0)
        sched_yield();
    tally->busy[worker] = false;
}

static void *call_with_every_count(void *unused)
{
    for (size_t count = 0; count <= MAX_TASKS; count++) {
        struct tally tally = {};

        parallel_for(pool, count, count_task, &tally);
        for (size_t task = 0; task < MAX_TASKS; task++)
            faults += tally.runs[task] != (task < count);
    }
    return unused;
}

int main()
{
    pthread_t callers[CALLERS];

    call_with_every_count(nullptr);
    CHECK(faults == 0);

    pool = parallel_start(THREADS);
    CHECK(parallel_threads(pool) == THREADS);
    for (int i = 0; i < CALLERS; i++)
        CHECK(pthread_create(&callers[i], nullptr, call_with_every_count, nullptr) == 0);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(callers[i], nullptr);
    parallel_stop(pool);
    CHECK(faults == 0);
    return check_status();
}
