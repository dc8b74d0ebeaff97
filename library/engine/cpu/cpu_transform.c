/* A 3D transform as 1D complex ones along each axis, tile by tile. A line's result does not depend on the
 * thread that takes its tile. */
#include "engine/cpu/cpu_transform.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "common/size.h"
#include "engine/cpu/line_fft.h"

constexpr int MIN_TASK_BINS = 1 << 14;
constexpr int MAX_WORKER_BYTES = 4 << 20; /* longer lines come fewer at a time */

/* Along x two rows make a line. Along y and z a line is a column. */
struct axis {
    const struct tile_kernels *kernels;
    size_t lines, tiles, worker_bytes;
    struct line_fft fft;
};

struct transform {
    struct thread_pool *threads;
    const struct plan *plan;
    bool inverse;
    float *volume;
    cfloat *spectrum;
    unsigned char *work;
    int along;
    const struct axis *axis;
    size_t tiles_per_task;
};

static struct axis axis_of(const struct plan *plan, int along)
{
    const size_t n = plan->n[along], rows = (size_t)plan->n[1] * plan->n[2];
    const size_t lines = along == 0 ? size_div_up(rows, 2) : plan->pitch * rows / n;
    const size_t spare = size_max(line_fft_spare_values(plan->n[along]), along == 0 ? n + 2 : 0);
    const size_t line_bytes = (n + spare) * sizeof(cfloat);
    const size_t most = size_min(2 * lines, MAX_WORKER_BYTES / line_bytes); /* a tile is half full or more */
    const struct tile_kernels *kernels = widest_kernels(along == 0 ? size_min(most, n) : most);

    return (struct axis){ .kernels = kernels,
                          .lines = lines,
                          .tiles = size_div_up(lines, kernels->width),
                          .worker_bytes = size_round_up(kernels->width * line_bytes, 64) };
}

[[nodiscard]] static bool no_memory(struct error *err)
{
    return fail(err, ERR_BUSY, "the server is out of memory for planning; try again later");
}

bool cpu_transform_plan(struct engine *engine, struct plan *plan, struct error *err)
{
    struct axis *axes = plan->state = calloc(3, sizeof *axes);

    if (!axes)
        return no_memory(err);
    plan->pitch = plan->n[0] / 2 + 1;
    plan->heap_bytes = 3 * sizeof *axes;
    for (int along = 0; along < 3; along++) {
        axes[along] = axis_of(plan, along);

        size_t workers = size_min(parallel_threads(engine->threads), axes[along].tiles);

        plan->work_bytes = size_max(plan->work_bytes, axes[along].worker_bytes * workers);
        plan->heap_bytes += line_fft_heap_bytes(plan->n[along]);
    }
    return true;
}

bool cpu_transform_fill(struct plan *plan, struct error *err)
{
    struct axis *axes = plan->state;

    for (int along = 0; along < 3; along++)
        if (!axes[along].fft.n && !line_fft_fill(&axes[along].fft, plan->n[along]))
            return no_memory(err);
    return true;
}

void cpu_transform_free(struct engine *engine, struct plan *plan)
{
    struct axis *axes = plan->state;

    for (int along = 0; along < 3; along++)
        line_fft_empty(&axes[along].fft);
    free(axes);
}

/* The last line fills what is left of the last tile. */
static size_t line_of(const struct axis *axis, size_t tile, size_t c)
{
    return size_min(tile * axis->kernels->width + c, axis->lines - 1);
}

static void transform_rows(const struct transform *transform, size_t tile, void *memory)
{
    const struct plan *plan = transform->plan;
    const struct tile_kernels *kernels = transform->axis->kernels;
    const size_t last = (size_t)plan->n[1] * plan->n[2] - 1; /* is paired with itself if it has no partner */
    float *rows[2 * MAX_TILE_WIDTH] = {}, *spectra[2 * MAX_TILE_WIDTH] = {};

    for (size_t second = 0, i = 0; second < 2; second++) {
        for (size_t c = 0; c < kernels->width; c++, i++) {
            const size_t row = size_min(2 * line_of(transform->axis, tile, c) + second, last);

            rows[i] = transform->volume + row * plan->n[0];
            spectra[i] = (float *)(transform->spectrum + row * plan->pitch);
        }
    }
    (transform->inverse ? kernels->rows_inverse : kernels->rows_forward)(&transform->axis->fft, rows, spectra,
                                                                         memory);
}

/* Columns lie side by side in groups of `stride`: along y one group for each slice, along z one in all. Those
 * that fill whole tiles come first, and then the ones that each group has left over. */
static void transform_columns(const struct transform *transform, size_t tile, void *memory)
{
    const struct axis *axis = transform->axis;
    const size_t stride =
        (size_t)transform->plan->pitch * (transform->along == 1 ? 1 : transform->plan->n[1]);
    const size_t width = axis->kernels->width, left = stride % width, whole = stride - left;
    const size_t all_whole = axis->lines / stride * whole, group_bins = stride * axis->fft.n;
    cfloat *columns[MAX_TILE_WIDTH] = {};

    for (size_t c = 0; c < width; c++) {
        const size_t line = line_of(axis, tile, c), over = line - all_whole;

        if (line >= all_whole)
            columns[c] = transform->spectrum + over / left * group_bins + whole + over % left;
        else
            columns[c] = c ? columns[0] + c : transform->spectrum + line / whole * group_bins + line % whole;
    }
    axis->kernels->columns(&axis->fft, transform->inverse, columns, stride, memory);
}

static void transform_tiles(void *context, size_t task, unsigned worker)
{
    const struct transform *transform = context;
    void *memory = transform->work + worker * transform->axis->worker_bytes;
    const size_t first = task * transform->tiles_per_task;

    for (size_t tile = first; tile < size_min(first + transform->tiles_per_task, transform->axis->tiles);
         tile++)
        (transform->along == 0 ? transform_rows : transform_columns)(transform, tile, memory);
}

static void transform_axis(struct transform *transform, int along)
{
    const struct axis *axis = &((const struct axis *)transform->plan->state)[along];

    if (along > 0 && axis->fft.n == 1)
        return;
    transform->along = along;
    transform->axis = axis;
    transform->tiles_per_task = size_max(size_div_up(MIN_TASK_BINS, axis->kernels->width * axis->fft.n),
                                         axis->tiles / (16 * (size_t)parallel_threads(transform->threads)));
    parallel_for(transform->threads, size_div_up(axis->tiles, transform->tiles_per_task), transform_tiles,
                 transform);
}

void cpu_transform_forward(struct lane *lane, const struct plan *plan, const float *volume, cfloat *spectrum,
                           void *work)
{
    struct transform transform = { .threads = lane->engine->threads,
                                   .plan = plan,
                                   .volume = (float *)volume,
                                   .spectrum = spectrum,
                                   .work = work };

    for (int along = 0; along < 3; along++)
        transform_axis(&transform, along);
}

void cpu_transform_inverse(struct lane *lane, const struct plan *plan, cfloat *spectrum, float *volume,
                           void *work)
{
    struct transform transform = { .threads = lane->engine->threads,
                                   .plan = plan,
                                   .inverse = true,
                                   .volume = volume,
                                   .spectrum = spectrum,
                                   .work = work };

    for (int along = 2; along >= 0; along--)
        transform_axis(&transform, along);
}
