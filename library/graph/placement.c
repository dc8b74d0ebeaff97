/* Gives each buffer an offset: the largest first, each at the lowest place that is free for all of its life. */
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

/* The first `count` are placed, and in the order of their offsets. This adds the next. */
static void place_next(struct buffer **buffers, size_t count)
{
    struct buffer *buffer = buffers[count];
    const size_t bytes = padded_bytes(buffer);

    for (size_t i = 0; i < count && buffers[i]->offset < size_add(buffer->offset, bytes); i++)
        if (buffers[i]->first_action <= buffer->last_action && buffer->first_action <= buffers[i]->last_action)
            buffer->offset = size_max(buffer->offset, size_add(buffers[i]->offset, padded_bytes(buffers[i])));
    for (; count > 0 && buffers[count - 1]->offset > buffer->offset; count--)
        buffers[count] = buffers[count - 1];
    buffers[count] = buffer;
}

void place_buffers(struct schedule *schedule, struct region *region)
{
    size_t count = 0;

    for (const struct buffer *buffer = schedule->buffers; buffer; buffer = buffer->next)
        count++;

    struct buffer **buffers = (struct buffer **)region_take(region, count * sizeof *buffers, nullptr);

    count = 0;
    for (struct buffer *buffer = schedule->buffers; buffer; buffer = buffer->next) {
        if (buffer->home == HOME_ENGINE && buffer->first_action != SIZE_MAX)
            buffers[count++] = buffer;
        if (buffer->home == HOME_STAGING) { /* never shared: the host writes one while the GPU reads another */
            buffer->offset = schedule->staging_bytes;
            schedule->staging_bytes = size_add(buffer->offset, padded_bytes(buffer));
        }
    }
    qsort((void *)buffers, count, sizeof *buffers, larger_and_then_earlier);
    for (size_t i = 0; i < count; i++) {
        const struct buffer *buffer = buffers[i];

        place_next(buffers, i);
        schedule->engine_bytes = size_max(schedule->engine_bytes, size_add(buffer->offset, padded_bytes(buffer)));
    }
}
