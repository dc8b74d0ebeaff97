/* fsc: the Fourier shell correlation of two volumes, and the resolution that it shows. */
#include <stdlib.h>

#include "ops/shell_sums.h"

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    const struct geometry *volume = &task->volumes[PART_VOLUME].geometry,
                          *reference = &task->volumes[PART_REFERENCE].geometry;

    if (!task_check_same_voxels(task, PART_REFERENCE, err))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        double ours = task->space.spacing[axis], theirs = task->reference_space.spacing[axis];

        if (task->space.n[axis] > 1 && volume->spacing_known[axis] && reference->spacing_known[axis] &&
            !same_length(ours, theirs))
            return fail(err, ERR_BAD_VOLUME,
                        "along %c the reference's spacing is %g and the volume's %g; they must be the same",
                        "xyz"[axis], theirs, ours);
    }
    return prepare_shell_table(task, SHELL_FIELDS_PAIR, err);
}

/* The product is float64, so that weighing costs no precision and cannot overflow. */
static struct analysis analyse_masked(struct run *run, const struct task *task, enum part part,
                                      const struct samples *mask)
{
    struct analysis analysis = analysis_begin(run, task, &task->space);
    struct weigh_args weigh = { surveyed_part(run, task, part), *mask,
                                run_take(run, size_mul(site_count(mask->n), sizeof(double))) };
    struct samples product = { .data = (const unsigned char *)weigh.product,
                               .type = SAMPLE_F64,
                               .slope = 1,
                               .low = -INFINITY,
                               .high = INFINITY };

    memcpy(product.n, mask->n, sizeof product.n);
    run_weigh(run, 0, extent_of(product.n), &weigh);
    run_give(run, weigh.samples.data);
    product.level = run_take(run, sizeof *product.level);
    analysis_finish(run, task, &analysis, &product);
    run_give(run, product.data);
    return analysis;
}

/* Both are taken to have the volume's voxels, whose shells these are. */
static void compute(struct run *run, const struct task *task)
{
    struct analysis both[2];
    struct samples mask;

    if (task->has[PART_MASK])
        mask = surveyed_part(run, task, PART_MASK);
    for (int part = PART_VOLUME; part <= PART_REFERENCE; part++)
        both[part] = task->has[PART_MASK] ? analyse_masked(run, task, part, &mask)
                                          : analyse(run, task, part, &task->space);
    fetch_shells(run, &both[PART_VOLUME], &both[PART_REFERENCE]);
}

/* The working values have no mean, so shell 0 comes from the levels. */
static json_t *correlation(const struct task *task, const struct fetched_shells *fetched, int32_t shell)
{
    const double *sums = fetched->sums + (size_t)shell * SHELL_FIELDS_PAIR;
    double first = fetched->levels[0].mean, second = fetched->levels[1].mean;
    double divisor = sqrt(sums[SHELL_POWER]) * sqrt(sums[SHELL_OTHER_POWER]);

    if (shell == 0)
        return first == 0 || second == 0 ? json_null() : json_real((first > 0) == (second > 0) ? 1 : -1);
    if (divisor == 0)
        return json_null();
    return isfinite(divisor) ? json_real(fmax(fmin(sums[SHELL_CROSS] / divisor, 1), -1)) : nullptr;
}

static double lowest_nyquist(const struct space *space)
{
    double lowest = INFINITY;

    for (int axis = 0; axis < 3; axis++)
        if (space->n[axis] > 1)
            lowest = fmin(lowest, 0.5 / space->spacing[axis]);
    return lowest;
}

/* The frequencies at which the curve falls through `threshold`. Shells without a correlation are stepped
 * over. */
static json_t *crossings_of(const json_t *table, double threshold, double nyquist)
{
    const json_t *frequencies = json_object_get(table, "frequency"),
                 *correlations = json_object_get(table, "correlation");
    json_t *crossings = json_array();
    double last_frequency = 0, last_value = -INFINITY;

    for (size_t row = 1; row < json_array_size(frequencies); row++) {
        double frequency = json_real_value(json_array_get(frequencies, row));
        double value = json_real_value(json_array_get(correlations, row));

        if (json_is_null(json_array_get(correlations, row)))
            continue;
        if (last_value >= threshold && value < threshold) {
            double at = last_frequency +
                        (frequency - last_frequency) * (last_value - threshold) / (last_value - value);

            if (at <= nyquist)
                json_array_append_new(crossings, json_real(at));
        }
        last_frequency = frequency;
        last_value = value;
    }
    return crossings;
}

static json_t *tabulate(const struct task *task, const void *fetched)
{
    static const char *const thresholds[] = { "0.143", "0.5" };
    json_t *table = shell_table(task, fetched, SHELL_FIELDS_PAIR, "correlation", correlation);

    if (!table)
        return nullptr;

    json_t *resolutions = json_object(), *crossings = json_object();

    for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
        json_t *found = crossings_of(table, strtod(thresholds[i], nullptr), lowest_nyquist(&task->space));
        const json_t *first = json_array_get(found, 0);

        json_object_set_new(resolutions, thresholds[i],
                            first ? json_real(1 / json_real_value(first)) : json_null());
        json_object_set_new(crossings, thresholds[i], found);
    }
    json_object_set_new(table, "resolution", resolutions);
    json_object_set_new(table, "crossings", crossings);
    return table;
}

const struct operation fsc_operation = {
    .name = "fsc",
    .summary = "The Fourier shell correlation of the volume and the reference, with the resolution at 0.143 "
               "and 0.5. A mask multiplies both.",
    .domain = DOMAIN_TABLE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_REFERENCE] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { TABLE_PARAMS },
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute, .tabulate = tabulate },
};
