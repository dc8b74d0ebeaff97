/* The spectrum of an endlessly mirrored volume: its cosine transform, by an FFT of the same size (Makhoul
 * 1980). Along each axis
 *
 *     C_m = sum_j v_j cos(pi m (j + 1/2) / n),   at the frequency m / 2n, for m from 0 to n - 1.
 *
 * With the samples in folded order, their FFT is V_m = conj(t_m) (C_m - i C_(n-m)), where t_m = exp(-i pi m /
 * 2n) and C_n = 0. Bin x of a row holds C_x - i C_(n-x); along y and z the index is m. */
#pragma once

#include "kernels/lattice.h"

/* The folded order has the even samples going up, and then the odd ones coming down. */
VOXEL_FN int32_t folded_index(int32_t j, int32_t n)
{
    const int32_t odd = -(j & 1); /* a select here would stop the CPU's vectoriser */

    return ((j >> 1) ^ odd) + (n & odd);
}

VOXEL_FN int32_t unfolded_index(int32_t place, int32_t n)
{
    return 2 * place < n ? 2 * place : 2 * (n - place) - 1;
}

/* A sum of sines is that of the cosines of n - m, times (-1)^j. */
VOXEL_FN float sine_sign(int32_t is_sine, int32_t j)
{
    return is_sine & j ? -1.0f : 1.0f;
}

/* Those of m and of n - m. */
struct opposites {
    cfloat up, down;
};

VOXEL_FN cfloat times_i(cfloat z)
{
    return complex_of(-z.im, z.re);
}

/* C_m = (t V_m + conj(t) V_-m) / 2 and C_(n-m) = i (t V_m - conj(t) V_-m) / 2, for complex samples too. */
VOXEL_FN struct opposites cosines_of_bins(cfloat up, cfloat down, cfloat turn)
{
    const cfloat half_turn = scaled(turn, 0.5f);
    const cfloat a = times(up, half_turn), b = times(down, conjugate(half_turn));
    const struct opposites cosines = { plus(a, b), times_i(minus(a, b)) };

    return cosines;
}

/* The reverse, for a sum of cosines or of sines. */
VOXEL_FN struct opposites bins_of_cosines(cfloat up, cfloat down, cfloat turn, int32_t is_sine)
{
    const cfloat a = either(is_sine, down, up), b = times_i(either(is_sine, up, down));
    const struct opposites bins = { times(minus(a, b), conjugate(turn)), times(plus(a, b), turn) };

    return bins;
}

/* The same along x, where one bin has both. */
VOXEL_FN cfloat bin_of_row_cosines(cfloat both, cfloat turn, int32_t is_sine)
{
    return times(either(is_sine, complex_of(-both.im, -both.re), both), conjugate(turn));
}

/* Each of a bin's two coefficients times a factor of its own. */
VOXEL_FN cfloat each_scaled(cfloat both, float first, float second)
{
    return complex_of(both.re * first, both.im * second);
}

/* For any sign of m. */
VOXEL_FN void add_cosine(struct wavevector *w, const struct lattice *lattice, int axis, int32_t m)
{
    add_frequency(w, lattice, axis, (float)m * (0.5f * lattice->per_n[axis]), false);
}

VOXEL_FN struct wavevector cosine_at(const struct lattice *lattice, int32_t x, int32_t y, int32_t z)
{
    struct wavevector w = { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0 } };

    add_cosine(&w, lattice, 0, x);
    add_cosine(&w, lattice, 1, y);
    add_cosine(&w, lattice, 2, z);
    assume(w.radius.r2 >= 0);
    return w;
}

/* At right angles, that of a cosine along one axis. */
VOXEL_FN struct wavevector cosine_along(const struct lattice *lattice, int axis, int32_t m)
{
    struct wavevector w = { { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0 } };

    add_cosine(&w, lattice, axis, m);
    return w;
}
