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

/* For tiles of at most that many lines. It holds no memory, and cannot run, until it is filled. */
struct line_fft line_fft_of(int32_t n, size_t lines);

/* The most that it takes to be filled, and then run by that many threads. */
size_t line_fft_heap_bytes(const struct line_fft *fft, size_t threads);

/* Stays empty if memory is short. */
[[nodiscard]] bool line_fft_fill(struct line_fft *fft);
void line_fft_empty(struct line_fft *fft);

/* Of at least the first `lines`. Destroys `in`. */
void line_fft_run(const struct line_fft *fft, enum heading direction, cfloat *in, cfloat *out, size_t lines);
