/* Measures noise in small blocks, by differences that structure has little part in.
 *
 * A stencil is 3 voxels wide along each axis that is not short. Its mixed differences are taken along all of
 * those axes in turn, so they are 0 for whatever is constant along one. A block is a box of stencils, and a
 * strip is a row of them, which one site takes. */
#pragma once

#include "kernels/passes/mask.h"

constexpr int STRIP_STENCILS = 6;
constexpr float ROUNDING_ERRORS = 1e-5f; /* of the volume's deviation */

/* Mean squares of the mixed difference, scaled to be the variance of white noise: with a lag of 1 along every
 * axis, of 2 along one, and of 2 along all. */
enum noise_lags { LAGS_1, LAG_2_ALONG, LAGS_2 = LAG_2_ALONG + 3, NOISE_LAGS };

struct [[gnu::aligned(16)]] noise_sums {
    float squares[NOISE_LAGS]; /* over the stencils that count */
    float fourth_powers;       /* of those with a lag of 1 */
    float background; /* of the stencils in the mask and clear of gaps, those that touch a flat background */
    float wanted;     /* the others */
    float counted;    /* those of them that are not flat */
    float audible;    /* those of these that exceed rounding errors; of a block, 1 if enough do, or 0 */
};

/* Strips lie along the first of the three. */
struct block_axis {
    int32_t axis;
    int32_t stencils, side; /* in the volume, and in a block */
    int32_t blocks;
    size_t stride, reach; /* to the next voxel of the volume, and of a stencil: that or 0 */
};

/* The variant is the samples' type. The sweep is over a block's strips, then the blocks. */
struct noise_strips_args {
    struct samples samples, mask; /* the mask's data may be nullptr */
    struct block_axis axes[3];
    struct noise_sums *strips;
};

/* Evenly spread, and alike from both ends, so that a flipped volume has the same blocks. */
VOXEL_FN int32_t block_start(const struct block_axis *along, int32_t block)
{
    const int32_t room = along->stencils - along->side, last = along->blocks - 1;
    const int32_t from_end = 2 * block > last ? last - block : block;
    const int32_t start = from_end == 0 ? 0 : (int32_t)((int64_t)from_end * room / last);

    return from_end == block ? start : room - start;
}

/* 3 by 3 voxels across a strip. Its values are working ones, but for their offset, which is that of its first
 * voxel: a background far from the data would otherwise round their noise away. */
struct stencil_plane {
    double first; /* as it is stored */
    float differences[2][2];
    float low, high;
    float edges[4]; /* the working value of each that has only one, else NaN */
    bool has_gap;
};

/* Along an axis that the stencil has no width on, a voxel stands for its own difference. */
VOXEL_FN float difference_along(const struct block_axis *along, float from, float to)
{
    return along->reach ? to - from : to;
}

VOXEL_FN float lag_2_along(const struct block_axis *along, float first_lag, float second_lag)
{
    return along->reach ? first_lag + second_lag : first_lag;
}

VOXEL_FN struct stencil_plane stencil_plane_at(const struct noise_strips_args *a, int type, size_t corner)
{
    const struct level *level = a->samples.level;
    const double first = finite_or(sample_at(&a->samples, type, corner), level->fill);
    struct stencil_plane plane = { first, { { 0, 0 }, { 0, 0 } }, 0, 0, { 0, 0, 0, 0 }, false };
    const size_t across = 2 * (a->axes[1].reach + a->axes[2].reach);
    const float corners[2] = { working_value(level, first),
                               working_value(level, sample_at(&a->samples, type, corner + across)) };
    float values[3][3], rows[3][2];

    UNROLL
    for (int v = 0; v < 3; v++) {
        float *row = values[v];

        UNROLL
        for (int u = 0; u < 3; u++) {
            const size_t i = corner + u * a->axes[1].reach + v * a->axes[2].reach;

            row[u] = (float)((finite_or(sample_at(&a->samples, type, i), level->fill) - first) *
                             level->to_working);
            plane.low = min_f(plane.low, row[u]);
            plane.high = max_f(plane.high, row[u]);
            plane.has_gap |= a->samples.gaps && a->samples.gaps[i];
        }
        UNROLL
        for (int u = 0; u < 2; u++)
            rows[v][u] = difference_along(&a->axes[1], row[u], row[u + 1]);
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        plane.differences[i / 2][i % 2] =
            difference_along(&a->axes[2], rows[i / 2][i % 2], rows[i / 2 + 1][i % 2]);
    UNROLL
    for (int end = 0; end < 2; end++) {
        const int at = 2 * end;

        plane.edges[at] =
            ((values[at][0] == values[at][1]) & (values[at][1] == values[at][2])) ? corners[end] : NAN;
        plane.edges[at + 1] =
            ((values[0][at] == values[1][at]) & (values[1][at] == values[2][at])) ? corners[end] : NAN;
    }
    return plane;
}

/* Whether one of its six faces holds a single value. The three voxels of an image's edge may do so by chance.
 */
VOXEL_FN bool touches_background(const struct block_axis axes[3], const struct stencil_plane planes[3])
{
    bool touches = (planes[0].low == planes[0].high) | (planes[2].low == planes[2].high);

    UNROLL
    for (int i = 0; i < 4; i++)
        touches |= (planes[0].edges[i] == planes[1].edges[i]) & (planes[1].edges[i] == planes[2].edges[i]);
    return touches && axes[1].reach && axes[2].reach;
}

/* Unless it is flat: its mixed differences are as nothing beside its own range. */
VOXEL_FN void add_stencil(struct noise_sums *sums, const struct block_axis axes[3],
                          const struct stencil_plane planes[3], const struct level *level)
{
    const float rises[2] = { (float)((planes[1].first - planes[0].first) * level->to_working),
                             (float)((planes[2].first - planes[1].first) * level->to_working) };
    const float low = min_f(planes[0].low - rises[0], min_f(planes[1].low, planes[2].low + rises[1]));
    const float high = max_f(planes[0].high - rises[0], max_f(planes[1].high, planes[2].high + rises[1]));
    const bool is_line = !axes[1].reach && !axes[2].reach; /* whose planes have no differences of their own */
    float d[8], largest = 0;                               /* bit j of the index is the place along axes[j] */

    UNROLL
    for (int i = 0; i < 8; i++) {
        d[i] = is_line ? rises[i & 1]
                       : planes[(i & 1) + 1].differences[i >> 2][i >> 1 & 1] -
                             planes[i & 1].differences[i >> 2][i >> 1 & 1];
        largest = max_f(largest, fabsf(d[i]));
    }
    if (largest <= 2e-3f * (high - low))
        return;
    UNROLL
    for (int i = 0; i < 8; i++) {
        sums->squares[LAGS_1] += d[i] * d[i] / 8;
        sums->fourth_powers += d[i] * d[i] * (d[i] * d[i]) / 8;
    }
    UNROLL
    for (int j = 0; j < 3; j++) {
        UNROLL
        for (int i = 0; i < 8; i++) {
            const float longer = lag_2_along(&axes[j], d[i], d[i | 1 << j]);

            if (!(i >> j & 1))
                sums->squares[LAG_2_ALONG + j] += longer * longer / 4;
        }
    }
    UNROLL
    for (int j = 2; j >= 0; j--) {
        UNROLL
        for (int i = 0; i < 1 << j; i++)
            d[i] = lag_2_along(&axes[j], d[i], d[i | 1 << j]);
    }
    sums->squares[LAGS_2] += d[0] * d[0];
    sums->counted++;
    sums->audible += largest > ROUNDING_ERRORS * level->deviation;
}

VOXEL_FN struct noise_sums no_noise_sums()
{
    const struct noise_sums sums = { { 0, 0, 0, 0, 0 }, 0, 0, 0, 0, 0 };

    return sums;
}

VOXEL_FN struct marks noise_strips_at(const struct noise_strips_args *a, int type, struct site s)
{
    const struct block_axis *axes = a->axes;
    const int32_t across = axes[1].side * axes[2].side, first = s.x / across * STRIP_STENCILS;
    const int32_t length = axes[0].side - first < STRIP_STENCILS ? axes[0].side - first : STRIP_STENCILS;
    const size_t corner =
        (block_start(&axes[0], s.z) + first) * axes[0].stride +
        (block_start(&axes[1], s.y % axes[1].blocks) + s.x % axes[1].side) * axes[1].stride +
        (block_start(&axes[2], s.y / axes[1].blocks) + s.x % across / axes[1].side) * axes[2].stride;
    const size_t to_centre = axes[0].reach + axes[1].reach + axes[2].reach;
    struct noise_sums sums = no_noise_sums();
    struct stencil_plane planes[3];

    planes[1] = stencil_plane_at(a, type, corner);
    planes[2] = stencil_plane_at(a, type, corner + axes[0].reach);
    for (int32_t i = 0; i < length; i++) {
        const size_t at = corner + i * axes[0].stride;

        planes[0] = planes[1];
        planes[1] = planes[2];
        planes[2] = stencil_plane_at(a, type, at + 2 * axes[0].reach);
        if (!axes[0].reach) { /* every axis is short, and a voxel is taken less the mean */
            planes[0] = planes[1] = planes[2];
            planes[0].first = a->samples.level->stored_mean;
            planes[2].first += planes[1].first - planes[0].first;
        }

        const bool wanted = !(planes[0].has_gap | planes[1].has_gap | planes[2].has_gap) &&
                            (!a->mask.data || mask_at(&a->mask, at + to_centre) >= 0.5f);

        const bool touches = touches_background(axes, planes);

        sums.background += wanted && touches;
        sums.wanted += wanted && !touches;
        if (wanted && !touches)
            add_stencil(&sums, axes, planes, a->samples.level);
    }
    a->strips[s.i] = sums;
    return no_marks();
}

/* Adds up each block's strips, and makes means of the squares. A block that is a quarter flat or two thirds
 * background counts for nothing: what is not flat in it is the rim of a background, or an edge in data
 * without noise. One whose differences have a kurtosis well above a Gaussian's 3 holds an edge or a taper,
 * and counts for an eighth; its background is taken as flat. */
struct noise_blocks_args {
    const struct noise_sums *strips;
    int32_t strips_in_block;
    float scale; /* 1/2 for each axis that is differenced */
    struct noise_sums *blocks;
};

VOXEL_FN struct marks noise_blocks_at(const struct noise_blocks_args *a, int variant, struct site s)
{
    struct noise_sums block = no_noise_sums();

    for (int32_t i = 0; i < a->strips_in_block; i++) {
        const struct noise_sums strip = a->strips[s.i * a->strips_in_block + i];

        UNROLL
        for (int lags = 0; lags < NOISE_LAGS; lags++)
            block.squares[lags] += strip.squares[lags];
        block.background += strip.background;
        block.wanted += strip.wanted;
        block.counted += strip.counted;
        block.audible += strip.audible;
        block.fourth_powers += strip.fourth_powers;
    }

    const bool is_even =
        block.fourth_powers * block.counted < 4.5f * block.squares[LAGS_1] * block.squares[LAGS_1];
    const float enough = 0.75f * (block.wanted + (is_even ? 0.0f : block.background));
    const bool is_flat = block.counted <= enough || block.background > 2 * block.wanted;

    UNROLL
    for (int lags = 0; lags < NOISE_LAGS; lags++)
        block.squares[lags] *= a->scale / max_f(block.counted, 1);
    block.counted *= is_flat ? 0.0f : is_even ? 1.0f : 0.125f;
    block.audible = block.audible > enough;
    a->blocks[s.i] = block;
    return no_marks();
}
