/* A region that is less than its volume is cut out, or faded out, and transformed by itself. */
#include "ops/equalize.h"

double finest_spacing(const struct space *space)
{
    double finest = space->mean_spacing;

    for (int axis = 0; axis < 3; axis++)
        if (space->n[axis] > 1)
            finest = fmin(finest, space->spacing[axis]);
    return finest;
}

bool narrow_shells(const struct step *step, enum part part, struct space *space, double widest,
                   struct error *err)
{
    int32_t size[3];

    space->widest_shell = widest;
    transform_size(step->edges, space->n, size);
    return shell_count(space, size) <= MAX_SHELLS ||
           fail(err, ERR_TOO_LARGE, "the %s has more than %d shells", part_names[part], MAX_SHELLS);
}

struct region_value region_of(struct graph *g, struct volume_value volume, struct padding padding,
                              struct volume_value mask)
{
    const int32_t *n = volume.samples.n;
    struct region_value region = { .gaps = volume.gaps };

    for (int axis = 0; axis < 3; axis++) {
        region.box.n[axis] = n[axis];
        region.box.origin[axis] = padding.planes[axis][0];
        region.box.size[axis] = n[axis] - padding.planes[axis][0] - padding.planes[axis][1];
    }
    if (mask.value) {
        struct region_weights_args *weigh = record_pass(g, region_weights, 0, extent_of(n));

        reads_samples(g, &weigh->mask, mask);
        reads(g, &weigh->gaps, volume.gaps);
        region.weights = writes_volume(g, &weigh->weights, n);
    }
    return region;
}

bool is_whole(const struct region_value *region)
{
    return !region->weights.value && site_count(region->box.size) == site_count(region->box.n);
}

static void reads_region(struct graph *g, struct region_of_interest *box, const struct region_value *region)
{
    *box = region->box;
    reads(g, &box->gaps, region->gaps);
    reads(g, &box->weights, region->weights);
}

static struct scalar_value moments_of(struct graph *g, struct volume_value working,
                                      const struct region_value *region, struct goal_value goal)
{
    const enum weighing weighing = region->weights.value ? WEIGHING_BY_WEIGHTS
                                   : region->gaps.value  ? WEIGHING_BY_GAPS
                                                         : WEIGHING_EQUAL;
    struct moments_args *moments =
        record_pass(g, moments, weighing, extent_of(region->box.size), .goal.power = goal.power);

    reads(g, &moments->values, working);
    reads_region(g, &moments->region, region);
    reads(g, &moments->goal.level, goal.level);
    reads(g, &moments->goal.like, goal.like);
    return writes_scalar(g, (const void *)&moments->moments, sizeof(struct moments));
}

static struct volume_value working_values(struct graph *g, struct volume_value volume)
{
    struct condition_args *condition =
        record_pass(g, condition, volume.samples.type, extent_of(volume.samples.n));

    reads_samples(g, &condition->samples, volume);
    return writes_volume(g, &condition->working, volume.samples.n);
}

struct scalar_value region_moments(struct graph *g, struct volume_value volume,
                                   const struct region_value *region)
{
    return moments_of(g, working_values(g, volume), region, (struct goal_value){});
}

static struct volume_value softened(struct graph *g, struct volume_value weights)
{
    for (int axis = 0; axis < 3; axis++) {
        struct soften_args *soften = record_pass(g, soften, axis, extent_of(weights.samples.n));

        memcpy(soften->n, weights.samples.n, sizeof soften->n);
        reads(g, &soften->from, weights);
        weights = writes_volume(g, &soften->to, soften->n);
    }
    return weights;
}

static struct volume_value excerpt_of(struct graph *g, struct volume_value volume,
                                      const struct region_value *region)
{
    const struct volume_value working = working_values(g, volume);
    struct excerpt_args *excerpt =
        record_pass(g, excerpt, region->weights.value != nullptr, extent_of(region->box.size));

    if (region->weights.value) {
        reads(g, &excerpt->soft_weights, softened(g, region->weights));
        reads(g, &excerpt->moments, moments_of(g, working, region, (struct goal_value){}));
    }
    reads(g, &excerpt->values, working);
    reads_region(g, &excerpt->region, region);
    return surveyed(g, writes_volume(g, &excerpt->excerpt, region->box.size), (struct survey_args){});
}

struct measure measure_of(struct graph *g, const struct analysis *analysis)
{
    return (struct measure){ shells_of(g, analysis, nullptr),
                             (double)site_count(analysis->spectrum.lattice.n), analysis->level };
}

struct measure measure_region(struct graph *g, struct volume_value volume, const struct region_value *region,
                              const struct space *space)
{
    struct space inside = *space;

    memcpy(inside.n, region->box.size, sizeof inside.n);

    const struct analysis analysis =
        analyse(g, is_whole(region) ? volume : excerpt_of(g, volume, region), &inside, ENDLESS_MIRROR);

    return measure_of(g, &analysis);
}

struct volume_value rescaled(struct graph *g, struct volume_value working, const struct region_value *region,
                             struct goal_value goal)
{
    struct rescale_args *rescale = record_pass(g, rescale, 0, extent_of(working.samples.n));

    reads(g, &rescale->moments, moments_of(g, working, region, goal));
    return changes_volume(g, &rescale->values, working);
}
