/* A 3D transform as FFTW's 1D complex ones, on tiles of lines copied side by side into the cache. Estimated
 * plans are good at that, and need no measuring; an estimated 3D plan is several times slower. */
#include "engine/cpu/fftw_transform.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "common/size.h"
#include "engine/cpu/line_fft.h"

constexpr int MIN_TASK_BINS = 1 << 14;

struct transform {
    struct thread_pool *threads;
    const struct plan *plan;
    enum heading direction;
    float *volume;
    cfloat *spectrum;
    unsigned char *work;
    int axis;
    size_t tiles_per_task, tiles;
};

static size_t tile_bins(const struct tile *tile)
{
    return tile->lines * tile->line_stride;
}

/* Along x two rows make a line. Along y and z a line is a column, and a tile of them never leaves its slice
 * (y) or its row (z). */
static size_t line_count(const struct plan *plan, int axis)
{
    return axis == 0 ? size_div_up((size_t)plan->n[1] * plan->n[2], 2) : (size_t)plan->n[0] / 2 + 1;
}

static size_t tile_count(const struct plan *plan, int axis)
{
    const struct line_fft *axes = plan->state;

    return size_div_up(line_count(plan, axis), axes[axis].tile.lines) * (axis == 0 ? 1 : plan->n[3 - axis]);
}

static size_t worker_bytes(const struct plan *plan, int axis)
{
    return 2 * tile_bins(&((const struct line_fft *)plan->state)[axis].tile) * sizeof(cfloat);
}

[[nodiscard]] static bool no_memory(struct error *err)
{
    return fail(err, ERR_BUSY, "the server is out of memory for planning; try again later");
}

bool fftw_transform_plan(struct engine *engine, struct plan *plan, struct error *err)
{
    struct line_fft *axes = plan->state = calloc(3, sizeof *axes);

    if (!axes)
        return no_memory(err);
    plan->pitch = plan->n[0] / 2 + 1;
    for (int axis = 0; axis < 3; axis++) {
        axes[axis] = line_fft_of(plan->n[axis], line_count(plan, axis));

        size_t workers = size_min(parallel_threads(engine->threads), tile_count(plan, axis));

        plan->work_bytes = size_max(plan->work_bytes, worker_bytes(plan, axis) * workers);
        plan->heap_bytes += line_fft_heap_bytes(&axes[axis], workers);
    }
    return true;
}

bool fftw_transform_fill(struct plan *plan, struct error *err)
{
    struct line_fft *axes = plan->state;

    for (int axis = 0; axis < 3; axis++)
        if (!axes[axis].plans[FORWARD] && !line_fft_fill(&axes[axis]))
            return no_memory(err);
    return true;
}

void fftw_transform_free(struct engine *engine, struct plan *plan)
{
    struct line_fft *axes = plan->state;

    for (int axis = 0; axis < 3; axis++)
        line_fft_empty(&axes[axis]);
    free(axes);
}

static void transform_tile(const struct transform *transform, size_t number, cfloat *memory)
{
    const struct plan *plan = transform->plan;
    const struct line_fft *axis = &((const struct line_fft *)plan->state)[transform->axis];
    const struct tile *tile = &axis->tile;
    size_t pitch = plan->pitch, slice = pitch * plan->n[1];
    cfloat *in = memory, *out = memory + tile_bins(tile);

    if (transform->axis == 0) {
        size_t first = 2 * tile->lines * number;
        size_t rows = size_min(2 * tile->lines, (size_t)plan->n[1] * plan->n[2] - first);
        float *reals = transform->volume + first * plan->n[0];
        cfloat *bins = transform->spectrum + first * pitch;

        if (transform->direction == FORWARD)
            tile_pack_rows(tile, in, reals, rows);
        else
            tile_pack_spectra(tile, in, bins, rows);
        line_fft_run(axis, transform->direction, in, out, (rows + 1) / 2);
        if (transform->direction == FORWARD)
            tile_unpack_spectra(tile, out, bins, rows);
        else
            tile_unpack_rows(tile, out, reals, rows);
        return;
    }

    size_t tiles_across = size_div_up(pitch, tile->lines), x = number % tiles_across * tile->lines;
    size_t columns = size_min(tile->lines, pitch - x), stride = transform->axis == 1 ? pitch : slice;
    cfloat *bins = transform->spectrum + number / tiles_across * (transform->axis == 1 ? slice : pitch) + x;

    tile_pack_columns(tile, in, bins, columns, stride);
    line_fft_run(axis, transform->direction, in, out, columns);
    tile_unpack_columns(tile, out, bins, columns, stride);
}

static void transform_tiles(void *context, size_t task, unsigned worker)
{
    const struct transform *transform = context;
    cfloat *memory = (cfloat *)(transform->work + worker * worker_bytes(transform->plan, transform->axis));
    size_t first = task * transform->tiles_per_task;

    for (size_t tile = first; tile < size_min(first + transform->tiles_per_task, transform->tiles); tile++)
        transform_tile(transform, tile, memory);
}

static void transform_axis(struct transform *transform, int axis)
{
    const struct tile *tile = &((const struct line_fft *)transform->plan->state)[axis].tile;

    if (axis > 0 && tile->n == 1)
        return;
    transform->axis = axis;
    transform->tiles = tile_count(transform->plan, axis);
    transform->tiles_per_task =
        size_max(size_div_up(MIN_TASK_BINS, tile_bins(tile)),
                 transform->tiles / (16 * (size_t)parallel_threads(transform->threads)));
    parallel_for(transform->threads, size_div_up(transform->tiles, transform->tiles_per_task),
                 transform_tiles, transform);
}

void fftw_transform_forward(struct lane *lane, const struct plan *plan, const float *volume, cfloat *spectrum,
                            void *work)
{
    struct transform transform = { .threads = lane->engine->threads,
                                   .plan = plan,
                                   .direction = FORWARD,
                                   .volume = (float *)volume,
                                   .spectrum = spectrum,
                                   .work = work };

    for (int axis = 0; axis < 3; axis++)
        transform_axis(&transform, axis);
}

void fftw_transform_inverse(struct lane *lane, const struct plan *plan, cfloat *spectrum, float *volume,
                            void *work)
{
    struct transform transform = { .threads = lane->engine->threads,
                                   .plan = plan,
                                   .direction = INVERSE,
                                   .volume = volume,
                                   .spectrum = spectrum,
                                   .work = work };

    for (int axis = 2; axis >= 0; axis--)
        transform_axis(&transform, axis);
}
