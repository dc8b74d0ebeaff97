/* Threads take a file's chunks in order. An input is never mapped, and a result only where nothing can take
 * its pages away: a fault in a mapping would end the process, where read() and write() return an error. */
#include "storage/transfer.h"

#include <errno.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/size.h"

constexpr size_t CHUNK_BYTES = 2 << 20;
constexpr int MAX_HELPERS = 15;
constexpr int HELPER_STACK_BYTES =
    1 << 20; /* small enough for glibc to keep them all for the next transfer */
/* The kernel takes one write() to a file at a time, while any number of threads can fill a mapping. But it
 * clears each page of that first, so few threads gain nothing. */
constexpr int MIN_THREADS_TO_MAP = 4;

static atomic_uint busy_helpers;

struct work {
    struct transfer transfer;
    size_t size;
    const struct freqnorm_file *source; /* nullptr when reading */
    unsigned char *memory;              /* that is read into; or the file's mapping, if it has one */
    atomic_size_t next_offset;
    atomic_int failure;
};

/* A thread's place among the source's pieces. It only moves on. */
struct cursor {
    size_t piece, offset;
};

static int read_range(const struct work *work, size_t from, size_t to)
{
    while (from < to) {
        ssize_t got = pread(work->transfer.fd, work->memory + from, to - from, (off_t)from);

        if (got <= 0)
            return got == 0 ? ENODATA : errno;
        from += (size_t)got;
    }
    return 0;
}

static int write_range(const struct work *work, struct cursor *cursor, size_t from, size_t to)
{
    const struct freqnorm_bytes *pieces = work->source->pieces;
    /* Where there is no room for the pages this fails, and pwrite() then tells why. */
    bool mapped = work->memory && madvise(work->memory + from, to - from, MADV_POPULATE_WRITE) == 0;

    for (size_t at = from; at < to;) {
        while (at >= cursor->offset + pieces[cursor->piece].size)
            cursor->offset += pieces[cursor->piece++].size;

        const unsigned char *data = pieces[cursor->piece].data + (at - cursor->offset);
        ssize_t bytes = (ssize_t)(size_min(to, cursor->offset + pieces[cursor->piece].size) - at);

        if (mapped)
            memcpy(work->memory + at, data, (size_t)bytes);
        else if ((bytes = pwrite(work->transfer.fd, data, (size_t)bytes, (off_t)at)) < 0)
            return errno;
        at += (size_t)bytes;
    }
    if (mapped) /* or the whole file would count as resident, beside the job's memory */
        madvise(work->memory + from, to - from, MADV_DONTNEED);
    return 0;
}

static void take_chunks(struct work *work, bool polls)
{
    struct cursor cursor = {};

    for (size_t from;
         !work->failure && (from = atomic_fetch_add(&work->next_offset, CHUNK_BYTES)) < work->size;) {
        size_t to = size_min(from + CHUNK_BYTES, work->size);
        int failure = polls && work->transfer.abandoned(work->transfer.context) ? ECANCELED
                      : work->source ? write_range(work, &cursor, from, to)
                                     : read_range(work, from, to);

        if (failure)
            work->failure = failure;
    }
}

static void *help(void *work)
{
    take_chunks(work, false);
    return nullptr;
}

static bool start_helper(struct work *work, pthread_t *thread)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HELPER_STACK_BYTES);

    bool started =
        ++busy_helpers < work->transfer.threads && pthread_create(thread, &attributes, help, work) == 0;

    if (!started)
        busy_helpers--;
    pthread_attr_destroy(&attributes);
    return started;
}

static int carry_out(struct work *work)
{
    pthread_t helpers[MAX_HELPERS];
    size_t count = 0;

    while (count < MAX_HELPERS && (count + 1) * CHUNK_BYTES < work->size &&
           start_helper(work, &helpers[count]))
        count++;
    take_chunks(work, true);
    for (; count > 0; busy_helpers--)
        pthread_join(helpers[--count], nullptr);
    return work->failure;
}

int transfer_read(struct transfer transfer, unsigned char *memory, size_t size)
{
    return carry_out(&(struct work){ .transfer = transfer, .size = size, .memory = memory });
}

/* The pages of a file in tmpfs stay once they are there, and nobody can shorten a file that has no name. */
static bool is_safe_to_map(int fd)
{
    struct statfs system;
    struct stat file;

    return fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC && fstat(fd, &file) == 0 &&
           file.st_nlink == 0;
}

int transfer_write(struct transfer transfer, const struct freqnorm_file *file)
{
    struct work work = { .transfer = transfer, .size = file->size, .source = file };
    void *mapping = MAP_FAILED;

    if (transfer.threads >= MIN_THREADS_TO_MAP && file->size >= MIN_THREADS_TO_MAP * CHUNK_BYTES &&
        is_safe_to_map(transfer.fd) && ftruncate(transfer.fd, (off_t)file->size) == 0)
        mapping = mmap(nullptr, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, transfer.fd, 0);
    if (mapping == MAP_FAILED) {
        work.transfer.threads = 1;
        return carry_out(&work);
    }
    work.memory = mapping;
    madvise(mapping, file->size, MADV_DONTDUMP);

    int failure = carry_out(&work);

    munmap(mapping, file->size);
    return failure;
}
