/* FFTW's 1D complex transforms of the lines of a tile. */
#pragma once

#include <fftw3.h>

#include "kernels/cpu/tiles.h"

enum heading { FORWARD, INVERSE };

struct line_fft {
    struct tile tile;
    fftwf_plan plans[2];
    /* For a length that is taken as a convolution, which has this many terms; else 0. */
    size_t terms;
    cfloat *chirps[2], *kernels[2];
};

/* For tiles of at most that many lines. Even after a failure it is to be freed. */
bool line_fft_plan(struct line_fft *fft, int32_t n, size_t lines);
void line_fft_free(struct line_fft *fft);

/* Of at least the first `lines`. Destroys `in`. */
void line_fft_run(const struct line_fft *fft, enum heading direction, cfloat *in, cfloat *out, size_t lines);
