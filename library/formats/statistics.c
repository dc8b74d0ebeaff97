/* One vectorised sweep over a result. The parts are fixed, so the sums do not depend on the threads. */
#include "formats/statistics.h"

#include "base/parallel.h"
#include "kernels/half.h"

constexpr int MAX_PARTS = 256;
constexpr int MIN_PART_VALUES = 1 << 17;
constexpr int BLOCK_VALUES = 2048;

/* The sums are of the values less the result's first, so that a large mean does not swamp the deviation. NaN
 * is no data, and is left out. */
struct sums {
    float min, max;
    double count, sum, squares;
};

struct sweep {
    const struct result *result;
    size_t count, part_values;
    float first;
    struct sums parts[MAX_PARTS];
};

static const float *as_floats(const struct result *result, size_t start, size_t count, float *buffer)
{
    if (result->type == RESULT_FLOAT32)
        return (const float *)result->data + start;

    const uint16_t *halves = (const uint16_t *)result->data + start;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        buffer[i] = float_of_half(halves[i]);
    return buffer;
}

static void add_sums(struct sums *all, struct sums more)
{
    all->min = more.min < all->min ? more.min : all->min;
    all->max = more.max > all->max ? more.max : all->max;
    all->count += more.count;
    all->sum += more.sum;
    all->squares += more.squares;
}

/* Each lane has its own sums, which lets the loop vectorise with no reordering of additions. */
static void add_block(struct sums *sums, const float *values, size_t count, float first)
{
    constexpr int LANES = 16;
    float min[LANES], max[LANES], counts[LANES] = {};
    double sum[LANES] = {}, squares[LANES] = {};

    for (size_t lane = 0; lane < LANES; lane++)
        min[lane] = max[lane] = first;
    for (size_t start = 0; start < count; start += LANES) {
        size_t lanes = size_min(count - start, LANES);
#pragma omp simd
        for (size_t lane = 0; lane < lanes; lane++) {
            bool is_data = is_finite_f(values[start + lane]);
            float value = is_data ? values[start + lane] : first;
            double offset = (double)value - first;

            min[lane] = value < min[lane] ? value : min[lane];
            max[lane] = value > max[lane] ? value : max[lane];
            counts[lane] += is_data ? 1.0f : 0.0f;
            sum[lane] += offset;
            squares[lane] += offset * offset;
        }
    }
    for (size_t lane = 0; lane < LANES; lane++)
        add_sums(sums, (struct sums){ min[lane], max[lane], counts[lane], sum[lane], squares[lane] });
}

static void sweep_part(void *context, size_t part, unsigned worker)
{
    struct sweep *sweep = context;
    size_t end = size_min((part + 1) * sweep->part_values, sweep->count);
    struct sums sums = { sweep->first, sweep->first, 0, 0, 0 };
    float buffer[BLOCK_VALUES];

    (void)worker;
    for (size_t start = part * sweep->part_values; start < end; start += BLOCK_VALUES) {
        size_t count = size_min(end - start, BLOCK_VALUES);

        add_block(&sums, as_floats(sweep->result, start, count, buffer), count, sweep->first);
    }
    sweep->parts[part] = sums;
}

struct statistics statistics_of(const struct result *result)
{
    struct sweep sweep = { .result = result,
                           .count = result_bytes(result) / result_element_bytes(result->type) };
    float buffer;
    size_t start = 0;

    while (start < sweep.count && !is_finite_f(sweep.first = *as_floats(result, start, 1, &buffer)))
        start++;
    if (start == sweep.count)
        return (struct statistics){};
    sweep.part_values = size_max(size_div_up(sweep.count, MAX_PARTS), MIN_PART_VALUES);
    size_t part_count = size_div_up(sweep.count, sweep.part_values);
    parallel_for(result->threads, part_count, sweep_part, &sweep);

    struct sums all = sweep.parts[0];
    for (size_t part = 1; part < part_count; part++)
        add_sums(&all, sweep.parts[part]);
    double shift = all.sum / all.count;
    double variance = all.squares / all.count - shift * shift;
    return (struct statistics){ all.min, all.max, sweep.first + shift, sqrt(fmax(variance, 0)) };
}
