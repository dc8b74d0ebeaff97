/* Transforms by an engine's library, with passes around them, or by the fused sweeps where a plan has them.
 */
#include "engine/transform.h"

#include <assert.h>

#include "engine/run_state.h"

cfloat *run_take_bins(struct run *run, const struct lattice *lattice)
{
    return run_take(run, size_mul(site_count((int32_t[]){ lattice->pitch, lattice->n[1], lattice->n[2] }),
                                  sizeof(cfloat)));
}

struct spectrum run_take_spectrum(struct run *run, const int32_t n[3])
{
    struct spectrum spectrum = { .plan = run_plan_for(run, n), .lattice.half = n[0] / 2 + 1 };

    spectrum.lattice.pitch = spectrum.plan->pitch;
    for (int axis = 0; axis < 3; axis++) {
        spectrum.lattice.n[axis] = n[axis];
        spectrum.lattice.per_n[axis] = 1.0f / (float)n[axis];
    }
    spectrum.bins = run_take_bins(run, &spectrum.lattice);
    return spectrum;
}

void run_use_cosines(struct run *run, struct spectrum *spectrum)
{
    struct lattice *lattice = &spectrum->lattice;
    struct quarter_turns_args args;

    lattice->cosines = true;
    for (int axis = 0; axis < 3; axis++) {
        args.n[axis] = lattice->n[axis];
        args.turns[axis] = lattice->turns[axis] = run_take(run, sizeof(cfloat) * (lattice->n[axis] / 2 + 1));
    }
    run_quarter_turns(run, 0, (struct extent){ longest_axis(lattice->n) / 2 + 1, 3, 1 }, &args);
}

void run_fused(struct run *run, const struct spectrum *spectrum, enum fused_sweep sweep, const void *args)
{
    if (run_is_live(run))
        run->backend->fused(run->lane, spectrum->plan, sweep, args);
}

struct z_source z_source_of(const struct spectrum *spectrum)
{
    return (struct z_source){ spectrum->bins, spectrum->lacks_z, spectrum->level_to_apply };
}

void run_complete(struct run *run, struct spectrum *spectrum)
{
    if (spectrum->lacks_z && (spectrum->lattice.n[2] > 1 || spectrum->level_to_apply))
        run_fused(run, spectrum, FUSED_z_forward,
                  &(struct z_forward_args){ { .lattice = spectrum->lattice, .source = SHELLS_OF_BINS },
                                            1,
                                            { z_source_of(spectrum) } });
    spectrum->lacks_z = false;
    spectrum->level_to_apply = nullptr;
}

static void fused_forward(struct run *run, struct spectrum *spectrum, const float *volume,
                          struct riding_survey survey)
{
    run_fused(run, spectrum, FUSED_planes_forward,
              &(struct planes_forward_args){ spectrum->lattice, fused_forward_relay(spectrum->plan->fused),
                                             volume, survey, spectrum->bins });
    spectrum->lacks_z = true;
    spectrum->level_to_apply = survey.args.samples.level;
    if (spectrum->lattice.skewed)
        run_complete(run, spectrum);
}

void run_forward(struct run *run, struct spectrum *spectrum, const float *working)
{
    if (spectrum->plan->fused) {
        fused_forward(run, spectrum, working, (struct riding_survey){});
        return;
    }

    void *work = run_take(run, spectrum->plan->work_bytes);

    if (run_is_live(run))
        run->backend->forward(run->lane, spectrum->plan, working, spectrum->bins, work);
    run_give(run, work);
}

static bool survey_can_ride(const struct spectrum *spectrum, const struct survey_args *survey)
{
    const struct samples *samples = &survey->samples;

    return spectrum->plan->fused && samples->type == SAMPLE_F32 && samples->slope == 1 &&
           samples->intercept == 0 && samples->low == -INFINITY && samples->high == INFINITY &&
           !survey->fill_with_mean;
}

static struct tally *take_tallies(struct run *run, const struct spectrum *spectrum)
{
    struct relay relay = fused_forward_relay(spectrum->plan->fused);

    return run_take(run, sizeof(struct tally) * relay.groups * relay.first.value);
}

/* A survey rides or not without a change in memory, because the rehearsal cannot know which it will be. */
void run_forward_samples(struct run *run, struct spectrum *spectrum, const struct survey_args *survey)
{
    const struct samples *samples = &survey->samples;
    bool can_ride = survey_can_ride(spectrum, survey);
    bool folds = spectrum->lattice.cosines && !spectrum->plan->fused;
    struct condition_args condition = { *samples, run_take_volume(run, samples->n) };
    struct tally *tallies = can_ride ? take_tallies(run, spectrum) : nullptr;

    if (can_ride && !run->surveys_first) {
        fused_forward(run, spectrum, (const float *)samples->data,
                      (struct riding_survey){ *survey, tallies });
    } else {
        run_survey(run, samples->type, extent_of(samples->n), survey);
        if (folds)
            run_fold(run, samples->type, extent_of(samples->n),
                     &(struct fold_args){ *samples, condition.working });
        else
            run_condition(run, samples->type, extent_of(samples->n), &condition);
        run_forward(run, spectrum, condition.working);
        if (folds)
            run_to_cosines(run, 0, quadrant_extent(&spectrum->lattice),
                           &(struct to_cosines_args){ spectrum->lattice, spectrum->bins });
    }
    run_give(run, tallies);
    run_give(run, condition.working);
}

void run_shells(struct run *run, const struct spectrum *spectrum, const struct spectrum *other,
                struct shells_args *args)
{
    assert(!other || other->lacks_z == spectrum->lacks_z);
    assert(!spectrum->lattice.cosines || (!other && !spectrum->lacks_z));
    args->lattice = shell_lattice(spectrum->lattice);
    memcpy(args->stored_n, spectrum->lattice.n, sizeof args->stored_n);
    args->extent = radial_extent(&args->lattice);
    args->spectrum = spectrum->bins;
    args->other = other ? other->bins : nullptr;

    const int32_t tiles =
        spectrum->lacks_z && !other ? fused_shell_tiles(spectrum->plan->fused, shell_sum_bytes(args)) : 0;

    args->source = !spectrum->lacks_z ? SHELLS_OF_BINS : tiles ? SHELLS_OF_PARTIALS : SHELLS_OF_FOLDED;
    args->groups = tiles ? tiles : run->backend->shell_groups(run->engine, args);
    args->sums = run_take(run, shell_sum_bytes(args));
    args->partials = run_take(run, shell_sum_bytes(args) * args->groups);
    if (args->source == SHELLS_OF_FOLDED)
        args->folded =
            run_take(run, sizeof(float) * (other ? SHELL_PRODUCTS : 1) * folded_product_size(&args->lattice));
    if (spectrum->lacks_z)
        run_fused(
            run, spectrum, FUSED_z_forward,
            &(struct z_forward_args){
                *args, other ? 2 : 1, { z_source_of(spectrum), z_source_of(other ? other : spectrum) } });
    if (run_is_live(run))
        run->backend->shells(run->lane, args);
    run_give(run, args->folded);
    run_give(run, args->partials);
}
