/* The fast order keeps every band and then sweeps once. The lean order adds each band to running sums, so
 * that its memory does not grow with the number of scales. */
#include "ops/bands.h"

#include "ops/band_check.h"

bool resolve_wavelength(struct task *task, double preset_voxels, struct error *err)
{
    if (isnan(task->args.wavelength)) {
        task->args.wavelength = preset_voxels * task->space.mean_spacing;
        return true;
    }
    return check_band(task, "wavelength", task->args.wavelength, log_gabor_gain(task, task->args.wavelength),
                      err);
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

static struct synthesis band_synthesis(const struct task *task, const struct analysis *analysis, int scale)
{
    double wavelength = task->args.wavelength * (scale ? pow(task->args.multiplier, scale) : 1);
    struct synthesis synthesis = synthesis_of(analysis, log_gabor_gain(task, wavelength));

    for (int part = 0; part < BAND_PARTS; part++)
        synthesis.components[synthesis.count++] =
            (struct component){ .power = { part == 1, part == 2, part == 3 } };
    return synthesis;
}

/* Where the even part is not needed, odd_x stands in for it, so that no pass reads what was never written. */
static void make_band(struct run *run, const struct task *task, const struct analysis *analysis,
                      const struct band_plan *plan, int scale, float *parts[BAND_PARTS])
{
    struct synthesis synthesis = band_synthesis(task, analysis, scale);
    int first = needs_even(task, plan->features) || plan->scales > 1 ? 0 : 1;

    synthesis.count -= first;
    for (int i = 0; i < synthesis.count; i++) {
        synthesis.components[i] = synthesis.components[first + i];
        parts[first + i] = synthesis.components[i].volume = run_take_volume(run, synthesis.n);
    }
    parts[0] = parts[first];
    run_synthesis(run, &analysis->spectrum, &synthesis);
}

static void emit_listed(struct run *run, const struct analysis *analysis, const struct feature_list *list)
{
    for (int i = 0; i < list->count; i++)
        emit_volume(run, analysis, i, list->results[i]);
}

static struct feature_context context_of(const struct analysis *analysis, const struct band_plan *plan)
{
    return (struct feature_context){ analysis->level, plan->threshold, plan->scales };
}

static struct feature_list list_features(struct run *run, const struct task *task,
                                         const struct analysis *analysis, const struct band_plan *plan)
{
    struct feature_list list = { .context = context_of(analysis, plan),
                                 .count = (int32_t)task->output_count };

    for (int i = 0; i < list.count; i++) {
        list.features[i] = plan->features[task->outputs[i].index];
        list.results[i] = run_result(run, i);
    }
    return list;
}

/* No band is ever whole in space. */
static void emit_fused(struct run *run, const struct task *task, const struct analysis *analysis,
                       const struct band_plan *plan)
{
    struct synthesis bands[FUSED_MAX_BANDS];

    for (int scale = 0; scale < plan->scales; scale++)
        bands[scale] = band_synthesis(task, analysis, scale);

    struct plane_parts parts = run_along_z(run, &analysis->spectrum, bands, plan->scales);

    run_give(run, analysis->spectrum.bins);

    struct feature_list list = list_features(run, task, analysis, plan);

    run_features_of_parts(run, &analysis->spectrum, &parts, &list);
    emit_listed(run, analysis, &list);
}

static void emit_fast(struct run *run, const struct task *task, const struct analysis *analysis,
                      const struct band_plan *plan)
{
    struct features_args features = {};

    for (int scale = 0; scale < plan->scales; scale++)
        make_band(run, task, analysis, plan, scale, features.bands[scale]);
    run_give(run, analysis->spectrum.bins);
    features.list = list_features(run, task, analysis, plan);
    run_features(run, 0, extent_of(task->space.n), &features);
    emit_listed(run, analysis, &features.list);
}

static void emit_lean(struct run *run, const struct task *task, const struct analysis *analysis,
                      const struct band_plan *plan)
{
    struct extent extent = extent_of(task->space.n);
    struct feature_args feature = { .context = context_of(analysis, plan) };
    struct band_add_args add = {};
    enum feature_kind last = last_feature_kind(task, plan->features);
    int kept = last >= FEATURE_SYMMETRY ? BAND_SUMS : plan->scales > 1 ? SUM_EVEN_SIZE : BAND_PARTS;
    int sizes = kept == BAND_SUMS ? BAND_ADD_SIZES : 0;

    make_band(run, task, analysis, plan, 0, add.band);
    for (int sum = 0; sum < BAND_SUMS; sum++)
        feature.sums[sum] = add.sums[sum] = sum < BAND_PARTS ? add.band[sum]
                                            : sum < kept     ? run_take_volume(run, task->space.n)
                                                             : add.band[0];
    if (kept > BAND_PARTS)
        run_band_add(run, sizes | BAND_ADD_FIRST, extent, &add);
    for (int scale = 1; scale < plan->scales; scale++) {
        make_band(run, task, analysis, plan, scale, add.band);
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
        emit_volume(run, analysis, i, feature.result);
    }
}

void emit_features(struct run *run, const struct task *task, const struct analysis *analysis,
                   const struct band_plan *plan)
{
    struct synthesis any_band = band_synthesis(task, analysis, 0);

    if (run_is_lean(run))
        emit_lean(run, task, analysis, plan);
    else if (run_fuses_features(&analysis->spectrum, &any_band, plan->scales))
        emit_fused(run, task, analysis, plan);
    else
        emit_fast(run, task, analysis, plan);
}
