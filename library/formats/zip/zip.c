/* Zip's records, after PKWARE's APPNOTE 6.3: each file follows a header, and a directory of them ends the
 * archive. Zip64 is used only for what does not fit 32 bits. */
#include "formats/zip/zip.h"

#include <isa-l/crc.h>
#include <string.h>
#include <zlib.h>

#include "base/parallel.h"
#include "formats/codec.h"

constexpr size_t RECORD_BYTES = 192; /* ample for an entry's header, its line in the directory, or the end */
constexpr size_t MOST_SPANS = 256;
constexpr size_t LEAST_SPAN_BYTES = 1 << 20;

enum { VERSION_STORED = 10, VERSION_ZIP64 = 45, MADE_ON_UNIX = 3 << 8 };
/* The earliest that zip has, so that a job gives the same bytes on any day. */
constexpr unsigned FIRST_OF_JANUARY_1980 = 1 << 5 | 1;
constexpr uint32_t REGULAR_FILE_MODE = 0100644;

struct summing {
    const struct writing *file;
    size_t span_bytes;
    uint32_t sums[MOST_SPANS];
};

static void sum_span(void *context, size_t span, unsigned worker)
{
    struct summing *summing = context;
    const struct writing *file = summing->file;
    size_t start = span * summing->span_bytes, end = start + summing->span_bytes;
    uint32_t sum = 0;

    for (size_t i = 0, at = 0; i < file->piece_count && at < end; at += file->pieces[i++].size) {
        size_t from = size_max(start, at), to = size_min(end, at + file->pieces[i].size);

        if (from < to)
            sum = crc32_gzip_refl(sum, file->pieces[i].data + (from - at), to - from);
    }
    summing->sums[span] = sum;
}

static uint32_t crc_of(struct thread_pool *threads, const struct writing *file)
{
    struct summing summing = { .file = file,
                               .span_bytes =
                                   size_max(size_div_up(file->size, MOST_SPANS), LEAST_SPAN_BYTES) };
    size_t spans = size_div_up(file->size, summing.span_bytes);
    uLong sum = 0;

    parallel_for(threads, spans, sum_span, &summing);
    for (size_t span = 0; span < spans; span++)
        sum = crc32_combine(sum, summing.sums[span],
                            (z_off_t)size_min(summing.span_bytes, file->size - span * summing.span_bytes));
    return (uint32_t)sum;
}

/* A field whose number does not fit has all bits set, which sends readers to zip64's. */
static void put(unsigned char **out, size_t bytes, uint64_t number)
{
    number = size_min(number, UINT64_MAX >> (64 - 8 * bytes));
    *out = mempcpy(*out, &number, bytes);
}

struct facts {
    const char *name;
    uint32_t crc;
    size_t size, offset;
    bool is_large; /* in its size or its offset */
};

/* What the header and the directory have in common. */
static void put_facts(unsigned char **out, const struct facts *facts, size_t extra_bytes)
{
    put(out, 2, facts->is_large ? VERSION_ZIP64 : VERSION_STORED);
    put(out, 6, 0); /* no flags, stored, at midnight */
    put(out, 2, FIRST_OF_JANUARY_1980);
    put(out, 4, facts->crc);
    put(out, 4, facts->is_large ? UINT32_MAX : facts->size); /* as stored */
    put(out, 4, facts->is_large ? UINT32_MAX : facts->size);
    put(out, 2, strlen(facts->name));
    put(out, 2, facts->is_large ? 4 + extra_bytes : 0);
}

/* Zip64's extra field has the two sizes and, in the directory, the offset. */
static void put_name(unsigned char **out, const struct facts *facts, size_t extra_bytes)
{
    const uint64_t numbers[] = { facts->size, facts->size, facts->offset };

    *out = mempcpy(*out, facts->name, strlen(facts->name));
    if (!facts->is_large)
        return;
    put(out, 2, 1);
    put(out, 2, extra_bytes);
    *out = mempcpy(*out, numbers, extra_bytes);
}

static void put_header(unsigned char **out, const struct facts *facts)
{
    put(out, 4, 0x04034b50);
    put_facts(out, facts, 16);
    put_name(out, facts, 16);
}

static void put_directory_line(unsigned char **out, const struct facts *facts)
{
    put(out, 4, 0x02014b50);
    put(out, 2, MADE_ON_UNIX | VERSION_ZIP64);
    put_facts(out, facts, 24);
    put(out, 6, 0); /* no comment, on the first disk, binary */
    put(out, 4, REGULAR_FILE_MODE << 16);
    put(out, 4, facts->is_large ? UINT32_MAX : facts->offset);
    put_name(out, facts, 24);
}

static void put_directory_place(unsigned char **out, size_t count_bytes, size_t place_bytes, size_t count,
                                size_t size, size_t offset)
{
    put(out, count_bytes, count); /* on this disk */
    put(out, count_bytes, count);
    put(out, place_bytes, size);
    put(out, place_bytes, offset);
}

static void put_end(unsigned char **out, size_t count, size_t directory_bytes, size_t directory_offset)
{
    if (directory_offset >= UINT32_MAX) {
        put(out, 4, 0x06064b50);
        put(out, 8, 44); /* the rest of this record */
        put(out, 2, MADE_ON_UNIX | VERSION_ZIP64);
        put(out, 2, VERSION_ZIP64);
        put(out, 8, 0); /* disks */
        put_directory_place(out, 8, 8, count, directory_bytes, directory_offset);

        put(out, 4, 0x07064b50);
        put(out, 4, 0); /* the disk and the offset of the record above */
        put(out, 8, directory_offset + directory_bytes);
        put(out, 4, 1); /* disks in all */
    }
    put(out, 4, 0x06054b50);
    put(out, 4, 0); /* disks */
    put_directory_place(out, 2, 4, count, directory_bytes, directory_offset);
    put(out, 2, 0); /* no comment */
}

/* The memory holds the headers, the directory with its end, and the list of pieces. */
static size_t records_bytes(size_t entry_count)
{
    return (2 * entry_count + 1) * RECORD_BYTES;
}

size_t zip_memory(size_t entry_count, size_t piece_count)
{
    return size_add(records_bytes(entry_count),
                    size_mul(size_add(piece_count, entry_count + 1), sizeof(struct bytes)));
}

static void append(struct writing *archive, const unsigned char *data, size_t size)
{
    writing_add(archive, data, size);
    archive->size += size;
}

void zip_write(struct thread_pool *threads, struct writing *archive, const struct zip_entry *entries,
               size_t count, void *memory)
{
    unsigned char *header = memory, *directory = header + count * RECORD_BYTES, *line = directory;

    *archive = (struct writing){ .pieces = (void *)(header + records_bytes(count)) };
    for (const struct zip_entry *entry = entries; entry < entries + count; entry++) {
        const struct writing *file = &entry->file;
        const struct facts facts = { entry->name, crc_of(threads, file), file->size, archive->size,
                                     size_max(file->size, archive->size) >= UINT32_MAX };
        const unsigned char *start = header;

        put_header(&header, &facts);
        put_directory_line(&line, &facts);
        append(archive, start, (size_t)(header - start));
        for (size_t i = 0; i < file->piece_count; i++)
            append(archive, file->pieces[i].data, file->pieces[i].size);
        archive->needs_result |= file->needs_result;
    }
    put_end(&line, count, (size_t)(line - directory), archive->size);
    append(archive, directory, (size_t)(line - directory));
}
