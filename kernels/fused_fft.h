/* The fused transform: a 3D FFT as three sweeps, one for each axis, that do the neighbouring passes' work as
 * they load and store. A block holds a tile of `width` lines in shared memory and transforms them there, in
 * place, by decimation in frequency. Radices are chosen at run time, so no length needs compiling. */
#pragma once

#include "kernels/multiplier.h"
#include "kernels/passes/features.h"
#include "kernels/passes/input.h"

enum {
    FUSED_MAX_LENGTH = 1024,
    FUSED_MAX_STAGES = 4,

    FUSED_MAX_RADIX = 16,  /* larger ones are primes, summed directly */
    FUSED_PRIME_BATCH = 8, /* pairs of outputs that one thread sums at a time */
    FUSED_MAX_OUTPUTS = 4,
    FUSED_MAX_BANDS = 4,
    FUSED_MIN_WIDTH = 8,
    FUSED_MAX_WIDTH = 256,
};

/* Places in a tile are in complex numbers, and are those of line 0: line c lies c further on. */
struct __attribute__((aligned(4))) fft_butterfly {
    uint16_t place;    /* of its first leg */
    uint16_t twiddles; /* where its row of the stage's twiddles starts */
};

struct fft_stage {
    int32_t radix, count; /* count: butterflies in a line */
    int32_t stride;       /* from leg to leg */
    const struct fft_butterfly *butterflies;
    const cfloat *twiddles; /* rows of even length, by which outputs are multiplied; NULL in the last stage */
    /* For a large prime p with generator g, numbering inputs and outputs as powers of g makes the DFT's
     * matrix depend on the sum of the two numbers alone, so a thread slides one window of roots along. */
    const int32_t *legs; /* (g^t mod p) * stride, in bytes */
    const cfloat *roots; /* cos and sin of 2 pi g^t / p */
};

/* Where frequency k and frequency -k are when the stages are done. */
struct __attribute__((aligned(4))) fft_places {
    uint16_t up, down;
};

/* Division of a number below 2^14 as a product: (number * reciprocal) >> FUSED_RECIPROCAL_BITS. */
enum { FUSED_RECIPROCAL_BITS = 24 };

struct fft_axis {
    int32_t n, width, log2_width;
    /* Input j is at j * row_pitch + (j / first stage's span) * skew, a layout free of bank conflicts. */
    int32_t row_pitch, skew;
    uint32_t span_reciprocal;
    int32_t tile_size;
    bool has_large_prime;
    int32_t stage_count;
    struct fft_stage stages[FUSED_MAX_STAGES];
    const struct fft_places *places;
};

/* Along x has a second layout, with room in a tile for every part of every band. */
enum fused_layout { LAYOUT_X, LAYOUT_Y, LAYOUT_Z, LAYOUT_BANDS, FUSED_LAYOUTS };

/* A survey that rides along with the forward transform of plain float32 samples, which saves a sweep. The x
 * sweep subtracts the pivot and tallies each tile, the y sweep adds the tallies up into the level, and the z
 * sweep applies it. Data so large or small that the first two would leave the range of float32 sets the
 * report's `needs_survey_first`, and the frame is done again with a survey of its own. */
struct riding_survey {
    struct survey_args args;
    struct tally *tallies; /* NULL for no survey */
};

/* Along x, from real rows to the half spectrum. Two rows make one complex line. */
struct rows_forward_args {
    struct lattice lattice;
    const float *volume; /* working values, unless there is a survey */
    struct riding_survey survey;
    cfloat *spectrum;
};

/* Along x, back to real rows, restored and checked if there is a restoration. */
struct rows_inverse_args {
    struct lattice lattice;
    int32_t count;
    const cfloat *spectra[FUSED_MAX_OUTPUTS];
    float *volumes[FUSED_MAX_OUTPUTS];
    const struct restoration *restoration;
    bool keeps_mean;
    struct report *report;
};

/* Along x, from all the bands straight to their features. */
struct rows_features_args {
    struct lattice lattice;
    const cfloat *bands[FUSED_MAX_BANDS][BAND_PARTS];
    struct feature_list list;
    struct report *report;
};

/* Along y or z, in place. */
struct columns_forward_args {
    struct lattice lattice;
    int axis;
    cfloat *spectrum;
    struct riding_survey survey;
    int32_t survey_tiles;
};

/* The inverse sweeps also multiply: along z by the gain, the power of the radius and z's factor, along y by
 * the rest. That takes voxels at right angles, where each axis has its own part of the wavevector. An inverse
 * is the conjugate of the forward transform of the conjugate, and between these two sweeps the bins stay
 * conjugated. */
struct z_inverse_args {
    struct lattice lattice;
    const cfloat *input; /* may be the output, if there is only one */
    int32_t count;
    cfloat *outputs[FUSED_MAX_OUTPUTS];
    struct monomial monomials[FUSED_MAX_OUTPUTS];
    bool forward_first;        /* the input still lacks its forward sweep along z, */
    const struct level *level; /* and if this is set, the last step of a riding survey */
    struct gain gain;
    int32_t counts_patches_in; /* that output, or none if -1 */
    struct report *report;
};

struct y_inverse_args {
    struct lattice lattice;
    int32_t count;
    const cfloat *inputs[FUSED_MAX_OUTPUTS]; /* may be its output, if no other reads it */
    cfloat *outputs[FUSED_MAX_OUTPUTS];
    struct monomial monomials[FUSED_MAX_OUTPUTS];
};

/* X(name, layout), where `a` is the `struct NAME_args`. */
#define FUSED_SWEEPS(X)         \
    X(rows_forward, LAYOUT_X)   \
    X(columns_forward, a->axis) \
    X(z_inverse, LAYOUT_Z)      \
    X(y_inverse, LAYOUT_Y)      \
    X(rows_inverse, LAYOUT_X)   \
    X(rows_features, LAYOUT_BANDS)

#define FUSED_ENUMERATOR(name, layout) FUSED_##name,
enum fused_sweep { FUSED_SWEEPS(FUSED_ENUMERATOR) };

static inline uint32_t fused_reciprocal(int32_t divisor)
{
    return ((1u << FUSED_RECIPROCAL_BITS) + divisor - 1) / divisor;
}

/* The z sweep's tiles, a radius for each line and each place along z, and each output's factors. */
static inline size_t fused_z_shared_bytes(size_t n, size_t width, size_t tiles, size_t outputs)
{
    return n * (tiles * width * sizeof(cfloat) + sizeof(struct radius) + outputs * sizeof(float)) +
           width * sizeof(struct radius);
}
