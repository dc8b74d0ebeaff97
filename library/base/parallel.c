/* A pool whose helpers join the oldest loop that still has tasks. */
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

struct loop {
    void (*work)(void *context, size_t task, unsigned worker);
    void *context;
    size_t count;
    atomic_size_t next_task;
    unsigned helpers_joined, helpers_left;
    TAILQ_ENTRY(loop) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t loop_added = PTHREAD_COND_INITIALIZER, helper_left = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, loop) loops = TAILQ_HEAD_INITIALIZER(loops);
static pthread_t *helpers;
static unsigned helper_count;
static bool stopping;

static void take_tasks(struct loop *loop, unsigned worker)
{
    for (size_t task; (task = atomic_fetch_add(&loop->next_task, 1)) < loop->count;)
        loop->work(loop->context, task, worker);
}

static struct loop *unfinished_loop()
{
    struct loop *loop = TAILQ_FIRST(&loops);

    while (loop && (atomic_load(&loop->next_task) >= loop->count || loop->helpers_joined + 1 >= loop->count))
        loop = TAILQ_NEXT(loop, link);
    return loop;
}

static void *help(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!stopping) {
        struct loop *loop = unfinished_loop();

        if (!loop) {
            pthread_cond_wait(&loop_added, &lock);
            continue;
        }
        unsigned worker = ++loop->helpers_joined;
        pthread_mutex_unlock(&lock);
        take_tasks(loop, worker);
        pthread_mutex_lock(&lock);
        if (++loop->helpers_left == loop->helpers_joined)
            pthread_cond_broadcast(&helper_left);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

void parallel_start(unsigned threads)
{
    cpu_set_t allowed;

    if (threads == 0)
        threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
    stopping = false;
    helpers = calloc(threads, sizeof *helpers);
    while (helpers && helper_count + 1 < threads &&
           pthread_create(&helpers[helper_count], nullptr, help, nullptr) == 0)
        helper_count++;
}

void parallel_stop()
{
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_broadcast(&loop_added);
    pthread_mutex_unlock(&lock);
    while (helper_count > 0)
        pthread_join(helpers[--helper_count], nullptr);
    free(helpers);
    helpers = nullptr;
}

unsigned parallel_threads()
{
    return helper_count + 1;
}

void parallel_for(size_t count, void (*work)(void *context, size_t task, unsigned worker), void *context)
{
    struct loop loop = { .work = work, .context = context, .count = count };

    if (count < 2 || helper_count == 0) {
        take_tasks(&loop, 0);
        return;
    }
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&loops, &loop, link);
    for (size_t woken = 0; woken < helper_count && woken + 1 < count; woken++)
        pthread_cond_signal(&loop_added);
    pthread_mutex_unlock(&lock);

    take_tasks(&loop, 0);

    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&loops, &loop, link);
    while (loop.helpers_left < loop.helpers_joined)
        pthread_cond_wait(&helper_left, &lock);
    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): TAILQ_REMOVE took the loop off the list
    pthread_mutex_unlock(&lock);
}
