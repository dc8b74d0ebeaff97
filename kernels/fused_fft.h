/* The fused transform: a 3D FFT in two launches that do the neighbouring passes' work as they load and store.
 * One transforms the planes, along x and y in a relay, and the other along z. */
#pragma once

#include "kernels/fft_axis.h"
#include "kernels/multiplier.h"
#include "kernels/passes/features.h"
#include "kernels/passes/input.h"
#include "kernels/relay.h"
#include "kernels/shells.h"

constexpr int FUSED_WARPS = 8; /* in a block */
constexpr int FUSED_MAX_OUTPUTS = 4;
constexpr int FUSED_MAX_BANDS = 4;
constexpr int FUSED_MAX_INPUTS = FUSED_MAX_BANDS * BAND_COMPONENTS;

/* A survey that rides along with the forward transform of plain float32 samples, which saves a sweep. The x
 * sweep subtracts the pivot and tallies each tile, one more block adds the tallies up into the level, and the
 * z sweep applies it. Data so large or small that the planes would leave the range of float32 counts in the
 * report's `needs_survey_first`, and the frame is done again with a survey of its own. */
struct riding_survey {
    struct survey_args args;
    struct tally *tallies; /* nullptr for no survey */
};

/* From real rows to the half spectra of the planes. Two rows make one complex line. */
struct planes_forward_args {
    struct lattice lattice;
    struct relay relay;
    const float *volume; /* working values, unless there is a survey */
    struct riding_survey survey;
    cfloat *spectrum;
};

struct z_source {
    cfloat *bins;
    bool lacks_z;              /* only the planes are transformed, */
    const struct level *level; /* and if this is set, the last step of a riding survey is to come */
};

/* Makes what `shells.source` names. For bins that completes one spectrum in place; otherwise the sources stay
 * as they are. */
struct z_forward_args {
    struct shells_args shells;
    int32_t count;
    struct z_source sources[2];
};

/* `sum_bytes`: of the shell sums that each warp keeps for partials, or 0. */
static inline size_t z_forward_shared_bytes(const struct fft_axis *z, size_t count, size_t sum_bytes)
{
    return count * z->tile_size * sizeof(cfloat) + FUSED_WARPS * sum_bytes;
}

/* The inverse sweeps also multiply: along z by the gain, the power of the radius and z's factor, along y by
 * the rest. That takes voxels at right angles, where each axis has its own term of the wavevector. An inverse
 * is the conjugate of the forward transform of the conjugate, and between these two sweeps the bins stay
 * conjugated.
 *
 * A bin's two cosines share their rounding errors, so neither may be left much larger than it will end. The
 * sweep along z therefore also multiplies them by the radius of their x and y, to the power of the monomial's
 * x and y, and the sweep along y divides that out. */
struct z_inverse_args {
    struct lattice lattice;
    struct z_source source;   /* may be the output, if there is only one */
    int32_t bands, count;     /* count: outputs of each band */
    struct gain earlier_gain; /* of the step before, in a chain */
    struct gain gains[FUSED_MAX_BANDS];
    struct monomial monomials[FUSED_MAX_OUTPUTS];
    cfloat *outputs[FUSED_MAX_BANDS][FUSED_MAX_OUTPUTS];
    int32_t counts_patches_in; /* that output of the first band, or none if -1 */
    struct report *report;
};

/* Outputs of the z sweep, each on its way to be a volume. Several may have one input. */
struct plane_inputs {
    int32_t count;
    const cfloat *of[FUSED_MAX_INPUTS];
    struct monomial monomials[FUSED_MAX_OUTPUTS]; /* of a band's components */
};

/* To volumes, restored and checked if there is a restoration; or from whole bands straight to features. */
struct planes_inverse_args {
    struct lattice lattice;
    struct relay relay;
    struct plane_inputs inputs;
    cfloat *ring; /* [slot][input][row][bin]; may be a single input itself, with a slot for each group */
    float *volumes[FUSED_MAX_OUTPUTS];
    const struct restoration *restoration;
    bool keeps_mean;
    struct feature_list features; /* none, for volumes */
    struct report *report;
};

/* X(name), with a `struct NAME_args`. */
#define FUSED_SWEEPS(X) \
    X(planes_forward)   \
    X(z_forward)        \
    X(z_inverse)        \
    X(planes_inverse)

#define FUSED_ENUMERATOR(name) FUSED_##name,
enum fused_sweep { FUSED_SWEEPS(FUSED_ENUMERATOR) };

/* A tile of features has this many lines, as a power of 2, for each of its pairs of rows. */
static inline int32_t fused_log2_inputs(int32_t inputs)
{
    return inputs > 2 * BAND_COMPONENTS ? 4 : inputs > BAND_COMPONENTS ? 3 : 2;
}

/* The most that a block needs. Besides its tile it has, along x, where each line's rows are; along y, a
 * factor for each place; along z, a second tile, a radius for each line and frequency, and each output's
 * factors. */
static inline size_t fused_shared_bytes(enum tile_kind kind, size_t n, size_t width, size_t tile_size)
{
    const size_t tile = tile_size * sizeof(cfloat), half = n / 2 + 1;

    if (kind == TILE_Z)
        return 2 * tile + (width + half) * sizeof(struct radius) + FUSED_MAX_OUTPUTS * half * sizeof(float);
    return tile + (kind == TILE_Y ? n * sizeof(float) : 2 * sizeof(int32_t) * width);
}
