/* Decides which job gets memory next.
 *
 * A job learns its needs only from its body, so it holds memory while it asks for more. Three rules keep
 * such gathering jobs from blocking each other:
 * 1. Apart from the largest, they hold one share of the budget at most, and no job may need more than the
 *    rest. So the largest can always have what it needs, once the running jobs have ended.
 * 2. Jobs are served in order of arrival, but one that has to wait for a gathering job lets the gathering
 * jobs behind it pass.
 * 3. A job that starts over on the CPU gathers again with its body, whatever the share. If all then wait for
 *    each other, the youngest is turned away.
 *
 * Small bodies and light jobs that fit are also served out of turn, as far as may_pass() allows. */
#include "admission/admission.h"

#include <assert.h>

#include "admission/pool.h"
#include "common/clock.h"

constexpr int POOL_SLACK_DIVISOR = 16;
constexpr int SHARE_DIVISOR = 16;
/* This much of the share is kept for bodies that are no larger than it, so that queued ones never fill it. */
constexpr int SMALL_BODY_DIVISOR = 8;
constexpr double poll_seconds = 0.1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, ticket) tickets = TAILQ_HEAD_INITIALIZER(tickets); /* in order of arrival */
static struct admission_limits limits;
static size_t budget_bytes, share_bytes;
static double last_closed;

struct census {
    struct admission_usage usage;
    size_t gathered_bytes, largest_gathered_bytes;
    unsigned light_running;
};

enum verdict { GO, AWAIT_RUNNING, AWAIT_GATHERING };
enum decision { IN_TURN, OUT_OF_TURN, TURNED_AWAY };

void admission_start(const struct admission_limits *chosen, struct freqnorm_context *context)
{
    size_t memory_bytes = (size_t)chosen->memory_bytes;

    limits = *chosen;
    budget_bytes = memory_bytes - memory_bytes / POOL_SLACK_DIVISOR;
    share_bytes = budget_bytes / SHARE_DIVISOR;
    last_closed = clock_seconds();
    pool_start(context, memory_bytes, memory_bytes - budget_bytes);
}

size_t admission_budget_bytes()
{
    return budget_bytes;
}

size_t admission_job_bytes()
{
    return budget_bytes - share_bytes;
}

static void count(struct census *census, const struct ticket *ticket)
{
    census->usage.jobs++;
    census->usage.waiting += ticket->waiting;
    census->usage.running += ticket->phase == TICKET_RUNNING;
    census->light_running += ticket->phase == TICKET_RUNNING && ticket->light;
    census->usage.held_bytes += ticket->held_bytes;
    if (ticket->phase == TICKET_GATHERING) {
        census->gathered_bytes += ticket->held_bytes;
        census->largest_gathered_bytes = size_max(census->largest_gathered_bytes, ticket->held_bytes);
    }
}

static struct census take_census()
{
    struct census census = {};

    for (const struct ticket *ticket = TAILQ_FIRST(&tickets); ticket; ticket = TAILQ_NEXT(ticket, link))
        count(&census, ticket);
    return census;
}

/* One light job works beside max_running others. */
static bool may_start(const struct ticket *ticket, const struct census *census)
{
    return census->usage.running - (census->light_running > 0) < limits.max_running ||
           (ticket->light && census->light_running == 0);
}

static enum verdict judge(const struct ticket *ticket, const struct census *census)
{
    size_t own = ticket->held_bytes + ticket->wanted_bytes, kept = share_bytes / SMALL_BODY_DIVISOR;
    size_t gathered = census->gathered_bytes + ticket->wanted_bytes;
    size_t largest = size_max(census->largest_gathered_bytes, own);

    if (gathered > budget_bytes ||
        (!ticket->wants_last && ticket->held_bytes < census->largest_gathered_bytes &&
         gathered - largest > share_bytes - (own > kept ? kept : 0)))
        return AWAIT_GATHERING;
    if (census->usage.held_bytes + ticket->wanted_bytes > budget_bytes ||
        (ticket->wants_last && !may_start(ticket, census)))
        return AWAIT_RUNNING;
    return GO;
}

/* Two bodies that each exceed the share cannot both be in. The second lets smaller jobs pass meanwhile, which
 * does not delay it, or two long uploads would stop the whole server. */
static bool awaits_large_body(const struct ticket *ticket, const struct census *census)
{
    return !ticket->wants_last && ticket->wanted_bytes > share_bytes &&
           census->largest_gathered_bytes > share_bytes;
}

static void grant(struct ticket *ticket)
{
    ticket->held_bytes += ticket->wanted_bytes;
    ticket->phase = ticket->wants_last ? TICKET_RUNNING : TICKET_GATHERING;
}

static void end_wait(struct ticket *ticket, enum decision decision)
{
    if (decision != TURNED_AWAY)
        grant(ticket);
    ticket->passed = decision == OUT_OF_TURN || (ticket->passed && !ticket->wants_last);
    ticket->turned_away = decision == TURNED_AWAY;
    ticket->waiting = false;
    pthread_cond_signal(&ticket->decided);
}

/* `first` is not starved if it would have to wait even without the jobs that passed, or if it will fit beside
 * them once the jobs that had their turn have ended. Nor may a body take the room that `first` gathers in. */
static bool may_pass(const struct ticket *passer, const struct ticket *first)
{
    struct census in_turn = {}, lasting = {};
    struct ticket served = *passer;

    grant(&served);
    served.passed = true;
    for (const struct ticket *each = TAILQ_FIRST(&tickets); each; each = TAILQ_NEXT(each, link)) {
        const struct ticket *ticket = each == passer ? &served : each;

        if (!ticket->passed || ticket == first)
            count(&in_turn, ticket);
        if (ticket->passed || ticket->phase == TICKET_GATHERING)
            count(&lasting, ticket);
    }
    enum verdict without = judge(first, &in_turn), later = judge(first, &lasting);

    return later == GO || without == AWAIT_GATHERING ||
           (without == AWAIT_RUNNING && (later == AWAIT_RUNNING || passer->wants_last));
}

static bool let_one_pass(const struct ticket *first, const struct census *census)
{
    for (struct ticket *ticket = TAILQ_FIRST(&tickets); ticket; ticket = TAILQ_NEXT(ticket, link)) {
        bool small =
            ticket->wants_last ? ticket->light : ticket->held_bytes + ticket->wanted_bytes <= share_bytes;

        if (ticket->waiting && ticket != first && small && judge(ticket, census) == GO &&
            may_pass(ticket, first)) {
            end_wait(ticket, OUT_OF_TURN);
            return true;
        }
    }
    return false;
}

/* Ends the wait of one ticket, if the rules allow any. */
static bool decide_one()
{
    struct census census = take_census();
    struct ticket *first = nullptr, *youngest_blocked = nullptr;
    bool progressing = false;

    for (struct ticket *ticket = TAILQ_FIRST(&tickets); ticket; ticket = TAILQ_NEXT(ticket, link)) {
        if (!ticket->waiting) {
            progressing |= ticket->phase == TICKET_GATHERING && ticket->held_bytes > 0;
            continue;
        }
        if (ticket->held_bytes == 0 && (first || awaits_large_body(ticket, &census)))
            continue;

        enum verdict verdict = judge(ticket, &census);

        if (verdict == GO) {
            end_wait(ticket, IN_TURN);
            return true;
        }
        if (verdict == AWAIT_RUNNING)
            return let_one_pass(ticket, &census);
        first = first ? first : ticket;
        youngest_blocked = ticket->held_bytes > 0 ? ticket : youngest_blocked;
    }
    if (youngest_blocked && !progressing) {
        end_wait(youngest_blocked, TURNED_AWAY);
        return true;
    }
    return first && let_one_pass(first, &census);
}

/* Every change to a ticket ends with this, so that whoever can go does. */
static void decide_and_unlock()
{
    while (decide_one())
        continue;
    pthread_mutex_unlock(&lock);
}

bool admission_open(struct ticket *ticket, struct error *err)
{
    pthread_mutex_lock(&lock);
    bool room = take_census().usage.jobs < limits.max_jobs;
    if (room) {
        pthread_cond_init(&ticket->decided, nullptr);
        TAILQ_INSERT_TAIL(&tickets, ticket, link);
    }
    pthread_mutex_unlock(&lock);
    return room || fail(err, ERR_BUSY, "the queue is full: the server takes %lld jobs at a time; try again",
                        (long long)limits.max_jobs);
}

bool admission_may_wait(const struct ticket *ticket, double seconds, struct error *err)
{
    return ticket->waited_seconds + seconds < limits.max_wait_seconds ||
           fail(err, ERR_BUSY, "the job has waited %g s for its turn, which is the limit; try again",
                limits.max_wait_seconds);
}

[[nodiscard]] static bool await_decision(struct ticket *ticket, struct error *err)
{
    double start = clock_seconds();
    bool patient = true;

    pthread_mutex_lock(&lock);
    while (ticket->waiting && patient) {
        struct timespec until = clock_after(poll_seconds);

        if (pthread_cond_clockwait(&ticket->decided, &lock, CLOCK_MONOTONIC, &until) == 0)
            continue;
        patient = ticket->keep_waiting(ticket->context, err) &&
                  admission_may_wait(ticket, clock_seconds() - start, err);
    }
    bool decided = !ticket->waiting, turned_away = ticket->turned_away;
    ticket->waiting = false;
    decide_and_unlock();

    ticket->waited_seconds += clock_seconds() - start;
    if (decided && turned_away)
        return fail(
            err, ERR_BUSY,
            "the GPU is full, and older jobs hold the memory that this one needs on the CPU; try again");
    return decided;
}

static void release(struct ticket *ticket, size_t bytes)
{
    pthread_mutex_lock(&lock);
    ticket->held_bytes -= bytes;
    decide_and_unlock();
}

[[nodiscard]] static bool lend(struct ticket *ticket, struct freqnorm_block *blocks, size_t count,
                               struct error *err)
{
    bool whole = true;

    for (size_t i = 0; i < count; i++) {
        blocks[i].memory = !blocks[i].bytes     ? nullptr
                           : blocks[i].stand_in ? pool_stand_in(blocks[i].bytes)
                                                : pool_take(blocks[i].bytes, blocks[i].for_device);
        whole &= blocks[i].memory || !blocks[i].bytes;
    }
    if (whole)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (blocks[i].memory)
            pool_give(blocks[i].memory);
        blocks[i].memory = nullptr;
    }
    release(ticket, ticket->wanted_bytes);
    return fail(err, ERR_BUSY, "the system has less memory free than memory_bytes says; try again");
}

bool admission_take(struct ticket *ticket, struct freqnorm_block *blocks, size_t count, bool last,
                    struct error *err)
{
    size_t wanted = 0;

    for (size_t i = 0; i < count; i++)
        wanted = size_add(wanted, pool_cost(blocks[i].bytes));
    if (size_add(ticket->held_bytes, wanted) > admission_job_bytes())
        return fail(err, ERR_TOO_LARGE,
                    "the job needs %zu bytes of memory, and %zu are allowed (memory_bytes is %lld); send a "
                    "smaller volume or ask for fewer outputs",
                    size_add(ticket->held_bytes, wanted), admission_job_bytes(),
                    (long long)limits.memory_bytes);
    if (wanted == 0 && !last)
        return lend(ticket, blocks, count, err);

    pthread_mutex_lock(&lock);
    ticket->phase = TICKET_GATHERING;
    ticket->wanted_bytes = wanted;
    ticket->wants_last = last;
    ticket->waiting = true;
    decide_and_unlock();
    return await_decision(ticket, err) && lend(ticket, blocks, count, err);
}

void admission_give(struct ticket *ticket, void *memory)
{
    if (memory)
        release(ticket, pool_give(memory));
}

void admission_weigh(struct ticket *ticket, bool light)
{
    pthread_mutex_lock(&lock);
    ticket->light = light;
    pthread_mutex_unlock(&lock);
}

void admission_computed(struct ticket *ticket)
{
    pthread_mutex_lock(&lock);
    ticket->phase = TICKET_COMPUTED;
    decide_and_unlock();
}

void admission_close(struct ticket *ticket)
{
    assert(ticket->held_bytes == 0);
    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&tickets, ticket, link);
    last_closed = clock_seconds();
    decide_and_unlock();
    pthread_cond_destroy(&ticket->decided);
}

struct admission_usage admission_usage()
{
    pthread_mutex_lock(&lock);
    struct admission_usage usage = take_census().usage;
    usage.idle_seconds = usage.jobs ? 0 : clock_seconds() - last_closed;
    pthread_mutex_unlock(&lock);
    return usage;
}
