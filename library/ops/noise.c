/* Lays out the blocks that the noise is measured in, and records the passes from there to the threshold. */
#include "ops/noise.h"

constexpr size_t BLOCK_STENCILS = 216;
constexpr int32_t LEAST_WIDE = 5; /* fewer voxels cannot tell a blur along their axis from weaker noise */
constexpr size_t LARGE_VOXELS = 1 << 22; /* above which every other block along each axis is enough */
constexpr int32_t SHORT_AXIS = 32;       /* above which the periodic bins stand in well for the cosines */

static size_t stencils_in_block(const int32_t stencils[3], size_t side)
{
    return size_min(stencils[0], side) * size_min(stencils[1], side) * size_min(stencils[2], side);
}

/* Blocks are cubes, but for short axes, which the others make up for. A mask may be one slice thick, so with
 * one they leave no stencil out. Strips lie along the block's last longest axis, so that neighbouring strips
 * read neighbouring voxels. */
static void lay_out_blocks(const int32_t n[3], bool masked, struct block_axis axes[3])
{
    const size_t strides[3] = { 1, n[0], (size_t)n[0] * n[1] };
    int32_t stencils[3], side = STRIP_STENCILS;
    int along = 0;

    for (int axis = 0; axis < 3; axis++)
        stencils[axis] = n[axis] < LEAST_WIDE ? n[axis] : n[axis] - 2;
    while (side < longest_axis(stencils) && stencils_in_block(stencils, side) < BLOCK_STENCILS)
        side += STRIP_STENCILS;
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

static struct table_value measured_blocks(struct graph *g, const struct inputs *in,
                                          const struct block_axis axes[3])
{
    const size_t count = blocks_extent(axes).nx;
    const int32_t strips_in_block =
        (axes[0].side + STRIP_STENCILS - 1) / STRIP_STENCILS * axes[1].side * axes[2].side;
    struct noise_strips_args *strips =
        record_pass(g, noise_strips, in->volume.samples.type,
                    ((struct extent){ strips_in_block, axes[1].blocks * axes[2].blocks, axes[0].blocks }),
                    .axes = { axes[0], axes[1], axes[2] });
    struct noise_blocks_args *blocks =
        record_pass(g, noise_blocks, 0, blocks_extent(axes), .strips_in_block = strips_in_block, .scale = 1);

    reads_samples(g, &strips->samples, in->volume);
    reads_samples(g, &strips->mask, in->mask);
    for (int j = 0; j < 3; j++)
        blocks->scale *= axes[j].reach ? 0.5f : 1;
    reads(g, &blocks->strips,
          writes_table(g, (const void *)&strips->strips,
                       size_mul(count, strips_in_block * sizeof(struct noise_sums))));
    return writes_table(g, (const void *)&blocks->blocks, size_mul(count, sizeof(struct noise_sums)));
}

static struct quiet_means_args *record_quiet_means(struct graph *g, enum quiet_means_variant variant,
                                                   const struct block_axis axes[3], struct table_value blocks)
{
    struct quiet_means_args *means = record_pass(g, quiet_means, variant, blocks_extent(axes),
                                                 .axes = { axes[0], axes[1], axes[2] }, .variant = variant);

    reads(g, &means->blocks, blocks);
    return means;
}

/* A struct noise_estimate, which each pass takes further. */
static struct scalar_value estimated_noise(struct graph *g, const struct inputs *in)
{
    static const int32_t digit_bounds[] = { BOUND_BITS, 20, 9 }; /* which leaves it good to 6e-5 */
    struct block_axis axes[3];

    lay_out_blocks(in->volume.samples.n, in->mask.value, axes);

    const struct table_value blocks = measured_blocks(g, in, axes);
    struct quiet_means_args *loudest = record_quiet_means(g, QUIET_LOUDEST, axes, blocks);

    reads(g, &loudest->level, in->volume.level);

    struct scalar_value estimate =
        writes_scalar(g, (const void *)&loudest->estimate, sizeof(struct noise_estimate));

    for (size_t digit = 1; digit < COUNT_OF(digit_bounds); digit++) {
        struct quiet_bound_args *bound =
            record_pass(g, quiet_bound, 0, ((struct extent){ blocks_extent(axes).nx, BLOCK_VOTES, 1 }),
                        .high_bit = digit_bounds[digit - 1], .low_bit = digit_bounds[digit]);

        reads(g, &bound->blocks, blocks);
        estimate = changes_scalar(g, (const void *)&bound->estimate, estimate);
    }
    for (enum quiet_means_variant variant = QUIET_OVERALL; variant < QUIET_MEANS_VARIANTS; variant++) {
        struct quiet_means_args *means = record_quiet_means(g, variant, axes, blocks);

        estimate = changes_scalar(g, (const void *)&means->estimate, estimate);
    }
    return estimate;
}

/* From the deviation of the bands' even sum to T. */
static double energy_factor(int live_axes, double deviations)
{
    /* The mean and deviation of the energy of white noise, in those units, for 1, 2 and 3 live axes. */
    static const double energy[][2] = { { 1.2533, 0.6551 }, { 1.2951, 0.5680 }, { 1.3126, 0.5266 } };
    const double *of_noise = energy[live_axes ? live_axes - 1 : 0];

    return of_noise[0] + deviations * of_noise[1];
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

struct threshold noise_threshold(struct graph *g, const struct inputs *in, const struct analysis *analysis,
                                 struct noisy_bands bands, double deviations)
{
    struct noise_gain_args start = {
        .lattice = analysis->spectrum.lattice,
        .first_band = log_gabor_gain(&bands.first, analysis->space, bands.first.wavelength).log_gabor,
        .log_multiplier = (float)log(bands.multiplier),
        .scales = bands.scales,
        .factor = energy_factor(analysis->space->live_axes, deviations)
    };

    if (start.lattice.cosines)
        mirror_short_axes(&start);

    struct noise_gain_args *gain =
        graph_add_pass(g, PASS_noise_gain, 0, radial_extent(&start.lattice), sizeof start, &start);
    struct threshold threshold;

    reads(g, &gain->estimate, estimated_noise(g, in));
    reads(g, &gain->level, analysis->level);
    threshold.working = writes_scalar(g, (const void *)&gain->threshold, sizeof(float));
    threshold.in_units = writes_scalar(g, (const void *)&gain->in_units, sizeof(double));
    return threshold;
}

struct threshold given_threshold(struct graph *g, struct scalar_value level, double given)
{
    struct given_threshold_args *args = record_pass(g, given_threshold, 0, ONE_SITE, .given = given);

    reads(g, &args->level, level);
    return (struct threshold){ .working = writes_scalar(g, (const void *)&args->threshold, sizeof(float)) };
}
