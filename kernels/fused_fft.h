/* The fused transform: a 3D FFT as three sweeps, one for each axis, that do the neighbouring passes' work as
 * they load and store. A block holds a tile of `width` lines in shared memory and transforms them there, in
 * place, by decimation in frequency. Radices are chosen at run time, so no length needs compiling. */
#pragma once

#include "kernels/level.h"
#include "kernels/multiplier.h"

enum {
    FUSED_MAX_LENGTH = 1024,
    FUSED_MAX_STAGES = 4,
    FUSED_MAX_THREADS = 256,
    FUSED_MAX_RADIX = 16,  /* larger ones are primes, summed directly */
    FUSED_PRIME_BATCH = 8, /* pairs of outputs that one thread sums at a time */
    FUSED_MAX_OUTPUTS = 4,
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
    const int32_t *legs; /* (g^t mod p) * stride */
    const cfloat *roots; /* cos and sin of 2 pi g^t / p */
};

/* Where frequency k and frequency -k are when the stages are done. */
struct __attribute__((aligned(4))) fft_places {
    uint16_t up, down;
};

/* Division of a number below 2^14 as a product: (number * reciprocal) >> FUSED_RECIPROCAL_BITS. */
enum { FUSED_RECIPROCAL_BITS = 24 };

struct fft_axis {
    int32_t n, width, log2_width, threads;
    /* Input j is at j * row_pitch + (j / first stage's span) * skew, a layout free of bank conflicts. */
    int32_t row_pitch, skew;
    uint32_t span_reciprocal;
    int32_t tile_size;
    bool has_large_prime;
    int32_t stage_count;
    struct fft_stage stages[FUSED_MAX_STAGES];
    const struct fft_places *places;
};

/* Along x, from real rows to the half spectrum. Two rows make one complex line. */
struct rows_forward_args {
    struct lattice lattice;
    const float *volume;
    const struct level *level; /* NULL if the volume has working values already */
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

/* One input along y or z, for one or more outputs. Only the last may be the input itself. */
struct columns_group {
    const cfloat *input;
    int32_t count;
    cfloat *outputs[FUSED_MAX_OUTPUTS];
    struct monomial monomials[FUSED_MAX_OUTPUTS];
};

/* An inverse first multiplies: along z by the radial factor and z's, along y by the rest. That takes voxels
 * at right angles, where each axis has its own part of the wavevector. */
struct columns_args {
    struct lattice lattice;
    int axis;
    bool inverse;
    struct gain gain;
    bool counts_patches;
    struct report *report;
    int32_t group_count;
    struct columns_group groups[FUSED_MAX_OUTPUTS];
};

static inline uint32_t fused_reciprocal(int32_t divisor)
{
    return ((1u << FUSED_RECIPROCAL_BITS) + divisor - 1) / divisor;
}
