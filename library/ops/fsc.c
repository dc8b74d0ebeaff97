/* fsc: the Fourier shell correlation of two volumes, and the resolution that it shows. */
#include <stdlib.h>

#include "ops/resolution.h"
#include "ops/shell_sums.h"

/* What is fetched: each curve's shells, and then the masking. With no mask there is only the first curve. */
enum curve_kind { UNMASKED, MASKED, RANDOMIZED, CURVE_KINDS };

struct masking {
    double first_random_shell; /* INFINITY if there is none */
    double share;              /* see struct mask_share_args */
};

/* A mask spreads each bin over its neighbours, so the first randomised shells still hold true signal. */
constexpr int UNCORRECTED_SHELLS = 2;

[[nodiscard]] static bool prepare(struct task *task, struct error *err)
{
    if (!prepare_shell_table(task, SHELL_FIELDS_PAIR, err))
        return false;
    if (task->has[PART_MASK])
        task->work.frame_stride = CURVE_KINDS * task->work.frame_stride + sizeof(struct masking);
    return true;
}

static size_t fetched_offset(const struct task *task, enum curve_kind kind)
{
    return (task->work.frame_stride - sizeof(struct masking)) / CURVE_KINDS * kind;
}

/* Replaces the analysis with that of the product, and gives back the working values, if those are what is
 * weighed. The product is float64, so that weighing costs no precision and cannot overflow. */
static void analyse_masked(struct run *run, const struct task *task, struct analysis *analysis,
                           struct weigh_args weigh)
{
    struct samples product = { .type = SAMPLE_F64,
                               .slope = 1,
                               .low = -INFINITY,
                               .high = INFINITY,
                               .level = run_take(run, sizeof *product.level) };

    memcpy(product.n, weigh.mask.n, sizeof product.n);
    weigh.product = run_take(run, size_mul(site_count(product.n), sizeof(double)));
    product.data = (const unsigned char *)weigh.product;
    run_weigh(run, weigh.working ? WEIGH_WORKING : WEIGH_SAMPLES, extent_of(product.n), &weigh);
    run_give(run, weigh.working);
    analysis_finish(run, task, analysis, &product);
    run_give(run, product.data);
}

/* The working values of a half with random phases. They replace those of its spectrum. */
static float *randomized(struct run *run, const struct analysis *analysis,
                         const struct randomize_args *randomize)
{
    struct synthesis synthesis = synthesis_of(analysis, (struct gain){ .kind = GAIN_ONE });

    run_randomize(run, 0, bins_extent(&analysis->spectrum), randomize);
    synthesis.count = 1;
    synthesis.components[0].volume = run_take_volume(run, synthesis.n);
    run_synthesis(run, &analysis->spectrum, &synthesis);
    return synthesis.components[0].volume;
}

/* Two spectra serve all three curves in turn. */
static void compute_with_mask(struct run *run, const struct task *task)
{
    struct masking *masking = run_take(run, sizeof *masking);
    struct analysis both[2];
    struct weigh_args weigh[2] = {};

    for (int part = PART_VOLUME; part <= PART_REFERENCE; part++) {
        both[part] = analysis_begin(run, task, &task->space);
        weigh[part].samples = part_samples(run, task, part);
        analysis_finish(run, task, &both[part], &weigh[part].samples);
        run_complete(run, &both[part].spectrum);
    }
    weigh[PART_VOLUME].mask = weigh[PART_REFERENCE].mask = surveyed_part(run, task, PART_MASK);
    run_mask_share(run, 0, extent_of(task->space.n),
                   &(struct mask_share_args){ weigh->mask, &masking->share });

    const struct shells_args shells = fetch_shells(run, fetched_offset(task, UNMASKED), &both[0], &both[1]);

    run_first_weak_shell(run, 0, (struct extent){ shells.shells, 1, 1 },
                         &(struct first_weak_shell_args){ shells.sums, &masking->first_random_shell });
    run_fetch(run, fetched_offset(task, CURVE_KINDS), masking, sizeof *masking);

    for (int part = PART_VOLUME; part <= PART_REFERENCE; part++) {
        struct weigh_args random = weigh[part];

        random.working = randomized(run, &both[part],
                                    &(struct randomize_args){ shells, &masking->first_random_shell, part + 1,
                                                              both[part].spectrum.bins });
        analyse_masked(run, task, &both[part], random);
    }
    fetch_shells(run, fetched_offset(task, RANDOMIZED), &both[0], &both[1]);

    for (int part = PART_VOLUME; part <= PART_REFERENCE; part++)
        analyse_masked(run, task, &both[part], weigh[part]);
    fetch_shells(run, fetched_offset(task, MASKED), &both[0], &both[1]);
}

/* Both are taken to have the volume's voxels, whose shells these are. */
static void compute(struct run *run, const struct task *task)
{
    struct analysis both[2];

    if (task->has[PART_MASK]) {
        compute_with_mask(run, task);
        return;
    }
    for (int part = PART_VOLUME; part <= PART_REFERENCE; part++)
        both[part] = analyse(run, task, part, &task->space);
    fetch_shells(run, 0, &both[PART_VOLUME], &both[PART_REFERENCE]);
}

static const void *fetched_part(const struct task *task, const void *fetched, enum curve_kind kind)
{
    return (const char *)fetched + fetched_offset(task, kind);
}

/* NAN if there is none. The working values have no mean, so shell 0 comes from the levels. */
static double correlation_in(const struct fetched_shells *fetched, int32_t shell)
{
    const double *sums = fetched->sums + (size_t)shell * SHELL_FIELDS_PAIR;
    double first = fetched->levels[0].mean, second = fetched->levels[1].mean;
    double divisor = sqrt(sums[SHELL_POWER]) * sqrt(sums[SHELL_OTHER_POWER]);

    if (shell == 0)
        return first == 0 || second == 0 ? NAN : (first > 0) == (second > 0) ? 1 : -1;
    return divisor > 0 ? sums[SHELL_CROSS] / divisor : NAN;
}

static json_t *correlation_cell(double correlation)
{
    return isnan(correlation) ? json_null() : json_real(fmax(fmin(correlation, 1), -1));
}

static json_t *plain(const struct task *task, const struct fetched_shells *fetched, int32_t shell)
{
    return correlation_cell(correlation_in(fetched, shell));
}

static json_t *corrected(const struct task *task, const struct fetched_shells *fetched, int32_t shell)
{
    const struct masking *masking = fetched_part(task, fetched, CURVE_KINDS);
    const double masked = correlation_in(fetched_part(task, fetched, MASKED), shell);
    const double random = correlation_in(fetched_part(task, fetched, RANDOMIZED), shell);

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
static void add_masking(json_t *table, const struct task *task, const void *fetched, struct curve *curve)
{
    static const char *const names[CURVE_KINDS] = { "unmasked", "masked", "randomized" };
    const struct masking *masking = fetched_part(task, fetched, CURVE_KINDS);
    const double width = space_shell_width(&task->space, task->space.n), first = masking->first_random_shell;

    for (enum curve_kind kind = UNMASKED; kind < CURVE_KINDS; kind++) {
        json_t *own =
            shell_table(task, fetched_part(task, fetched, kind), SHELL_FIELDS_PAIR, names[kind], plain);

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

static json_t *tabulate(const struct task *task, const void *fetched)
{
    json_t *table = shell_table(task, fetched, SHELL_FIELDS_PAIR, "correlation",
                                task->has[PART_MASK] ? corrected : plain);

    if (!table)
        return nullptr;

    struct curve curve = { .frequencies = json_object_get(table, "frequency"),
                           .counts = json_object_get(table, "count"),
                           .values = json_object_get(table, "correlation"),
                           .nyquist = lowest_nyquist(&task->space),
                           .share = 1 };

    if (task->has[PART_MASK])
        add_masking(table, task, fetched, &curve);
    add_resolutions(table, &curve);
    return table;
}

const struct operation fsc_operation = {
    .name = "fsc",
    .summary = "The Fourier shell correlation of the volume and the reference, with the resolution at 0.143 "
               "and 0.5. A mask multiplies both, and its effect is corrected by phase randomisation.",
    .domain = DOMAIN_TABLE,
    .parts = { [PART_VOLUME] = PART_REQUIRED, [PART_REFERENCE] = PART_REQUIRED, [PART_MASK] = PART_OPTIONAL },
    .params = { TABLE_PARAMS, geometry_params },
    .recipe = &(const struct recipe){ .prepare = prepare, .compute = compute, .tabulate = tabulate },
};
