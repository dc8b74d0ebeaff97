/* Gives each buffer an offset: the largest first, each at the lowest place that is free for all of its life.
 */
#include <stdlib.h>

#include "graph/planning.h"

static size_t padded_bytes(const struct buffer *buffer)
{
    return size_round_up(size_max(buffer->bytes, 1), BUFFER_ALIGNMENT);
}

static int larger_and_then_earlier(const void *one, const void *other)
{
    const struct buffer *a = *(struct buffer *const *)one, *b = *(struct buffer *const *)other;

    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a->first_action > b->first_action) - (a->first_action < b->first_action);
}

/* A buffer meets only those that are alive in the same stretches of this many actions. */
constexpr size_t STRETCH_ACTIONS = 64;

/* The placed buffers of a stretch, in the order of their offsets. */
struct tenant {
    const struct buffer *buffer;
    struct tenant *next;
};

/* Returns whether it had to move. */
static bool move_clear_of(struct buffer *buffer, const struct tenant *tenant)
{
    const size_t bytes = padded_bytes(buffer), before = buffer->offset;

    for (; tenant && tenant->buffer->offset < size_add(buffer->offset, bytes); tenant = tenant->next) {
        const struct buffer *other = tenant->buffer;

        if (other->first_action <= buffer->last_action && buffer->first_action <= other->last_action)
            buffer->offset = size_max(buffer->offset, size_add(other->offset, padded_bytes(other)));
    }
    return buffer->offset != before;
}

static void place(struct buffer *buffer, struct tenant **stretches, struct region *region)
{
    const size_t first = buffer->first_action / STRETCH_ACTIONS, last = buffer->last_action / STRETCH_ACTIONS;

    for (bool moved = true; moved;) {
        moved = false;
        for (size_t stretch = first; stretch <= last; stretch++)
            moved |= move_clear_of(buffer, stretches[stretch]);
    }
    for (size_t stretch = first; stretch <= last; stretch++) {
        struct tenant **link = &stretches[stretch];

        while (*link && (*link)->buffer->offset < buffer->offset)
            link = &(*link)->next;
        *link = region_new(region, struct tenant, .buffer = buffer, .next = *link);
    }
}

void place_buffers(struct schedule *schedule, struct region *region)
{
    size_t count = 0;

    for (const struct buffer *buffer = schedule->buffers; buffer; buffer = buffer->next)
        count++;

    struct buffer **buffers = (struct buffer **)region_take(region, count * sizeof *buffers, nullptr);
    struct tenant **stretches = (struct tenant **)region_take(
        region, (schedule->action_count / STRETCH_ACTIONS + 1) * sizeof *stretches, nullptr);

    count = 0;
    for (struct buffer *buffer = schedule->buffers; buffer; buffer = buffer->next) {
        if (buffer->home == HOME_ENGINE && buffer->first_action != SIZE_MAX)
            buffers[count++] = buffer;
        if (buffer->home ==
            HOME_STAGING) { /* never shared: the host writes one while the GPU reads another */
            buffer->offset = schedule->staging_bytes;
            schedule->staging_bytes = size_add(buffer->offset, padded_bytes(buffer));
        }
    }
    qsort((void *)buffers, count, sizeof *buffers, larger_and_then_earlier);
    for (size_t i = 0; i < count; i++) {
        const struct buffer *buffer = buffers[i];

        place(buffers[i], stretches, region);
        schedule->engine_bytes =
            size_max(schedule->engine_bytes, size_add(buffer->offset, padded_bytes(buffer)));
    }
}
