/* One vectorised sweep over a result. The spans are fixed, so the sums do not depend on the threads. */
#include "formats/statistics.h"

#include "base/parallel.h"
#include "kernels/half.h"

constexpr int MAX_SPANS = 256;
constexpr int MIN_SPAN_VALUES = 1 << 17;
constexpr int BLOCK_VALUES = 2048;

/* The sums are of the values less the result's first, so that a large mean does not swamp the deviation. NaN
 * is no data, and is left out. */
struct sums {
    float min, max;
    double count, sum, squares;
};

struct sweep {
    const struct result *result;
    size_t count, span_values;
    float first;
    struct sums spans[MAX_SPANS];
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

/* Each slot has its own sums, which lets the loop vectorise with no reordering of additions. */
static void add_block(struct sums *sums, const float *values, size_t count, float first)
{
    constexpr int SLOTS = 16;
    float min[SLOTS], max[SLOTS], counts[SLOTS] = {};
    double sum[SLOTS] = {}, squares[SLOTS] = {};

    for (size_t slot = 0; slot < SLOTS; slot++)
        min[slot] = max[slot] = first;
    for (size_t start = 0; start < count; start += SLOTS) {
        size_t slots = size_min(count - start, SLOTS);
#pragma omp simd
        for (size_t slot = 0; slot < slots; slot++) {
            bool is_data = is_finite_f(values[start + slot]);
            float value = is_data ? values[start + slot] : first;
            double offset = (double)value - first;

            min[slot] = value < min[slot] ? value : min[slot];
            max[slot] = value > max[slot] ? value : max[slot];
            counts[slot] += is_data ? 1.0f : 0.0f;
            sum[slot] += offset;
            squares[slot] += offset * offset;
        }
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        add_sums(sums, (struct sums){ min[slot], max[slot], counts[slot], sum[slot], squares[slot] });
}

static void sweep_span(void *context, size_t span, unsigned worker)
{
    struct sweep *sweep = context;
    size_t end = size_min((span + 1) * sweep->span_values, sweep->count);
    struct sums sums = { sweep->first, sweep->first, 0, 0, 0 };
    float buffer[BLOCK_VALUES];

    (void)worker;
    for (size_t start = span * sweep->span_values; start < end; start += BLOCK_VALUES) {
        size_t count = size_min(end - start, BLOCK_VALUES);

        add_block(&sums, as_floats(sweep->result, start, count, buffer), count, sweep->first);
    }
    sweep->spans[span] = sums;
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
    sweep.span_values = size_max(size_div_up(sweep.count, MAX_SPANS), MIN_SPAN_VALUES);
    size_t span_count = size_div_up(sweep.count, sweep.span_values);
    parallel_for(result->threads, span_count, sweep_span, &sweep);

    struct sums all = sweep.spans[0];
    for (size_t span = 1; span < span_count; span++)
        add_sums(&all, sweep.spans[span]);
    double shift = all.sum / all.count;
    double variance = all.squares / all.count - shift * shift;
    return (struct statistics){ all.min, all.max, sweep.first + shift, sqrt(fmax(variance, 0)) };
}
