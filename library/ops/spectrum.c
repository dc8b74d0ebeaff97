/* spectrum: the mean power in each shell. */
#include "ops/shell_sums.h"

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    return prepare_shell_table(task, SHELL_FIELDS_SINGLE, err);
}

static void compute(struct run *run, const struct task *task)
{
    struct analysis analysis = analyse(run, task, PART_VOLUME, &task->space);

    fetch_shells(run, 0, &analysis, nullptr);
}

/* The mean of |F|^2 / N, where a margin of zeros does not count in N. The working values have no mean, so
 * shell 0 comes from the level. */
static json_t *power(const struct task *task, const struct fetched_shells *fetched, int32_t shell)
{
    const struct level *level = &fetched->levels[0];
    const double *sums = fetched->sums + (size_t)shell * SHELL_FIELDS_SINGLE;
    const double voxels = (double)site_count(task->space.n);
    int32_t size[3];

    transform_size(&task->args, task->space.n, size);

    const double sites = task->args.boundary == BOUNDARY_ZERO ? voxels : (double)site_count(size);

    return json_real(shell == 0 ? voxels * level->mean * level->mean
                                : ldexp(sums[SHELL_POWER] / sums[SHELL_COUNT] / sites, 2 * level->exponent));
}

static json_t *tabulate(const struct task *task, const void *fetched)
{
    return shell_table(task, fetched, SHELL_FIELDS_SINGLE, "power", power);
}

const struct operation spectrum_operation = {
    .name = "spectrum",
    .summary = "The radial power spectrum, shell by shell.",
    .domain = DOMAIN_TABLE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { periodic_params, pad_params, TABLE_PARAMS },
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute, .tabulate = tabulate },
};
