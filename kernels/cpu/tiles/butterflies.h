/* Forward DFTs of a few vectors in registers. The lengths are constants where these are inlined, so that all
 * loops unroll. `roots` has exp(-2 pi i j / n) at j * step. */
#pragma once

#include "kernels/cpu/tiles.h"
#include "kernels/cpu/tiles/vectors.h"

VOXEL_FN void dft_of_2(cvector *a, cvector *b)
{
    const cvector first = *a;

    *a = sum_of(first, *b);
    *b = difference_of(first, *b);
}

/* With s_j = v_j + v_-j and d_j = v_j - v_-j, V_k and V_-k are (v_0 + sum s_j cos) -+ i sum d_j sin. */
VOXEL_FN void odd_dft(cvector *v, int n, const cfloat *roots, size_t step)
{
    const cvector first = v[0];
    cvector sums[MAX_TILE_RADIX / 2], differences[MAX_TILE_RADIX / 2];

    UNROLL
    for (int j = 1; j <= n / 2; j++) {
        sums[j] = sum_of(v[j], v[n - j]);
        differences[j] = difference_of(v[j], v[n - j]);
        v[0] = sum_of(v[0], sums[j]);
    }
    UNROLL
    for (int k = 1; k <= n / 2; k++) {
        cvector cosines = first, sines = {};

        UNROLL
        for (int j = 1; j <= n / 2; j++) {
            const int turn = j * k % n;
            const cfloat w = turn <= n / 2 ? roots[turn * step] : conjugate(roots[(n - turn) * step]);

            cosines = sum_of(cosines, (cvector){ sums[j].re * w.re, sums[j].im * w.re });

            const cvector term = { differences[j].re * w.im, differences[j].im * w.im };

            sines = j == 1 ? term : sum_of(sines, term);
        }
        v[k] = difference_of(cosines, quarter_turned(sines));
        v[n - k] = sum_of(cosines, quarter_turned(sines));
    }
}

/* For 2, 4 or an odd length. */
VOXEL_FN void simple_dft(cvector *v, int n, const cfloat *roots, size_t step)
{
    if (n == 2) {
        dft_of_2(&v[0], &v[1]);
    } else if (n == 4) {
        dft_of_2(&v[0], &v[2]);
        dft_of_2(&v[1], &v[3]);

        const cvector even = v[2], odd = quarter_turned(v[3]);

        v[2] = difference_of(v[0], v[1]);
        v[0] = sum_of(v[0], v[1]);
        v[1] = sum_of(even, odd);
        v[3] = difference_of(even, odd);
    } else {
        odd_dft(v, n, roots, step);
    }
}

/* The DFT of `radix` legs that are `span` apart, after which leg k is multiplied by twiddles[k * turn]. By
 * Cooley and Tukey it is `columns` DFTs of length `rows`, then `rows` of length `columns`. */
VOXEL_FN void butterfly(cvector *legs, size_t span, int radix, const cfloat *roots, const cfloat *twiddles,
                        size_t turn)
{
    const int rows = radix % 4 == 0 ? 4 : radix % 2 == 0 ? 2 : radix % 3 == 0 ? 3 : 1, columns = radix / rows;
    cvector middle[4][MAX_TILE_RADIX];

    UNROLL
    for (int c = 0; c < columns; c++) {
        cvector column[4];

        UNROLL
        for (int r = 0; r < rows; r++)
            column[r] = get(&legs[(r * columns + c) * span]);
        simple_dft(column, rows, roots, columns);
        UNROLL
        for (int r = 0; r < rows; r++)
            middle[r][c] = r * c == 0           ? column[r]
                           : 4 * r * c == radix ? quarter_turned(column[r])
                                                : product_of(column[r], roots[r * c]);
    }
    UNROLL
    for (int r = 0; r < rows; r++) {
        simple_dft(middle[r], columns, roots, rows);
        UNROLL
        for (int c = 0; c < columns; c++) {
            const int k = r + rows * c;

            put(&legs[k * span], twiddles && k ? product_of(middle[r][c], twiddles[k * turn]) : middle[r][c]);
        }
    }
}
