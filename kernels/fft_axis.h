/* The FFT of a tile, as tables. A block holds `width` lines in shared memory and transforms them there, in
 * place and in stages. Radices are chosen at run time, so no length has to be compiled. */
#pragma once

#include "kernels/tile_layout.h"

constexpr int FFT_MAX_STAGES = 12;

/* The stages of Rader's method that are not plain butterflies. */
constexpr int FFT_CLEAR = 0; /* in place of a radix: zeros at each place */
/* Plus a radix: the last stage of the convolution's transform and the first of its inverse, in one. Each
 * has a row of twiddles, and the first is the convolution's other operand. */
constexpr int FFT_CONVOLVE = 32;

struct [[gnu::aligned(4)]] fft_butterfly {
    uint16_t place;    /* of its first leg */
    uint16_t twiddles; /* where its row of the stage's twiddles starts */
};

struct fft_stage {
    int16_t radix, count; /* count: butterflies in a line */
    int16_t stride;       /* from leg to leg */
    uint16_t origin;      /* FFT_CONVOLVE: from a block's first slot to its last */
    const struct fft_butterfly *butterflies;
    const cfloat *twiddles; /* rows by which outputs are multiplied; may be nullptr */
};

CONSTANT_FN int32_t twiddle_row(int32_t radix)
{
    return radix + radix % 2; /* so that they load in pairs */
}

/* Where index j and index -j are. */
struct [[gnu::aligned(4)]] fft_places {
    uint16_t up, down;
};

/* Along y and z, butterfly j of the first stage has the inputs j + r * count as its legs, and that of the
 * last stage those outputs, so both can work straight on device memory. Where need be they have radix 1. */
struct fft_axis {
    int32_t n, width, log2_width;
    int32_t tile_size;
    int32_t stage_count;
    const struct fft_places *inputs, *outputs;
    struct fft_stage stages[FFT_MAX_STAGES];
};
