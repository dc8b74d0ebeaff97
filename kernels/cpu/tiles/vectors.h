/* Vectors of WIDTH floats, which the including file defines: one value of each line of a tile. */
#pragma once

#include "kernels/voxel.h"

/* With a sanitizer's checks in every copy, butterflies that are inlined and unrolled take minutes to compile.
 */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#undef UNROLL
#define UNROLL
#undef VOXEL_FN
#define VOXEL_FN static inline
#endif

#if WIDTH == 1
typedef float vector;
#define SHUFFLE(a, b, index, half) ((half) ? (b) : (a))
#else
typedef float vector __attribute__((vector_size(4 * WIDTH), aligned(4)));
#define INDICES_4(index, half, i) \
    index(half, i), index(half, (i) + 1), index(half, (i) + 2), index(half, (i) + 3)
#define INDICES_8(index, half, i) INDICES_4(index, half, i), INDICES_4(index, half, (i) + 4)
#define INDICES_16(index, half, i) INDICES_8(index, half, i), INDICES_8(index, half, (i) + 8)
#define INDICES_OF(width) INDICES_##width
#define INDICES(width) INDICES_OF(width)
/* The first or second half of a rearrangement of the floats of a and b. */
#define SHUFFLE(a, b, index, half) __builtin_shufflevector(a, b, INDICES(WIDTH)(index, half, 0))
#endif

#define ZIPPED(half, i) ((i) % 2 * WIDTH + (half) * WIDTH / 2 + (i) / 2) /* a0 b0 a1 b1 ... */
#define UNZIPPED(half, i) (2 * (i) + (half))                             /* a0 a2 ... b0 b2 ... a1 a3 ... */

typedef struct cvector {
    vector re, im;
} cvector;

VOXEL_FN vector load_vector(const void *from)
{
    vector v;

    memcpy(&v, from, sizeof v);
    return v;
}

VOXEL_FN void store_vector(void *to, vector v)
{
    memcpy(to, &v, sizeof v);
}

/* Field by field: gcc copies a whole struct through the stack, in narrower pieces. */
VOXEL_FN cvector get(const cvector *from)
{
    return (cvector){ from->re, from->im };
}

VOXEL_FN void put(cvector *to, cvector z)
{
    to->re = z.re;
    to->im = z.im;
}

VOXEL_FN cvector sum_of(cvector a, cvector b)
{
    return (cvector){ a.re + b.re, a.im + b.im };
}

VOXEL_FN cvector difference_of(cvector a, cvector b)
{
    return (cvector){ a.re - b.re, a.im - b.im };
}

VOXEL_FN cvector product_of(cvector z, cfloat w)
{
    return (cvector){ z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re };
}

/* -i z */
VOXEL_FN cvector quarter_turned(cvector z)
{
    return (cvector){ z.im, -z.re };
}

/* Each round of zips moves one bit of the row's number to the column's. */
VOXEL_FN void transpose(vector square[WIDTH])
{
    UNROLL
    for (int round = 0; round < __builtin_ctz(WIDTH); round++) {
        vector zipped[WIDTH];

        UNROLL
        for (int i = 0; i < WIDTH / 2; i++) {
            zipped[2 * i] = SHUFFLE(square[i], square[i + WIDTH / 2], ZIPPED, 0);
            zipped[2 * i + 1] = SHUFFLE(square[i], square[i + WIDTH / 2], ZIPPED, 1);
        }
        UNROLL
        for (int i = 0; i < WIDTH; i++)
            square[i] = zipped[i];
    }
}
