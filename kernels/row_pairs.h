/* Two real rows a and b are transformed as one complex line, z = a + ib. */
#pragma once

#include "kernels/voxel.h"

/* Bin k of each row's spectrum. */
struct row_bins {
    cfloat a, b;
};

/* A_k = (Z_k + conj Z_-k) / 2 and B_k = (Z_k - conj Z_-k) / 2i. */
VOXEL_FN struct row_bins separate_rows(cfloat up, cfloat down)
{
    struct row_bins bins = { { 0.5f * (up.re + down.re), 0.5f * (up.im - down.im) },
                             { 0.5f * (up.im + down.im), 0.5f * (down.re - up.re) } };

    return bins;
}

/* Z_k = A_k + i B_k */
VOXEL_FN cfloat joined_up(struct row_bins bins)
{
    return complex_of(bins.a.re - bins.b.im, bins.a.im + bins.b.re);
}

/* Z_-k = conj A_k + i conj B_k */
VOXEL_FN cfloat joined_down(struct row_bins bins)
{
    return complex_of(bins.a.re + bins.b.im, bins.b.re - bins.a.im);
}
