/* A job's memory straight from the system, for a caller with no budget. */
#include <stdlib.h>
#include <sys/mman.h>

#include "job/job.h"

constexpr int HUGE_PAGE_BYTES = 2 << 20;
constexpr int CACHE_LINE_BYTES = 64;

[[nodiscard]] static bool take(void *context, struct freqnorm_block *blocks, size_t count, bool last,
                               struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (blocks[i].bytes == 0 || blocks[i].stand_in)
            continue;
        bool is_large = blocks[i].bytes >= HUGE_PAGE_BYTES;

        if (posix_memalign(&blocks[i].memory, is_large ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES,
                           blocks[i].bytes) != 0) {
            size_t wanted = blocks[i].bytes;

            for (blocks[i].memory = nullptr; i-- > 0; blocks[i].memory = nullptr)
                free(blocks[i].memory);
            return fail(err, ERR_TOO_LARGE, "this job needs a block of %zu bytes, more than the system gives",
                        wanted);
        }
        if (is_large)
            madvise(blocks[i].memory, blocks[i].bytes, MADV_HUGEPAGE); /* 512 times fewer page faults */
    }
    return true;
}

static void give(void *context, void *memory)
{
    free(memory);
}

const struct freqnorm_host job_heap_host = { .take = take, .give = give };
