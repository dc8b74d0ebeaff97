/* spectrum: the mean power in each shell. */
#include "ops/shell_sums.h"

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    prepare_shell_table(step, SHELL_FIELDS_SINGLE);
    return true;
}

static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct analysis analysis = analyse(g, in->volume, &step->space, step->edges);

    emit_shells(g, out->table_offset, &analysis, nullptr);
}

/* The mean of |F|^2 / N, where a margin of zeros does not count in N. The working values have no mean, so
 * shell 0 comes from the level. */
static json_t *power(const struct step *step, const struct emitted_shells *emitted, int32_t shell)
{
    const struct level *level = &emitted->levels[0];
    const double *sums = emitted->sums + (size_t)shell * SHELL_FIELDS_SINGLE;
    const double voxels = (double)site_count(step->space.n);
    int32_t size[3];

    transform_size(step->edges, step->space.n, size);

    const double sites = step->edges.boundary == BOUNDARY_ZERO ? voxels : (double)site_count(size);

    return json_real(shell == 0 ? voxels * level->mean * level->mean
                                : ldexp(sums[SHELL_POWER] / sums[SHELL_COUNT] / sites, 2 * level->exponent));
}

static json_t *tabulate(const struct step *step, const void *emitted)
{
    return shell_table(step, emitted, SHELL_FIELDS_SINGLE, "power", power);
}

static const struct chart chart = {
    .title = "mean power in each shell",
    .scale = CHART_DECADES,
    .frequencies = "frequency",
    .counts = "count",
    .lines = { { "power", "power" } },
};

const struct operation spectrum_operation = {
    .name = "spectrum",
    .formulas = 1,
    .summary = "The radial power spectrum, shell by shell.",
    .domain = DOMAIN_TABLE,
    .parts = { [PART_VOLUME] = PART_REQUIRED },
    .params = { periodic_params, pad_params, TABLE_PARAMS },
    .chart = &chart,
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record, .tabulate = tabulate },
};
