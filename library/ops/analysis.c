/* The steps that all operations on voxels share, the four boundaries among them. */
#include "ops/analysis.h"

bool is_padded(const struct arguments *args)
{
    return margin_of(args) != PARAM_UNSET;
}

bool uses_cosines(const struct arguments *args)
{
    return args->boundary == BOUNDARY_MIRROR && !is_padded(args);
}

static bool has_only_small_factors(int32_t n)
{
    for (int32_t factor = 2; factor <= 7; factor++)
        while (n % factor == 0)
            n /= factor;
    return n == 1;
}

void transform_size(const struct arguments *args, const int32_t n[3], int32_t size[3])
{
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = n[axis];
        if (is_padded(args) && n[axis] > 1)
            for (size[axis] += 2 * (int32_t)margin_of(args); !has_only_small_factors(size[axis]);)
                size[axis]++;
    }
}

struct analysis analysis_begin(struct run *run, const struct task *task, const struct space *space)
{
    struct analysis analysis = { .space = space };
    int32_t size[3];

    transform_size(&task->args, space->n, size);
    analysis.spectrum = run_take_spectrum(run, size);
    space_describe_lattice(space, &analysis.spectrum.lattice);
    if (uses_cosines(&task->args))
        run_use_cosines(run, &analysis.spectrum);
    if (task->args.boundary == BOUNDARY_SMOOTH && task->keeps_smooth_part) {
        analysis.smooth_part = run_take_spectrum(run, size);
        analysis.smooth_part.lattice = analysis.spectrum.lattice;
    }
    for (int axis = 0; axis < 3; axis++)
        analysis.margin[axis] = is_padded(&task->args) && space->n[axis] > 1 ? (int32_t)task->args.pad : 0;
    return analysis;
}

static void transform_padded(struct run *run, struct analysis *analysis, const struct samples *samples,
                             bool mirrored)
{
    const int32_t *size = analysis->spectrum.lattice.n;
    struct pad_args pad = { .samples = *samples,
                            .mirrored = mirrored,
                            .working = run_take_volume(run, size) };

    memcpy(pad.margin, analysis->margin, sizeof pad.margin);
    run_pad(run, 0, extent_of(size), &pad);
    run_forward(run, &analysis->spectrum, pad.working);
    run_give(run, pad.working);
}

static void transform_jump(struct run *run, const struct space *space, const struct samples *samples,
                           int axis, struct smooth_args *smooth)
{
    int32_t face[3] = { space->n[0], space->n[1], space->n[2] };

    face[axis] = 1;
    smooth->weight[axis] = (float)pow(space->mean_spacing / space->spacing[axis], 2);

    struct spectrum spectrum = run_take_spectrum(run, face);
    struct face_jump_args jump = { .samples = *samples,
                                   .weight = smooth->weight[axis],
                                   .jump = run_take_volume(run, face) };

    jump.last[axis] = space->n[axis] - 1;
    run_face_jump(run, 0, extent_of(face), &jump);
    run_forward(run, &spectrum, jump.jump);
    run_complete(run, &spectrum);
    run_give(run, jump.jump);
    smooth->jumps[axis] = spectrum.bins;
    smooth->jump_stride[axis][1] = axis == 1 ? 0 : spectrum.lattice.pitch;
    smooth->jump_stride[axis][2] = axis == 2 ? 0 : (size_t)spectrum.lattice.pitch * face[1];
}

static void keep_periodic_component(struct run *run, struct analysis *analysis, const struct samples *samples)
{
    const struct space *space = analysis->space;
    struct smooth_args smooth = { .lattice = analysis->spectrum.lattice,
                                  .spectrum = analysis->spectrum.bins,
                                  .smooth_part = analysis->smooth_part.bins };
    struct turns_args turns;

    run_complete(run, &analysis->spectrum);
    for (int axis = 0; axis < 3; axis++) {
        turns.n[axis] = space->n[axis];
        smooth.turns[axis] = turns.turns[axis] = run_take(run, sizeof(cfloat) * space->n[axis]);
    }
    run_turns(run, 0, longest_axis_by_3(space->n), &turns);
    for (int axis = 0; axis < 3; axis++) {
        if (space->n[axis] > 1)
            transform_jump(run, space, samples, axis, &smooth);
        else /* its one turn is 0, so any finite row will do */
            smooth.jumps[axis] = smooth.turns[0];
    }
    run_smooth(run, smooth.smooth_part != nullptr, bins_extent(&analysis->spectrum), &smooth);
    for (int axis = 0; axis < 3; axis++) {
        run_give(run, smooth.turns[axis]);
        if (space->n[axis] > 1)
            run_give(run, smooth.jumps[axis]);
    }
}

void analysis_finish(struct run *run, const struct task *task, struct analysis *analysis,
                     const struct samples *samples)
{
    struct survey_args survey = survey_of_samples(run, task, samples);

    analysis->level = samples->level;
    analysis->gaps = samples->gaps;
    if (is_padded(&task->args)) {
        run_survey(run, samples->type, extent_of(samples->n), &survey);
        transform_padded(run, analysis, samples, task->args.boundary == BOUNDARY_MIRROR);
    } else {
        run_forward_samples(run, &analysis->spectrum, &survey);
    }
    if (task->args.boundary == BOUNDARY_SMOOTH)
        keep_periodic_component(run, analysis, samples);
}

struct analysis analyse(struct run *run, const struct task *task, enum part part, const struct space *space)
{
    struct analysis analysis = analysis_begin(run, task, space);
    struct samples samples = part_samples(run, task, part);

    analysis_finish(run, task, &analysis, &samples);
    run_give(run, samples.data);
    return analysis;
}

struct synthesis synthesis_of(const struct analysis *analysis, struct gain gain)
{
    struct synthesis synthesis = { .gain = gain };

    memcpy(synthesis.n, analysis->space->n, sizeof synthesis.n);
    memcpy(synthesis.margin, analysis->margin, sizeof synthesis.margin);
    return synthesis;
}

void emit_volume(struct run *run, const struct analysis *analysis, size_t channel, float *volume)
{
    if (analysis->gaps)
        run_blank(run, 0, extent_of(analysis->space->n), &(struct blank_args){ analysis->gaps, volume });
    run_emit(run, channel, volume);
}

/* The smooth part is harmonic, and a radial filter does to such a function what it does to the mean. */
void add_smooth_part(struct run *run, const struct analysis *analysis, struct synthesis synthesis)
{
    synthesis.gain.kind = GAIN_ONE;
    synthesis.keeps_mean = false;
    synthesis.adds = true;
    run_synthesis(run, &analysis->smooth_part, &synthesis);
}

void emit_components(struct run *run, const struct task *task, const struct analysis *analysis,
                     struct synthesis synthesis,
                     void (*power_of)(const struct output *output, int32_t power[3]))
{
    size_t together = run_is_lean(run) ? 1 : FUSED_MAX_OUTPUTS;

    if (!synthesis.restoration)
        synthesis.restoration = &analysis->level->restoration;
    for (size_t first = 0; first < task->output_count; first += together) {
        synthesis.count = (int)size_min(together, task->output_count - first);
        for (int i = 0; i < synthesis.count; i++) {
            synthesis.components[i] = (struct component){ .volume = run_result(run, first + i) };
            if (power_of)
                power_of(&task->outputs[first + i], synthesis.components[i].power);
        }
        run_synthesis(run, &analysis->spectrum, &synthesis);
        if (analysis->smooth_part.bins)
            add_smooth_part(run, analysis, synthesis);
        for (int i = 0; i < synthesis.count; i++)
            emit_volume(run, analysis, first + i, synthesis.components[i].volume);
    }
}
