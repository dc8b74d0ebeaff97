/* A head made of ellipsoids, with folds, a slow shading and noise, as a T1 scan has them. */
#pragma once

#include "kernels/voxel.h"

struct phantom_args {
    float voxel[3]; /* the box runs from -1 to 1 */
    float edge;     /* the width of an edge, in the same measure */
    float *result;
};

struct point {
    float x, y, z;
};

/* 1 inside, 0 outside, with an edge about a voxel wide. Mirrored in x, so that an offset one is a pair. */
VOXEL_FN float ellipsoid(struct point p, float edge, float x, float y, float z, float rx, float ry, float rz)
{
    float u = (fabsf(p.x) - x) / rx, v = (p.y - y) / ry, w = (p.z - z) / rz;
    float depth = (1 - sqrtf(u * u + v * v + w * w)) * min_f(rx, min_f(ry, rz));

    return min_f(max_f(0.5f + depth / edge, 0), 1);
}

/* Close to sin(pi t). */
VOXEL_FN float wave(float t)
{
    float phase = t - 2 * floorf(0.5f * t + 0.5f);

    return 4 * phase * (1 - fabsf(phase));
}

/* Nearly normal with deviation 1: the sum of the four bytes of a hash of the index. */
VOXEL_FN float hashed_noise(uint32_t i)
{
    uint32_t hash = (i + 1) * 0x9e3779b1u;

    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    hash ^= hash >> 16;
    return (float)((int32_t)((hash & 255) + (hash >> 8 & 255) + (hash >> 16 & 255) + (hash >> 24)) - 510) /
           147.8f;
}

VOXEL_FN struct marks phantom_at(const struct phantom_args *a, int variant, struct site s)
{
    struct point p = { ((float)s.x + 0.5f) * a->voxel[0] - 1, ((float)s.y + 0.5f) * a->voxel[1] - 1,
                       ((float)s.z + 0.5f) * a->voxel[2] - 1 };
    float u = 7 * p.x, v = 7 * p.y, w = 6 * p.z, edge = a->edge;
    float folds =
        1 + 0.06f * (wave(u) * wave(v + 0.5f) + wave(v) * wave(w + 0.5f) + wave(w) * wave(u + 0.5f));
    struct point folded = { p.x * folds, p.y * folds, p.z * folds };
    float head = 750 * ellipsoid(p, edge, 0, 0, 0, 0.72f, 0.90f, 0.88f)                /* scalp */
                 - 630 * ellipsoid(p, edge, 0, 0, 0, 0.68f, 0.86f, 0.83f)              /* skull */
                 + 380 * ellipsoid(p, edge, 0, 0, 0, 0.62f, 0.80f, 0.76f)              /* grey matter */
                 + 300 * ellipsoid(folded, edge, 0, 0, 0, 0.53f, 0.70f, 0.65f)         /* white matter */
                 - 620 * ellipsoid(p, edge, 0.11f, 0.05f, 0.06f, 0.07f, 0.28f, 0.16f)  /* ventricles */
                 - 160 * ellipsoid(p, edge, 0.30f, 0.02f, -0.04f, 0.08f, 0.14f, 0.13f) /* deep nuclei */
                 + 150 * ellipsoid(p, edge, 0, -0.42f, 0, 0.07f, 0.07f, 0.09f);        /* a lesion */

    a->result[s.i] = head * (1 + 0.12f * p.x + 0.08f * p.y) + 12 * hashed_noise((uint32_t)s.i);
    return no_marks();
}
