#include "batch/room.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "batch/memory.h"
#include "batch/messages.h"
#include "common/error.h"
#include "common/size.h"

constexpr size_t HUGE_PAGE_BYTES = 2 << 20;
constexpr int MAX_SLOTS = 64;

/* The scans of a batch are much alike. A block that is used again has no page faults, and is worth pinning.
 */
struct slot {
    void *memory;
    size_t bytes;
    bool is_lent, is_pinned;
};

struct room {
    struct freqnorm_context *context;
    size_t reserved; /* by the job; it only grows until that ends */
    struct slot slots[MAX_SLOTS];
};

/* Jobs wait for each other at a quarter of the memory, as idle blocks and the CPU engine's own come on top. A
 * job learns its needs step by step, so one at a time may go beyond that, and some job always ends. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t memory_bytes, limit, reserved, idle_bytes_of_lane;
    const struct room *beyond;
} budget = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

void rooms_start(size_t memory_bytes, unsigned lanes)
{
    budget.memory_bytes = memory_bytes;
    budget.limit = memory_bytes / 4;
    budget.idle_bytes_of_lane = budget.limit / lanes;
}

struct room *room_create(struct freqnorm_context *context)
{
    struct room *room = keep(calloc(1, sizeof *room));

    room->context = context;
    return room;
}

void room_empty(struct room *room)
{
    for (struct slot *slot = room->slots; slot < room->slots + MAX_SLOTS; slot++) {
        if (slot->is_pinned)
            freqnorm_unpin(room->context, slot->memory);
        free(slot->memory);
        *slot = (struct slot){};
    }
}

bool room_reserve(struct room *room, size_t bytes, struct error *err)
{
    if (bytes > budget.memory_bytes)
        return fail(err, ERR_TOO_LARGE, "this job needs %zu bytes, and the memory is %zu", bytes,
                    budget.memory_bytes);
    pthread_mutex_lock(&budget.lock);
    while (budget.beyond != room && budget.reserved + bytes > budget.limit) {
        if (budget.beyond)
            pthread_cond_wait(&budget.changed, &budget.lock);
        else
            budget.beyond = room;
    }
    budget.reserved += bytes;
    room->reserved += bytes;
    pthread_mutex_unlock(&budget.lock);
    return true;
}

void room_end_job(struct room *room)
{
    size_t idle_bytes = 0;

    for (int i = 0; i < MAX_SLOTS; i++)
        idle_bytes += room->slots[i].bytes;
    if (idle_bytes > budget.idle_bytes_of_lane || room->slots[MAX_SLOTS / 2].memory)
        room_empty(room);
    pthread_mutex_lock(&budget.lock);
    budget.reserved -= room->reserved;
    room->reserved = 0;
    if (budget.beyond == room)
        budget.beyond = nullptr;
    pthread_cond_broadcast(&budget.changed);
    pthread_mutex_unlock(&budget.lock);
}

static void *lend(struct room *room, const struct freqnorm_block *block)
{
    struct slot *slot = room->slots, *const end = slot + MAX_SLOTS;

    for (; slot < end && slot->memory; slot++) {
        if (slot->is_lent || slot->bytes < block->bytes || slot->bytes - block->bytes > block->bytes / 4)
            continue;
        if (block->for_device && !slot->is_pinned && slot->bytes >= HUGE_PAGE_BYTES)
            slot->is_pinned = freqnorm_pin(room->context, slot->memory, slot->bytes);
        slot->is_lent = true;
        return slot->memory;
    }

    const size_t alignment = block->bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 64;
    const size_t bytes = size_round_up(block->bytes, alignment);
    void *memory = slot < end ? aligned_alloc(alignment, bytes) : nullptr;

    if (memory && alignment == HUGE_PAGE_BYTES)
        madvise(memory, bytes, MADV_HUGEPAGE);
    if (memory)
        *slot = (struct slot){ memory, bytes, .is_lent = true };
    return memory;
}

static void give(void *room, void *memory)
{
    struct slot *slots = ((struct room *)room)->slots;

    for (int i = 0; i < MAX_SLOTS; i++)
        slots[i].is_lent &= slots[i].memory != memory;
}

[[nodiscard]] static bool take(void *room, struct freqnorm_block *blocks, size_t count, bool last,
                               struct error *err)
{
    size_t bytes = 0;

    for (size_t i = 0; i < count; i++)
        bytes = size_add(bytes, blocks[i].bytes);
    if (!room_reserve(room, bytes, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (blocks[i].bytes == 0 || blocks[i].stand_in || (blocks[i].memory = lend(room, &blocks[i])))
            continue;
        for (; i-- > 0; blocks[i].memory = nullptr)
            give(room, blocks[i].memory);
        return fail(err, ERR_TOO_LARGE, "this job needs %zu bytes, more than the system gives", bytes);
    }
    return true;
}

static bool abandoned(void *room)
{
    return is_stopped();
}

struct freqnorm_host room_host(struct room *room)
{
    return (struct freqnorm_host){
        .context = room, .take = take, .give = give, .abandoned = abandoned, .max_bytes = budget.memory_bytes
    };
}
