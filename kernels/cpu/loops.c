/* Cuts a sweep into chunks for the threads, and a chunk into spans along x for the vectoriser. */
#include "kernels/cpu/vectorise.h"

#include "kernels/cpu/loops.h"

constexpr int MIN_CHUNK_SITES = 1 << 15;
constexpr int MAX_CHUNKS = 512;
constexpr int STRANDS = 64; /* partial tallies side by side, so that vectorising reorders no sum */

struct totals {
    const struct sweep *sweep;
    size_t chunks;
    struct tally tallies[MAX_CHUNKS];
    unsigned long long histogram[HISTOGRAM_BINS];
};

/* The sites from `at` to the end of a chunk, handed out as spans along x. */
struct cursor {
    struct extent extent;
    size_t at, end;
};

static size_t site_count(struct extent extent)
{
    return (size_t)extent.nx * extent.ny * extent.nz;
}

static struct cursor chunk_cursor(struct extent extent, size_t chunk, size_t chunks)
{
    size_t sites = site_count(extent), length = (sites + chunks - 1) / chunks;
    size_t end = (chunk + 1) * length;

    return (struct cursor){ extent, chunk * length, end < sites ? end : sites };
}

/* The length of the next span, which starts at `first`; 0 at the end. */
static inline int32_t next_span(struct cursor *cursor, int32_t longest, struct site *first)
{
    if (cursor->at >= cursor->end)
        return 0;

    size_t row = cursor->at / cursor->extent.nx, left = cursor->end - cursor->at;
    *first = (struct site){ (int32_t)(cursor->at % cursor->extent.nx), (int32_t)(row % cursor->extent.ny),
                            (int32_t)(row / cursor->extent.ny), cursor->at };

    int32_t length = cursor->extent.nx - first->x < longest ? cursor->extent.nx - first->x : longest;
    length = left < (size_t)length ? (int32_t)left : length;
    cursor->at += length;
    return length;
}

VOXEL_FN struct site site_after(struct site first, int32_t step)
{
    return (struct site){ first.x + step, first.y, first.z, first.i + step };
}

static void add_count(unsigned long long *total, unsigned long long count)
{
    if (count)
        __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
}

struct strands {
    double sum[3][STRANDS], low[STRANDS], high[STRANDS];
};

VOXEL_FN struct tally strand_get(const struct strands *strands, int32_t i)
{
    return (struct tally){ { strands->sum[0][i], strands->sum[1][i], strands->sum[2][i] },
                           strands->low[i],
                           strands->high[i] };
}

VOXEL_FN void strand_set(struct strands *strands, int32_t i, struct tally tally)
{
    UNROLL
    for (int sum = 0; sum < 3; sum++)
        strands->sum[sum][i] = tally.sum[sum];
    strands->low[i] = tally.low;
    strands->high[i] = tally.high;
}

#define FOR_EACH_SPAN(longest) for (int32_t length; (length = next_span(&cursor, longest, &first));)

#define map_LOOP(name)                                                            \
    unsigned patched = 0, overflowed = 0;                                         \
    FOR_EACH_SPAN(INT32_MAX)                                                      \
    {                                                                             \
        INDEPENDENT_SITES                                                         \
        for (int32_t i = 0; i < length; i++) {                                    \
            struct marks marks = name##_at(&args, variant, site_after(first, i)); \
            patched += marks.patched;                                             \
            overflowed |= marks.overflowed;                                       \
        }                                                                         \
    }                                                                             \
    add_count(&totals->sweep->report->patched, patched);                          \
    add_count(&totals->sweep->report->overflowed, overflowed);

#define tally_LOOP(name)                                                                                  \
    struct strands strands;                                                                               \
    for (int32_t i = 0; i < STRANDS; i++)                                                                 \
        strand_set(&strands, i, empty_tally());                                                           \
    FOR_EACH_SPAN(STRANDS)                                                                                \
    {                                                                                                     \
        INDEPENDENT_SITES                                                                                 \
        for (int32_t i = 0; i < length; i++)                                                              \
            strand_set(                                                                                   \
                &strands, i,                                                                              \
                merge_tallies(strand_get(&strands, i), name##_at(&args, variant, site_after(first, i)))); \
    }                                                                                                     \
    totals->tallies[chunk] = empty_tally();                                                               \
    for (int32_t i = 0; i < STRANDS; i++)                                                                 \
        totals->tallies[chunk] = merge_tallies(totals->tallies[chunk], strand_get(&strands, i));

#define table_LOOP tally_LOOP

#define histogram_LOOP(name)                                                  \
    unsigned counts[HISTOGRAM_BINS] = {};                                     \
    int32_t bins[STRANDS];                                                    \
    FOR_EACH_SPAN(STRANDS)                                                    \
    {                                                                         \
        int32_t all = -1;                                                     \
        for (int32_t i = 0; i < length; i++)                                  \
            all &= bins[i] = name##_at(&args, variant, site_after(first, i)); \
        for (int32_t i = 0; all >= 0 && i < length; i++)                      \
            if (bins[i] >= 0)                                                 \
                counts[bins[i]]++;                                            \
    }                                                                         \
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)                            \
        add_count(&totals->histogram[bin], counts[bin]);

#define map_FINISH(name)
#define tally_FINISH(name) name##_finish(sweep->args, merged_tallies(&totals))
#define table_FINISH(name)                                  \
    do {                                                    \
        const struct tally total = merged_tallies(&totals); \
        name##_finish(sweep->args, total);                  \
        for (int32_t x = 0; x < sweep->extent.nx; x++)      \
            name##_entry(sweep->args, total, x);            \
    } while (0)
#define histogram_FINISH(name) name##_finish(sweep->args, cumulated_histogram(&totals))

static struct tally merged_tallies(const struct totals *totals)
{
    struct tally total = empty_tally();

    for (size_t chunk = 0; chunk < totals->chunks; chunk++)
        total = merge_tallies(total, totals->tallies[chunk]);
    return total;
}

static const unsigned long long *cumulated_histogram(struct totals *totals)
{
    for (int bin = 1; bin < HISTOGRAM_BINS; bin++)
        totals->histogram[bin] += totals->histogram[bin - 1];
    return totals->histogram;
}

/* A copy of the loop for each variant that the pass has. */
#define VARIANT(name, variants, v)                         \
    if ((v) < (variants) && totals->sweep->variant == (v)) \
        name##_loop(totals, chunk, v);
#define FOUR_VARIANTS(name, variants, v) \
    VARIANT(name, variants, v)           \
    VARIANT(name, variants, (v) + 1) VARIANT(name, variants, (v) + 2) VARIANT(name, variants, (v) + 3)

#define DEFINE_CHUNK(kind, name, variants)                                                                 \
    VOXEL_FN void name##_loop(struct totals *totals, size_t chunk, int variant)                            \
    {                                                                                                      \
        const struct name##_args args = *(const struct name##_args *)totals->sweep->args;                  \
        struct cursor cursor = chunk_cursor(totals->sweep->extent, chunk, totals->chunks);                 \
        struct site first = {};                                                                            \
        kind##_LOOP(name)                                                                                  \
    }                                                                                                      \
    FOR_EACH_CPU static void name##_chunk(void *context, size_t chunk, unsigned worker)                    \
    {                                                                                                      \
        static_assert((variants) <= 12, "more variants than copies of the loop");                          \
        struct totals *totals = context;                                                                   \
        FOUR_VARIANTS(name, variants, 0) FOUR_VARIANTS(name, variants, 4) FOUR_VARIANTS(name, variants, 8) \
    }

PASSES(DEFINE_CHUNK)

#define SWEEP_CASE(kind, name, variants)                       \
    case PASS_##name:                                          \
        spread(threads, totals.chunks, name##_chunk, &totals); \
        kind##_FINISH(name);                                   \
        break;

static size_t chunk_count(struct extent extent, size_t most)
{
    size_t chunks = site_count(extent) / MIN_CHUNK_SITES + 1;

    return chunks < most ? chunks : most;
}

void cpu_sweep(const struct sweep *sweep, spread_fn *spread, struct thread_pool *threads)
{
    struct totals totals = { .sweep = sweep, .chunks = chunk_count(sweep->extent, MAX_CHUNKS) };

    switch (sweep->pass) {
        PASSES(SWEEP_CASE)
    default:
        break;
    }
}

int32_t cpu_shell_groups(const struct shells_args *args)
{
    size_t worthwhile = site_count(args->extent) / args->shells + 1; /* no more partial sums than sites */

    return (int32_t)chunk_count(args->extent, worthwhile < 64 ? worthwhile : 64);
}

static void shells_chunk(void *context, size_t group, unsigned worker)
{
    const struct shells_args *args = context;
    const int fields = shell_fields(args);
    double *sums = args->partials + group * args->shells * fields;
    struct cursor cursor = chunk_cursor(args->extent, group, args->groups);
    struct site first = {};

    memset(sums, 0, sizeof *sums * args->shells * fields);
    FOR_EACH_SPAN(INT32_MAX)
    {
        const struct shell_row row = shell_row_at(args, first.y, first.z);

        for (int32_t i = 0; i < length; i++) {
            struct site s = site_after(first, i);
            struct shell_share share =
                shell_share_of(args, row, s.x, shell_products_at(args, args->other, s));

            for (int field = 0; field < fields; field++)
                sums[(size_t)share.shell * fields + field] += share.sum[field];
        }
    }
}

void cpu_shells(const struct shells_args *args, spread_fn *spread, struct thread_pool *threads)
{
    size_t entries = (size_t)args->shells * shell_fields(args);

    spread(threads, args->groups, shells_chunk, (void *)args);
    for (size_t entry = 0; entry < entries; entry++) {
        args->sums[entry] = 0;
        for (int32_t group = 0; group < args->groups; group++)
            args->sums[entry] += args->partials[group * entries + entry];
    }
}
