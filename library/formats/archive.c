/* Writes each member into its share of the lent memory. The zip file's own records follow the last. */
#include "formats/archive.h"

#include <stdio.h>
#include <string.h>

#include "formats/codec.h"
#include "formats/zip/zip.h"

struct share {
    size_t memory_bytes, heap_bytes, piece_count;
};

struct member member_of_channel(const struct result *result, size_t channel, enum format format)
{
    struct member member = { .stem = result->channel_names[channel], .format = format, .result = *result };

    member.result.channels = 1;
    member.result.channel_names[0] = result->channel_names[channel];
    member.result.channel_kinds[0] = result->channel_kinds[channel];
    if (result->data)
        member.result.data = (const char *)result->data + channel * result_bytes(&member.result);
    return member;
}

[[nodiscard]] static bool measure_member(const struct member *member, struct share *share, struct error *err)
{
    *share = (struct share){ .heap_bytes = member->table_needs.heap_bytes, .piece_count = 1 };
    if (member->format == FORMAT_PNG) {
        share->memory_bytes = writing_picture_bytes(member->result.channels);
        share->heap_bytes += share->memory_bytes;
    } else if (member->table.frame) {
        share->memory_bytes = member->table_needs.text_bytes;
    } else if (!writing_measure_volume(member->format, &member->result, &share->memory_bytes,
                                       &share->piece_count, err)) {
        return false;
    }
    share->memory_bytes = size_round_up(share->memory_bytes, 64);
    return true;
}

bool archive_measure(const struct member *members, size_t count, struct archive_needs *needs,
                     struct error *err)
{
    size_t piece_count = 0;

    *needs = (struct archive_needs){};
    for (size_t i = 0; i < count; i++) {
        struct share share;

        if (!measure_member(&members[i], &share, err))
            return false;
        needs->memory_bytes = size_add(needs->memory_bytes, share.memory_bytes);
        needs->heap_bytes = size_max(needs->heap_bytes, share.heap_bytes);
        piece_count = size_add(piece_count, share.piece_count);
    }
    needs->memory_bytes = size_add(needs->memory_bytes, zip_memory(count, piece_count));
    return true;
}

/* A picture is one piece on the heap, and the archive is to own nothing. */
static void move_picture(struct writing *file, struct bytes *piece)
{
    *piece = (struct bytes){ memcpy(piece + 1, file->pieces[0].data, file->size), file->size };
    writing_free(file);
    *file = (struct writing){ .pieces = piece, .piece_count = 1, .size = piece->size };
}

bool archive_encode(struct thread_pool *threads, struct writing *writing, const struct member *members,
                    size_t count, void *memory, struct error *err)
{
    struct zip_entry entries[MAX_MEMBERS] = {};

    for (size_t i = 0; i < count; i++) {
        const struct member *member = &members[i];
        struct writing *file = &entries[i].file;
        struct share share;

        if (!measure_member(member, &share, err) ||
            !(member->table.frame
                  ? table_encode(file, member->format, &member->table, memory, share.memory_bytes, err)
                  : writing_encode(file, member->format, &member->result, memory, err)))
            return false;
        if (file->owned)
            move_picture(file, memory);
        snprintf(entries[i].name, sizeof entries[i].name, "%s.%s", member->stem,
                 format_ending(member->format, &member->result));
        memory = (char *)memory + share.memory_bytes;
    }
    zip_write(threads, writing, entries, count, memory);
    return true;
}
