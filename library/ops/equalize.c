/* A region that is less than its volume is cut out, or faded out, and transformed by itself. */
#include "ops/equalize.h"

const struct param strength_params[] = {
    { .name = "strength",
      .type = PARAM_REAL,
      ARGUMENT(strength),
      .min = 0,
      .max = 2,
      .preset = "1",
      .help = "How far to go: 0 leaves the spectrum as it is, 1 gives it the new shape in full." },
    END_OF_TABLE,
};

double finest_spacing(const struct space *space)
{
    double finest = space->mean_spacing;

    for (int axis = 0; axis < 3; axis++)
        if (space->n[axis] > 1)
            finest = fmin(finest, space->spacing[axis]);
    return finest;
}

bool narrow_shells(const struct task *task, enum part part, struct space *space, double widest,
                   struct error *err)
{
    int32_t size[3];

    space->widest_shell = widest;
    transform_size(&task->args, space->n, size);
    return shell_count(space, size) <= MAX_SHELLS ||
           fail(err, ERR_TOO_LARGE, "the %s has more than %d shells", part_names[part], MAX_SHELLS);
}

static struct region region_of(struct run *run, const struct task *task, enum part part,
                               const struct samples *samples)
{
    struct region region = { .gaps = samples->gaps };

    for (int axis = 0; axis < 3; axis++) {
        const int32_t *planes = task->padding[part].planes[axis];

        region.n[axis] = samples->n[axis];
        region.origin[axis] = planes[0];
        region.size[axis] = samples->n[axis] - planes[0] - planes[1];
    }
    if (part == PART_VOLUME && task->has[PART_MASK]) {
        float *weights = run_take_volume(run, region.n);
        struct region_weights_args args = { surveyed_part(run, task, PART_MASK), region.gaps, weights };

        run_region_weights(run, 0, extent_of(region.n), &args);
        run_give(run, args.mask.data);
        region.weights = weights;
    }
    return region;
}

static bool is_whole(const struct region *region)
{
    return !region->weights && site_count(region->size) == site_count(region->n);
}

static const struct moments *moments_of(struct run *run, const struct region *region, const float *values,
                                        struct goal goal)
{
    struct moments_args args = { *region, values, goal, run_take(run, sizeof(struct moments)) };

    run_moments(run,
                region->weights ? WEIGHING_BY_WEIGHTS
                : region->gaps  ? WEIGHING_BY_GAPS
                                : WEIGHING_EQUAL,
                extent_of(region->size), &args);
    return args.moments;
}

static const float *softened(struct run *run, const struct region *region)
{
    struct soften_args args = { .from = region->weights };

    memcpy(args.n, region->n, sizeof args.n);
    for (int axis = 0; axis < 3; axis++) {
        args.to = run_take_volume(run, args.n);
        run_soften(run, axis, extent_of(args.n), &args);
        if (axis > 0)
            run_give(run, args.from);
        args.from = args.to;
    }
    return args.to;
}

static void measure_spectrum(struct run *run, struct analysis *analysis, struct measure *measure)
{
    measure->shells = sum_shells(run, analysis, nullptr);
    measure->shell_width = space_shell_width(analysis->space, analysis->spectrum.lattice.n);
    measure->sites = (double)site_count(analysis->spectrum.lattice.n);
    measure->level = analysis->level;
}

/* The task for a spectrum that is only measured. */
static struct task mirrored(const struct task *task)
{
    struct task measuring = *task;

    measuring.args.boundary = BOUNDARY_MIRROR;
    measuring.args.pad = PARAM_UNSET;
    measuring.in_input_units = false;
    return measuring;
}

/* From surveyed samples, whose data it gives back. */
static void measure_excerpt(struct run *run, const struct task *task, struct space space,
                            const struct samples *samples, bool with_moments, struct measure *measure)
{
    const struct task measuring = mirrored(task);
    const struct region *region = &measure->region;
    struct condition_args condition = { *samples, run_take_volume(run, samples->n) };

    run_condition(run, samples->type, extent_of(samples->n), &condition);
    run_give(run, samples->data);
    if (with_moments || region->weights)
        measure->moments = moments_of(run, region, condition.working, (struct goal){});

    struct excerpt_args args = { .region = *region,
                                 .values = condition.working,
                                 .soft_weights = region->weights ? softened(run, region) : nullptr,
                                 .moments = measure->moments };

    args.excerpt = run_take_volume(run, region->size);
    run_excerpt(run, region->weights != nullptr, extent_of(region->size), &args);
    run_give(run, args.values);
    run_give(run, args.soft_weights);

    struct samples excerpt = { .data = (const unsigned char *)args.excerpt,
                               .type = SAMPLE_F32,
                               .slope = 1,
                               .low = -INFINITY,
                               .high = INFINITY,
                               .level = run_take(run, sizeof(struct level)) };

    memcpy(excerpt.n, region->size, sizeof excerpt.n);
    memcpy(space.n, region->size, sizeof space.n);

    struct analysis analysis = analysis_begin(run, &measuring, &space);

    analysis_finish(run, &measuring, &analysis, &excerpt);
    run_give(run, excerpt.data);
    measure_spectrum(run, &analysis, measure);
    run_give(run, analysis.spectrum.bins);
}

struct analysis analyse_and_measure(struct run *run, const struct task *task, bool always_mirrored,
                                    struct measure *measure)
{
    struct analysis analysis = analysis_begin(run, task, &task->space);
    struct samples samples = part_samples(run, task, PART_VOLUME);

    analysis_finish(run, task, &analysis, &samples);
    *measure = (struct measure){ .region = region_of(run, task, PART_VOLUME, &samples),
                                 .part_level = samples.level };
    if (is_whole(&measure->region) && (uses_cosines(&task->args) || !always_mirrored)) {
        run_give(run, samples.data);
        measure_spectrum(run, &analysis, measure);
    } else {
        measure_excerpt(run, task, task->space, &samples, false, measure);
    }
    return analysis;
}

struct measure measure_reference(struct run *run, const struct task *task, bool with_moments)
{
    const struct task measuring = mirrored(task);
    struct samples samples = part_samples(run, &measuring, PART_REFERENCE);
    struct measure measure = { .region = region_of(run, task, PART_REFERENCE, &samples),
                               .part_level = samples.level };

    if (is_whole(&measure.region) && !with_moments) {
        struct analysis analysis = analysis_begin(run, &measuring, &task->reference_space);

        analysis_finish(run, &measuring, &analysis, &samples);
        run_give(run, samples.data);
        measure_spectrum(run, &analysis, &measure);
        run_give(run, analysis.spectrum.bins);
    } else {
        struct survey_args survey = survey_of_samples(run, &measuring, &samples);

        run_survey(run, samples.type, extent_of(samples.n), &survey);
        measure_excerpt(run, task, task->reference_space, &samples, with_moments, &measure);
    }
    return measure;
}

void emit_rescaled(struct run *run, const struct analysis *analysis, struct gain gain,
                   const struct region *region, struct goal goal)
{
    struct synthesis synthesis = synthesis_of(analysis, gain);
    float *volume = run_result(run, 0);

    synthesis.components[synthesis.count++].volume = volume;
    run_synthesis(run, &analysis->spectrum, &synthesis);
    if (analysis->smooth_part.bins)
        add_smooth_part(run, analysis, synthesis);
    run_rescale(run, 0, extent_of(region->n),
                &(struct rescale_args){ moments_of(run, region, volume, goal), volume });
    emit_volume(run, analysis, 0, volume);
}
