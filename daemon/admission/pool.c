/* Mapped blocks, reused by best fit and evicted oldest first. */
#include "admission/pool.h"

#include <assert.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/size.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) (void)0
#endif

/* Pinning costs about as much as five unpinned copies, so a larger block is pinned only on its second use. */
constexpr size_t PIN_AT_ONCE_BYTES = (size_t)1 << 30;
/* At 0.5 s a GiB, pinning more than this could keep the driver busy for so long that it seems to hang. */
constexpr size_t PIN_MAX_BYTES = (size_t)1 << 34;

/* The heap gives allocations of this size straight back to the system. */
constexpr int LARGE_HEAP_BYTES = 1 << 20;
constexpr int HEAP_ARENAS = 8;

struct block {
    void *memory;
    size_t capacity, cost;
    bool pinned, stand_in;
    double idle_since;
    TAILQ_ENTRY(block) link;
};

TAILQ_HEAD(block_list, block);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block_list lent = TAILQ_HEAD_INITIALIZER(lent);
static struct block_list idle = TAILQ_HEAD_INITIALIZER(idle); /* longest idle first */
static struct freqnorm_context *pinner;
static size_t mapped_limit, slack_left;
static atomic_size_t mapped; /* read without the lock, which may be held while a device hangs */

void pool_start(struct freqnorm_context *context, size_t limit_bytes, size_t slack_bytes)
{
    pinner = context;
    mapped_limit = limit_bytes;
    slack_left = slack_bytes;
    /* Left to itself, glibc keeps up to 64 MiB of freed memory in each of eight arenas for every core. */
    mallopt(M_MMAP_THRESHOLD, LARGE_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE_HEAP_BYTES);
    mallopt(M_ARENA_MAX, HEAP_ARENAS);
}

size_t pool_cost(size_t bytes)
{
    return size_round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
}

size_t pool_mapped_bytes()
{
    return mapped;
}

/* nullptr unless a block has been idle for that long. */
static struct block *remove_oldest(double idle_seconds)
{
    struct block *block = TAILQ_FIRST(&idle);

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that TAILQ_REMOVE changes the list's head
    if (!block || clock_seconds() - block->idle_since < idle_seconds)
        return nullptr;
    TAILQ_REMOVE(&idle, block, link);
    return block;
}

static void unmap_block(struct block *block)
{
    if (block->pinned)
        freqnorm_unpin(pinner, block->memory);
    ASAN_UNPOISON_MEMORY_REGION(block->memory, block->capacity);
    munmap(block->memory, block->capacity);
    mapped -= block->capacity;
    free(block);
}

/* Prefers a block that is pinned if and only if that is wanted, then the smallest, then the warmest. */
static struct block *reuse_block(size_t cost, bool for_device)
{
    size_t most = cost + size_min(2 * cost, slack_left);
    struct block *best = nullptr;

    for (struct block *block = TAILQ_FIRST(&idle); block; block = TAILQ_NEXT(block, link)) {
        if (block->capacity < cost || block->capacity > most)
            continue;
        if (!best ||
            (block->pinned == best->pinned ? block->capacity <= best->capacity : block->pinned == for_device))
            best = block;
    }
    if (best)
        TAILQ_REMOVE(&idle, best, link);
    return best;
}

/* Sizes go up in steps of an eighth to a quarter, so that the next, slightly larger volume fits too. */
static size_t roomy_capacity(size_t cost)
{
    size_t step = 1;

    while (8 * step <= cost)
        step *= 2;
    size_t capacity = pool_cost(size_round_up(cost, step));
    return capacity - cost <= slack_left ? capacity : cost;
}

static struct block *map_block(size_t capacity)
{
    struct block *block = calloc(1, sizeof *block);

    if (!block)
        return nullptr;
    for (struct block *oldest; mapped + capacity > mapped_limit && (oldest = remove_oldest(0));)
        unmap_block(oldest);
    block->memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block->memory == MAP_FAILED) {
        free(block);
        return nullptr;
    }
    madvise(block->memory, capacity, MADV_HUGEPAGE);
    madvise(block->memory, capacity, MADV_DONTDUMP); /* users' scans stay out of core files */
    block->capacity = capacity;
    mapped += capacity;
    return block;
}

void *pool_take(size_t bytes, bool for_device)
{
    size_t cost = pool_cost(bytes);

    pthread_mutex_lock(&lock);
    struct block *reused = reuse_block(cost, for_device);
    struct block *block = reused ? reused : map_block(roomy_capacity(cost));
    if (block) {
        block->cost = cost;
        slack_left -= block->capacity - cost;
        TAILQ_INSERT_HEAD(&lent, block, link);
    }
    pthread_mutex_unlock(&lock);
    if (!block)
        return nullptr;

    if (for_device && !block->pinned && block->capacity <= (reused ? PIN_MAX_BYTES : PIN_AT_ONCE_BYTES))
        block->pinned = freqnorm_pin(pinner, block->memory, block->capacity);
    ASAN_POISON_MEMORY_REGION(block->memory, block->capacity);
    ASAN_UNPOISON_MEMORY_REGION(block->memory, bytes);
    if (FREQNORM_FAULTS && reused)
        memset(block->memory, 0xFF, bytes); /* NaN, which shows in a reply if a job leaves any unwritten */
    return block->memory;
}

void *pool_stand_in(size_t bytes)
{
    pthread_mutex_lock(&lock);
    struct block *block = map_block(pool_cost(bytes));
    if (block) {
        block->cost = block->capacity;
        block->stand_in = true;
        TAILQ_INSERT_HEAD(&lent, block, link);
    }
    pthread_mutex_unlock(&lock);
    return block ? block->memory : nullptr;
}

size_t pool_give(void *memory)
{
    pthread_mutex_lock(&lock);
    struct block *block = TAILQ_FIRST(&lent);
    while (block && block->memory != memory)
        block = TAILQ_NEXT(block, link);
    assert(block);

    size_t cost = block->cost;
    TAILQ_REMOVE(&lent, block, link);
    if (block->stand_in) {
        pthread_mutex_unlock(&lock);
        if (cost >= LARGE_HEAP_BYTES)
            malloc_trim(0);
        unmap_block(block);
        return cost;
    }
    slack_left += block->capacity - cost;
    block->idle_since = clock_seconds();
    ASAN_POISON_MEMORY_REGION(block->memory, block->capacity);
    TAILQ_INSERT_TAIL(&idle, block, link);
    pthread_mutex_unlock(&lock);
    return cost;
}

void pool_trim(double idle_seconds)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        struct block *oldest = remove_oldest(idle_seconds);
        pthread_mutex_unlock(&lock);
        if (!oldest)
            return;
        unmap_block(oldest);
    }
}
