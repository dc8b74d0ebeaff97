/* fsc: the Fourier shell correlation of two volumes, and the resolution that it shows. */
#include <stdlib.h>

#include "ops/resolution.h"
#include "ops/shell_sums.h"

/* What is emitted: each curve's shells, and then the masking. With no mask there is only the first curve. */
enum curve_kind { UNMASKED, MASKED, RANDOMIZED, CURVE_KINDS };

struct masking {
    double first_random_shell; /* INFINITY if there is none */
    double share;              /* see struct mask_share_args */
};

/* A mask spreads each bin over its neighbours, so the first randomised shells still hold true signal. */
constexpr int UNCORRECTED_SHELLS = 2;

[[nodiscard]] static bool prepare(struct step *step, struct error *err)
{
    prepare_shell_table(step, SHELL_FIELDS_PAIR);
    if (step->has[PART_MASK])
        step->table_bytes = CURVE_KINDS * step->table_bytes + sizeof(struct masking);
    return true;
}

static size_t emitted_offset(const struct step *step, enum curve_kind kind)
{
    return (step->table_bytes - sizeof(struct masking)) / CURVE_KINDS * kind;
}

/* Of the half times the mask, or of `working` values at its level if those are there. The product is float64,
 * so that weighing costs no precision and cannot overflow. */
static struct analysis analyse_masked(struct graph *g, const struct step *step, struct volume_value half,
                                      struct volume_value working, struct volume_value mask)
{
    struct weigh_args *weigh =
        record_pass(g, weigh, working.value ? WEIGH_WORKING : WEIGH_SAMPLES, extent_of(step->space.n));

    reads(g, &weigh->working, working);
    reads_samples(g, &weigh->samples, half);
    reads_samples(g, &weigh->mask, mask);
    return analyse(g,
                   surveyed(g, writes_samples(g, (const void *)&weigh->product, step->space.n, SAMPLE_F64),
                            (struct survey_args){}),
                   &step->space, step->edges);
}

/* The working values of a half whose phases are random from that shell on. */
static struct volume_value randomized(struct graph *g, struct analysis half, const struct shells *shells,
                                      struct scalar_value first_shell, uint32_t seed)
{
    struct randomize_args *randomize =
        record_pass(g, randomize, 0, bins_extent(&half.spectrum.lattice), .seed = seed);

    memcpy(randomize->shells.metric, shells->metric, sizeof shells->metric);
    reads(g, &randomize->from_radius, first_shell);
    half.spectrum = changes_spectrum(g, &randomize->shells.lattice, &randomize->spectrum, half.spectrum);
    return as_working_values(g, &half, (struct gain_value){}, false);
}

static struct scalar_value first_weak_shell(struct graph *g, const struct shells *shells)
{
    struct first_weak_shell_args *weak =
        record_pass(g, first_weak_shell, 0, ((struct extent){ shells->count, 1, 1 }));

    reads(g, &weak->sums, shells->sums);
    return writes_scalar(g, (const void *)&weak->shell, sizeof(double));
}

static struct scalar_value share_of(struct graph *g, struct volume_value mask)
{
    struct mask_share_args *share = record_pass(g, mask_share, 0, extent_of(mask.samples.n));

    reads_samples(g, &share->mask, mask);
    return writes_scalar(g, (const void *)&share->share, sizeof(double));
}

/* Both are taken to have the volume's voxels, whose shells these are. */
static void record(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out)
{
    const struct volume_value halves[2] = { in->volume, in->reference };
    struct analysis plain[2], random[2], masked[2];

    for (int i = 0; i < 2; i++)
        plain[i] = analyse(g, halves[i], &step->space, step->edges);

    const struct shells shells = emit_shells(g, out->table_offset, &plain[0], &plain[1]);

    if (!step->has[PART_MASK])
        return;

    const struct scalar_value first_random = first_weak_shell(g, &shells);
    const size_t masking = out->table_offset + emitted_offset(step, CURVE_KINDS);

    for (int i = 0; i < 2; i++) {
        random[i] = analyse_masked(g, step, halves[i], randomized(g, plain[i], &shells, first_random, i + 1),
                                   in->mask);
        masked[i] = analyse_masked(g, step, halves[i], (struct volume_value){}, in->mask);
    }
    emit_shells(g, out->table_offset + emitted_offset(step, RANDOMIZED), &random[0], &random[1]);
    emit_shells(g, out->table_offset + emitted_offset(step, MASKED), &masked[0], &masked[1]);
    emit(g, first_random, masking + offsetof(struct masking, first_random_shell));
    emit(g, share_of(g, in->mask), masking + offsetof(struct masking, share));
}

static const void *emitted_curve(const struct step *step, const void *emitted, enum curve_kind kind)
{
    return (const char *)emitted + emitted_offset(step, kind);
}

/* NAN if there is none. The working values have no mean, so shell 0 comes from the levels. */
static double correlation_in(const struct emitted_shells *emitted, int32_t shell)
{
    const double *sums = emitted->sums + (size_t)shell * SHELL_FIELDS_PAIR;
    double first = emitted->levels[0].mean, second = emitted->levels[1].mean;
    double divisor = sqrt(sums[SHELL_POWER]) * sqrt(sums[SHELL_OTHER_POWER]);

    if (shell == 0)
        return first == 0 || second == 0 ? NAN : (first > 0) == (second > 0) ? 1 : -1;
    return divisor > 0 ? sums[SHELL_CROSS] / divisor : NAN;
}

static json_t *correlation_cell(double correlation)
{
    return isnan(correlation) ? json_null() : json_real(fmax(fmin(correlation, 1), -1));
}

static json_t *plain(const struct step *step, const struct emitted_shells *emitted, int32_t shell)
{
    return correlation_cell(correlation_in(emitted, shell));
}

static json_t *corrected(const struct step *step, const struct emitted_shells *emitted, int32_t shell)
{
    const struct masking *masking = emitted_curve(step, emitted, CURVE_KINDS);
    const double masked = correlation_in(emitted_curve(step, emitted, MASKED), shell);
    const double random = correlation_in(emitted_curve(step, emitted, RANDOMIZED), shell);

    return correlation_cell(shell < masking->first_random_shell + UNCORRECTED_SHELLS ? masked
                            : random < 1 ? (masked - random) / (1 - random)
                                         : NAN);
}

static double lowest_nyquist(const struct space *space)
{
    double shortest_period = 0;

    for (int axis = 0; axis < 3; axis++)
        if (space->n[axis] > 1)
            shortest_period = fmax(shortest_period, 2 * space->spacing[axis]);
    return shortest_period > 0 ? 1 / shortest_period : 0;
}

static const char *const thresholds[] = { "0.143", "0.5" };

static json_t *new_member(json_t *table, const char *name)
{
    json_object_set_new(table, name, json_object());
    return json_object_get(table, name);
}

static void add_resolutions(json_t *table, const struct curve *curve)
{
    json_t *lengths = new_member(table, "resolution"), *statuses = new_member(table, "status"),
           *crossings = new_member(table, "crossings");

    for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
        const double threshold = strtod(thresholds[i], nullptr);
        const struct resolution resolution = curve_resolution(curve, threshold);

        json_object_set_new(lengths, thresholds[i], resolution.length);
        json_object_set_new(statuses, thresholds[i], json_string(resolution.status));
        json_object_set_new(crossings, thresholds[i], curve_crossings(curve, threshold));
    }
    json_object_set_new(table, "nyquist", json_real(curve->nyquist));
}

/* Adds the further columns and members, and tells the curve what it owes to the mask. */
static void add_masking(json_t *table, const struct step *step, const void *emitted, struct curve *curve)
{
    static const char *const names[CURVE_KINDS] = { "unmasked", "masked", "randomized" };
    const struct masking *masking = emitted_curve(step, emitted, CURVE_KINDS);
    const double width = space_shell_width(&step->space, step->space.n), first = masking->first_random_shell;

    for (enum curve_kind kind = UNMASKED; kind < CURVE_KINDS; kind++) {
        json_t *own =
            shell_table(step, emitted_curve(step, emitted, kind), SHELL_FIELDS_PAIR, names[kind], plain);

        json_object_update_missing_new(table, own);
    }

    json_t *lengths = new_member(table, "unmasked_resolution");
    struct curve unmasked = *curve;

    curve->unmasked = unmasked.values = json_object_get(table, names[UNMASKED]);
    curve->randomized = json_object_get(table, names[RANDOMIZED]);
    curve->is_expected = curve_is_correlated(&unmasked, strtod(thresholds[0], nullptr));
    curve->share = masking->share;
    curve->corrected_from = (first + UNCORRECTED_SHELLS - 0.5) * width;
    for (size_t i = 0; i < COUNT_OF(thresholds); i++)
        json_object_set_new(lengths, thresholds[i],
                            curve_resolution(&unmasked, strtod(thresholds[i], nullptr)).length);
    json_object_set_new(table, "randomized_from", isfinite(first) ? json_real(first * width) : json_null());
}

static json_t *tabulate(const struct step *step, const void *emitted)
{
    json_t *table = shell_table(step, emitted, SHELL_FIELDS_PAIR, "correlation",
                                step->has[PART_MASK] ? corrected : plain);

    if (!table)
        return nullptr;

    struct curve curve = { .frequencies = json_object_get(table, "frequency"),
                           .counts = json_object_get(table, "count"),
                           .values = json_object_get(table, "correlation"),
                           .nyquist = lowest_nyquist(&step->space),
                           .share = 1 };

    if (step->has[PART_MASK])
        add_masking(table, step, emitted, &curve);
    add_resolutions(table, &curve);
    return table;
}

static const struct chart chart = {
    .title = "fourier shell correlation",
    .scale = CHART_UP_TO_ONE,
    .frequencies = "frequency",
    .counts = "count",
    .limit = "nyquist",
    .inverse = "resolution",
    .lines = { { "correlation", "corrected" },
               { "masked", "masked" },
               { "unmasked", "unmasked" },
               { "randomized", "randomized" } },
    .crossings = "resolution",
    .statuses = "status",
    .misses = { { "nyquist", "above it up to nyquist", false }, { "uncorrelated", "uncorrelated", true } },
};

const struct operation fsc_operation = {
    .name = "fsc",
    .formulas = 1,
    .summary = "The Fourier shell correlation of the volume and the reference, with the resolution at 0.143 "
               "and 0.5. A mask multiplies both, and its effect is corrected by phase randomisation.",
    .domain = DOMAIN_TABLE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_REFERENCE] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { TABLE_PARAMS, geometry_params },
    .chart = &chart,
    .recipe = &(const struct recipe){ .prepare = prepare, .record = record, .tabulate = tabulate },
};
