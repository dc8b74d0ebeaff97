/* The fast order keeps every band and then sweeps once. The lean order adds each band to running sums, so
 * that its memory does not grow with the number of scales. */
#include "ops/bands.h"

void resolve_wavelength(struct task *task, double preset_voxels)
{
    if (isnan(task->args.wavelength))
        task->args.wavelength = preset_voxels * task->space.mean_spacing;
}

struct gain log_gabor_gain(const struct task *task, double wavelength)
{
    const struct arguments *args = &task->args;

    return (struct gain){
        .kind = GAIN_LOG_GABOR,
        .log_gabor = { .log_wavelength = (float)log(wavelength / task->space.mean_spacing),
                       .sharpness = (float)(0.5 / pow(log(args->bandwidth), 2)),
                       .per_cutoff2 = args->cutoff > 0 ? (float)fmin(pow(args->cutoff, -2), 1e30) : 0 }
    };
}

enum feature_kind last_feature_kind(const struct task *task, const struct feature *features)
{
    enum feature_kind last = FEATURE_PART;

    for (size_t i = 0; i < task->output_count; i++)
        if (features[task->outputs[i].index].kind > last)
            last = features[task->outputs[i].index].kind;
    return last;
}

/* Directions alone have no use for the even part. */
static bool needs_even(const struct task *task, const struct feature *features)
{
    for (size_t i = 0; i < task->output_count; i++)
        if (features[task->outputs[i].index].part == 0)
            return true;
    return false;
}

/* The components of a band that the outputs need. Without the even one, odd_x comes first and stands in for
 * it, so that no pass reads what was never written. */
static struct synthesis band_synthesis(const struct task *task, const struct analysis *analysis,
                                       const struct band_plan *plan, int scale)
{
    double wavelength = task->args.wavelength * (scale ? pow(task->args.multiplier, scale) : 1);
    struct synthesis synthesis = synthesis_of(analysis, log_gabor_gain(task, wavelength));

    for (int part = needs_even(task, plan->features) || plan->scales > 1 ? 0 : 1; part < BAND_PARTS; part++)
        synthesis.components[synthesis.count++] =
            (struct component){ .power = { part == 1, part == 2, part == 3 } };
    return synthesis;
}

static bool needs_threshold(const struct task *task, const struct band_plan *plan, int scale)
{
    return scale == 0 && last_feature_kind(task, plan->features) >= FEATURE_CONGRUENCY;
}

static void make_band(struct run *run, const struct task *task, const struct analysis *analysis,
                      const struct band_plan *plan, int scale, float *parts[BAND_PARTS],
                      struct feature_context *context)
{
    struct synthesis synthesis = band_synthesis(task, analysis, plan, scale);
    int first = BAND_PARTS - synthesis.count;

    for (int i = 0; i < synthesis.count; i++)
        parts[first + i] = synthesis.components[i].volume = run_take_volume(run, synthesis.n);
    parts[0] = parts[first];
    run_synthesis(run, &analysis->spectrum, &synthesis);
    if (needs_threshold(task, plan, scale))
        context->threshold = plan->find_threshold(run, task, analysis, parts[0], plan->foreground);
}

/* The same as far as its rows' spectra. Only the median needs a part in space. */
static void make_band_rows(struct run *run, const struct task *task, const struct analysis *analysis,
                           const struct band_plan *plan, int scale, const cfloat *parts[BAND_PARTS],
                           struct feature_context *context)
{
    struct synthesis synthesis = band_synthesis(task, analysis, plan, scale);
    int first = BAND_PARTS - synthesis.count;

    run_synthesis_of_rows(run, &analysis->spectrum, &synthesis, parts + first);
    parts[0] = parts[first];
    if (!needs_threshold(task, plan, scale))
        return;

    float *even = plan->foreground ? run_take_volume(run, synthesis.n) : NULL;

    if (even)
        run_volume_of_rows(run, &analysis->spectrum, parts[0], even);
    context->threshold = plan->find_threshold(run, task, analysis, even, plan->foreground);
    run_give(run, even);
}

static void emit_fast(struct run *run, const struct task *task, const struct analysis *analysis,
                      const struct band_plan *plan)
{
    struct synthesis any_band = band_synthesis(task, analysis, plan, 0);
    bool fused = run_fuses_features(&analysis->spectrum, &any_band, plan->scales);
    struct feature_list list = { .context = { .level = analysis->level, .scales = plan->scales },
                                 .count = (int32_t)task->output_count };
    struct rows_features_args of_rows = { 0 };
    struct features_args of_volumes = { 0 };

    for (int scale = 0; scale < plan->scales; scale++) {
        if (fused)
            make_band_rows(run, task, analysis, plan, scale, of_rows.bands[scale], &list.context);
        else
            make_band(run, task, analysis, plan, scale, of_volumes.bands[scale], &list.context);
    }
    run_give(run, analysis->spectrum.bins);
    for (int i = 0; i < list.count; i++) {
        list.features[i] = plan->features[task->outputs[i].index];
        list.results[i] = run_result(run, i);
    }
    of_rows.list = of_volumes.list = list;
    if (fused)
        run_features_of_rows(run, &analysis->spectrum, &of_rows);
    else
        run_features(run, 0, extent_of(task->space.n), &of_volumes);
    for (int i = 0; i < list.count; i++)
        run_emit(run, i, list.results[i]);
}

static void emit_lean(struct run *run, const struct task *task, const struct analysis *analysis,
                      const struct band_plan *plan)
{
    struct extent extent = extent_of(task->space.n);
    struct feature_args feature = { .context = { .level = analysis->level, .scales = plan->scales } };
    struct band_add_args add = { 0 };
    enum feature_kind last = last_feature_kind(task, plan->features);
    int kept = last >= FEATURE_SYMMETRY ? BAND_SUMS : plan->scales > 1 ? SUM_EVEN_SIZE : BAND_PARTS;
    int sizes = kept == BAND_SUMS ? BAND_ADD_SIZES : 0;

    make_band(run, task, analysis, plan, 0, add.band, &feature.context);
    for (int sum = 0; sum < BAND_SUMS; sum++)
        feature.sums[sum] = add.sums[sum] = sum < BAND_PARTS ? add.band[sum]
                                            : sum < kept     ? run_take_volume(run, task->space.n)
                                                             : add.band[0];
    if (kept > BAND_PARTS)
        run_band_add(run, sizes | BAND_ADD_FIRST, extent, &add);
    for (int scale = 1; scale < plan->scales; scale++) {
        make_band(run, task, analysis, plan, scale, add.band, &feature.context);
        run_band_add(run, sizes, extent, &add);
        for (int part = 0; part < BAND_PARTS; part++)
            run_give(run, add.band[part]);
    }
    run_give(run, analysis->spectrum.bins);
    for (size_t i = 0; i < task->output_count; i++) {
        const struct feature *wanted = &plan->features[task->outputs[i].index];

        feature.part = wanted->part;
        feature.result = run_result(run, i);
        run_feature(run, wanted->kind, extent, &feature);
        run_emit(run, i, feature.result);
    }
}

void emit_features(struct run *run, const struct task *task, const struct analysis *analysis,
                   const struct band_plan *plan)
{
    (run_is_lean(run) ? emit_lean : emit_fast)(run, task, analysis, plan);
}
