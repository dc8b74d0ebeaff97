/* Transforms by an engine's library, with passes around them, or by the fused sweeps where a plan has them.
 */
#include "engine/transform.h"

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

void run_fused(struct run *run, const struct spectrum *spectrum, enum fused_sweep sweep, const void *args)
{
    if (run_is_live(run))
        run->backend->fused(run->lane, spectrum->plan, sweep, args);
}

static void fused_forward(struct run *run, struct spectrum *spectrum, const float *volume)
{
    struct columns_forward_args columns = { spectrum->lattice, 1, spectrum->bins, spectrum->survey,
                                            spectrum->plan->row_tiles };

    spectrum->lacks_z = spectrum->only_for_synthesis && !spectrum->lattice.skewed;
    run_fused(run, spectrum, FUSED_rows_forward,
              &(struct rows_forward_args){ spectrum->lattice, volume, spectrum->survey, spectrum->bins });
    for (; columns.axis < (spectrum->lacks_z ? 2 : 3); columns.axis++)
        if (spectrum->lattice.n[columns.axis] > 1 || spectrum->survey.tallies)
            run_fused(run, spectrum, FUSED_columns_forward, &columns);
}

void run_forward(struct run *run, struct spectrum *spectrum, const float *working)
{
    if (spectrum->plan->fused) {
        fused_forward(run, spectrum, working);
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
           samples->intercept == 0 && !survey->fill_with_mean;
}

/* A survey rides or not without a change in memory, because the rehearsal cannot know which it will be. */
void run_forward_samples(struct run *run, struct spectrum *spectrum, const struct survey_args *survey)
{
    const struct samples *samples = &survey->samples;
    bool can_ride = survey_can_ride(spectrum, survey);
    struct condition_args condition = { *samples, run_take_volume(run, samples->n) };
    struct tally *tallies = can_ride ? run_take(run, sizeof *tallies * spectrum->plan->row_tiles) : NULL;

    if (can_ride && !run->surveys_first) {
        spectrum->survey = (struct riding_survey){ *survey, tallies };
        fused_forward(run, spectrum, (const float *)samples->data);
    } else {
        run_survey(run, samples->type, extent_of(samples->n), survey);
        run_condition(run, samples->type, extent_of(samples->n), &condition);
        run_forward(run, spectrum, condition.working);
    }
    run_give(run, tallies);
    run_give(run, condition.working);
}
