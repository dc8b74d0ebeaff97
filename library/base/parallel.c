/* A pool whose helpers join the oldest loop that still has tasks. */
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/c_locale.h"

struct loop {
    void (*work)(void *context, size_t task, unsigned worker);
    void *context;
    size_t count;
    atomic_size_t next_task;
    unsigned helpers_joined, helpers_left;
    TAILQ_ENTRY(loop) link;
};

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t loop_added, helper_left;
    TAILQ_HEAD(, loop) loops;
    bool stopping;
    atomic_uint costly_callers;
    unsigned helper_count;
    pthread_t helpers[];
};

static void take_tasks(struct loop *loop, unsigned worker)
{
    for (size_t task; (task = atomic_fetch_add(&loop->next_task, 1)) < loop->count;)
        loop->work(loop->context, task, worker);
}

static struct loop *unfinished_loop(struct thread_pool *pool)
{
    struct loop *loop = TAILQ_FIRST(&pool->loops);

    while (loop && (atomic_load(&loop->next_task) >= loop->count || loop->helpers_joined + 1 >= loop->count))
        loop = TAILQ_NEXT(loop, link);
    return loop;
}

static void *help(void *context)
{
    struct thread_pool *pool = context;
    locale_t locale = c_locale_enter();

    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct loop *loop = unfinished_loop(pool);

        if (!loop) {
            pthread_cond_wait(&pool->loop_added, &pool->lock);
            continue;
        }
        unsigned worker = ++loop->helpers_joined;
        pthread_mutex_unlock(&pool->lock);
        take_tasks(loop, worker);
        pthread_mutex_lock(&pool->lock);
        if (++loop->helpers_left == loop->helpers_joined)
            pthread_cond_broadcast(&pool->helper_left);
    }
    pthread_mutex_unlock(&pool->lock);
    c_locale_leave(locale);
    return nullptr;
}

struct thread_pool *parallel_start(unsigned threads)
{
    cpu_set_t allowed;
    sigset_t all, before;

    if (threads == 0)
        threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;

    struct thread_pool *pool = calloc(1, sizeof *pool + threads * sizeof *pool->helpers);

    if (!pool)
        return nullptr;
    pthread_mutex_init(&pool->lock, nullptr);
    pthread_cond_init(&pool->loop_added, nullptr);
    pthread_cond_init(&pool->helper_left, nullptr);
    TAILQ_INIT(&pool->loops);
    /* The helpers inherit this mask, so the program's signals go to its own threads. */
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->helper_count + 1 < threads &&
           pthread_create(&pool->helpers[pool->helper_count], nullptr, help, pool) == 0)
        pool->helper_count++;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return pool;
}

void parallel_stop(struct thread_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->loop_added);
    pthread_mutex_unlock(&pool->lock);
    while (pool->helper_count > 0)
        pthread_join(pool->helpers[--pool->helper_count], nullptr);
    free(pool);
}

unsigned parallel_threads(const struct thread_pool *pool)
{
    return pool ? pool->helper_count + 1 : 1;
}

bool parallel_begin_costly(struct thread_pool *pool)
{
    return !pool || atomic_fetch_add(&pool->costly_callers, 1) == 0;
}

void parallel_end_costly(struct thread_pool *pool)
{
    if (pool)
        atomic_fetch_sub(&pool->costly_callers, 1);
}

void parallel_for(struct thread_pool *pool, size_t count,
                  void (*work)(void *context, size_t task, unsigned worker), void *context)
{
    struct loop loop = { .work = work, .context = context, .count = count };

    if (count < 2 || parallel_threads(pool) == 1) {
        take_tasks(&loop, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(&pool->loops, &loop, link);
    for (size_t woken = 0; woken < pool->helper_count && woken + 1 < count; woken++)
        pthread_cond_signal(&pool->loop_added);
    pthread_mutex_unlock(&pool->lock);

    take_tasks(&loop, 0);

    pthread_mutex_lock(&pool->lock);
    TAILQ_REMOVE(&pool->loops, &loop, link);
    while (loop.helpers_left < loop.helpers_joined)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): TAILQ_REMOVE took the loop off the list
    pthread_mutex_unlock(&pool->lock);
}
