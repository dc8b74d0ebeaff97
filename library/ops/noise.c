/* Lays out the blocks that the noise is measured in, and runs the passes from there to the threshold. */
#include "ops/noise.h"

#include "ops/bands.h"

constexpr size_t BLOCK_STENCILS = 216;
constexpr int32_t LEAST_WIDE = 5; /* fewer voxels cannot tell a blur along their axis from weaker noise */
constexpr size_t LARGE_VOXELS = 1 << 22; /* above which every other block along each axis is enough */
constexpr int32_t SHORT_AXIS = 32;       /* above which the periodic bins stand in well for the cosines */

static size_t stencils_in_block(const int32_t stencils[3], size_t side)
{
    return size_min(stencils[0], side) * size_min(stencils[1], side) * size_min(stencils[2], side);
}

/* Blocks are cubes, but for short axes, which the others make up for. A mask may be one slice thick, so with
 * one they leave no stencil out. Runs lie along the block's last longest axis, so that neighbouring runs read
 * neighbouring voxels. */
static void lay_out_blocks(const int32_t n[3], bool masked, struct block_axis axes[3])
{
    const size_t strides[3] = { 1, n[0], (size_t)n[0] * n[1] };
    int32_t stencils[3], side = RUN_STENCILS;
    int along = 0;

    for (int axis = 0; axis < 3; axis++)
        stencils[axis] = n[axis] < LEAST_WIDE ? n[axis] : n[axis] - 2;
    while (side < longest_axis(stencils) && stencils_in_block(stencils, side) < BLOCK_STENCILS)
        side += RUN_STENCILS;
    for (int axis = 1; axis < 3; axis++)
        if (n[axis] >= LEAST_WIDE &&
            (n[along] < LEAST_WIDE || stencils[axis] >= side || stencils[axis] >= stencils[along]))
            along = axis;

    const int32_t pitch = masked ? side : (side + 2) * (site_count(n) > LARGE_VOXELS ? 2 : 1);
    const int order[3] = { along, along == 0, along == 2 ? 1 : 2 };

    for (int j = 0; j < 3; j++) {
        const int axis = order[j];
        const bool fits = stencils[axis] <= side;

        axes[j] = (struct block_axis){ .axis = axis,
                                       .stencils = stencils[axis],
                                       .side = fits ? stencils[axis] : side,
                                       .blocks = fits ? 1 : 2 * ((stencils[axis] - 1) / (2 * pitch) + 1),
                                       .stride = strides[axis],
                                       .reach = n[axis] < LEAST_WIDE ? 0 : strides[axis] };
    }
}

static struct extent blocks_extent(const struct block_axis axes[3])
{
    return (struct extent){ axes[0].blocks * axes[1].blocks * axes[2].blocks, 1, 1 };
}

static const struct noise_sums *measure_blocks(struct run *run, const struct task *task,
                                               const struct samples *samples, const struct block_axis axes[3])
{
    const size_t count = blocks_extent(axes).nx;
    struct noise_blocks_args blocks = { .runs_in_block = (axes[0].side + RUN_STENCILS - 1) / RUN_STENCILS *
                                                         axes[1].side * axes[2].side,
                                        .scale = 1,
                                        .blocks = run_take(run, size_mul(count, sizeof(struct noise_sums))) };
    struct noise_runs_args runs = { .samples = *samples,
                                    .runs = run_take(run, size_mul(count, blocks.runs_in_block *
                                                                              sizeof(struct noise_sums))) };

    for (int j = 0; j < 3; j++) {
        runs.axes[j] = axes[j];
        blocks.scale *= axes[j].reach ? 0.5f : 1;
    }
    if (task->has[PART_MASK])
        runs.mask = surveyed_part(run, task, PART_MASK);
    run_noise_runs(run, samples->type,
                   (struct extent){ blocks.runs_in_block, axes[1].blocks * axes[2].blocks, axes[0].blocks },
                   &runs);
    run_give(run, runs.mask.data);
    blocks.runs = runs.runs;
    run_noise_blocks(run, 0, blocks_extent(axes), &blocks);
    run_give(run, runs.runs);
    return blocks.blocks;
}

static void estimate_noise(struct run *run, const struct task *task, const struct samples *samples,
                           struct noise_estimate *estimate)
{
    static const int32_t digit_bounds[] = { LEVEL_BITS, 20, 9 }; /* which leaves it good to 6e-5 */
    struct quiet_means_args means = { .estimate = estimate };

    lay_out_blocks(samples->n, task->has[PART_MASK], means.axes);
    means.blocks = measure_blocks(run, task, samples, means.axes);

    const struct extent blocks = blocks_extent(means.axes);

    for (size_t digit = 1; digit < COUNT_OF(digit_bounds); digit++)
        run_quiet_level(run, 0, (struct extent){ blocks.nx, BLOCK_VOTES, 1 },
                        &(struct quiet_level_args){ means.blocks, digit_bounds[digit - 1],
                                                    digit_bounds[digit], estimate });
    for (means.variant = QUIET_OVERALL; means.variant < QUIET_MEANS_VARIANTS; means.variant++)
        run_quiet_means(run, means.variant, blocks, &means);
    run_give(run, means.blocks);
}

/* From the deviation of the bands' even sum to T. */
static double energy_factor(const struct task *task)
{
    /* The mean and deviation of the energy of white noise, in those units, for 1, 2 and 3 live axes. */
    static const double energy[][2] = { { 1.2533, 0.6551 }, { 1.2951, 0.5680 }, { 1.3126, 0.5266 } };
    const double *of_noise = energy[task->space.live_axes ? task->space.live_axes - 1 : 0];

    return of_noise[0] + task->args.noise_k * of_noise[1];
}

static void mirror_short_axes(struct noise_gain_args *gain)
{
    struct lattice *lattice = &gain->lattice;

    for (int axis = 0; axis < 3; axis++) {
        gain->cosines[axis] = lattice->n[axis] > 1 && lattice->n[axis] <= SHORT_AXIS;
        if (gain->cosines[axis]) {
            lattice->n[axis] *= 2;
            lattice->per_n[axis] /= 2;
        }
    }
    lattice->half = lattice->n[0] / 2 + 1;
}

void find_threshold(struct run *run, const struct task *task, const struct analysis *analysis,
                    const struct samples *samples, float *threshold)
{
    if (!isnan(task->args.threshold)) {
        run_given_threshold(
            run, 0, (struct extent){ 1, 1, 1 },
            &(struct given_threshold_args){ task->args.threshold, analysis->level, threshold });
        return;
    }

    struct noise_estimate *estimate = run_take(run, sizeof *estimate);
    struct noise_gain_args gain = { .lattice = analysis->spectrum.lattice,
                                    .first_band = log_gabor_gain(task, task->args.wavelength).log_gabor,
                                    .log_multiplier = (float)log(task->args.multiplier),
                                    .scales = (int32_t)task->args.scales,
                                    .estimate = estimate,
                                    .factor = energy_factor(task),
                                    .level = analysis->level,
                                    .threshold = threshold,
                                    .report = run_report(run) };

    estimate_noise(run, task, samples, estimate);
    if (gain.lattice.cosines)
        mirror_short_axes(&gain);
    run_noise_gain(run, 0, radial_extent(&gain.lattice), &gain);
    run_give(run, estimate);
}
