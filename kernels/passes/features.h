/* Local features of one or more bands of the monogenic signal: amplitude, phase, direction, congruency and
 * symmetry. */
#pragma once

#include "kernels/level.h"

constexpr int MAX_SCALES = 12;

/* A band is four volumes of working values: even, odd_x, odd_y, odd_z. */
constexpr int BAND_COMPONENTS = 4;

enum feature_kind {
    FEATURE_COMPONENT, /* one of the four, in the volume's units */
    FEATURE_AMPLITUDE,
    FEATURE_PHASE,
    FEATURE_DIRECTION,
    FEATURE_CONGRUENCY, /* from here on they need the noise threshold */
    FEATURE_SYMMETRY,   /* from here on they need the sums of |e| and |o| */
    FEATURE_BRIGHT,
    FEATURE_DARK,
    FEATURE_ASYMMETRY,
    FEATURE_KINDS
};

struct feature {
    enum feature_kind kind;
    int component; /* for FEATURE_COMPONENT and FEATURE_DIRECTION */
};

/* Sums over the scales, but for SUM_PEAK, the largest amplitude. The first four are the components. */
enum band_sum { SUM_AMPLITUDE = BAND_COMPONENTS, SUM_PEAK, SUM_EVEN_SIZE, SUM_ODD_SIZE, BAND_SUMS };

struct band_sums {
    float of[BAND_SUMS];
};

struct feature_context {
    const struct level *level;
    const float *threshold; /* in working units */
    int32_t scales;
};

VOXEL_FN float odd_norm2(const struct band_sums *sums)
{
    return mul_add(sums->of[1], sums->of[1], mul_add(sums->of[2], sums->of[2], sums->of[3] * sums->of[3]));
}

VOXEL_FN float energy_of(const struct band_sums *sums)
{
    return sqrt_f(mul_add(sums->of[0], sums->of[0], odd_norm2(sums)));
}

VOXEL_FN struct band_sums band_of(float even, float odd_x, float odd_y, float odd_z)
{
    struct band_sums band = { { even, odd_x, odd_y, odd_z } };

    band.of[SUM_AMPLITUDE] = band.of[SUM_PEAK] = energy_of(&band);
    band.of[SUM_EVEN_SIZE] = fabsf(band.of[0]);
    band.of[SUM_ODD_SIZE] = sqrt_f(odd_norm2(&band));
    return band;
}

VOXEL_FN struct band_sums band_at(float *const components[BAND_COMPONENTS], size_t i)
{
    return band_of(components[0][i], components[1][i], components[2][i], components[3][i]);
}

VOXEL_FN float sum_with(int sum, float so_far, float band)
{
    return sum == SUM_PEAK ? max_f(so_far, band) : so_far + band;
}

VOXEL_FN float congruency_of(const struct band_sums *sums, int32_t scales, float threshold, float eps)
{
    float energy = energy_of(sums), amplitude = sums->of[SUM_AMPLITUDE];
    float spread =
        (amplitude * reciprocal_f(sums->of[SUM_PEAK] + eps) - 1) * reciprocal_f((float)(scales - 1));
    float weight = reciprocal_f(1 + exp_f(10 * (0.5f - spread)));
    float agreement = max_f(1 - 1.5f * acosf(min_f(1, energy * reciprocal_f(amplitude + eps))), 0);

    return weight * agreement * max_f(energy - threshold, 0) * reciprocal_f(energy + eps);
}

/* The maps from 0 to 1. All are 0 for a constant volume, whatever its boundary adds. */
VOXEL_FN float fraction_of(const struct feature_context *context, const struct band_sums *sums, int kind)
{
    bool varies = context->level->deviation > 0;
    float eps = varies ? 1e-4f * context->level->deviation : 1.0f, threshold = *context->threshold;
    float even = kind == FEATURE_BRIGHT ? sums->of[0]
                 : kind == FEATURE_DARK ? -sums->of[0]
                                        : sums->of[SUM_EVEN_SIZE];
    float excess = kind == FEATURE_ASYMMETRY ? sums->of[SUM_ODD_SIZE] - even : even - sums->of[SUM_ODD_SIZE];
    float fraction = kind == FEATURE_CONGRUENCY
                         ? congruency_of(sums, context->scales, threshold, eps)
                         : max_f(excess - threshold, 0) * reciprocal_f(sums->of[SUM_AMPLITUDE] + eps);

    return varies ? fraction : 0.0f;
}

VOXEL_FN float feature_of(const struct feature_context *context, const struct band_sums *sums, int kind,
                          int component)
{
    float chosen = component == 0   ? sums->of[0]
                   : component == 1 ? sums->of[1]
                   : component == 2 ? sums->of[2]
                                    : sums->of[3];

    switch (kind) {
    case FEATURE_COMPONENT:
        return restored(&context->level->restoration, chosen, false);
    case FEATURE_AMPLITUDE:
        return restored(&context->level->restoration, energy_of(sums), false);
    case FEATURE_PHASE: /* adding 0 turns -0 into 0, whose phase is 0 and not pi */
        return atan2f(sqrt_f(odd_norm2(sums)), sums->of[0] + 0.0f);
    case FEATURE_DIRECTION:
        return chosen * patch_inf(rsqrt_f(odd_norm2(sums)));
    default:
        return fraction_of(context, sums, kind);
    }
}

/* The fast order: all the bands are there, and one sweep gives every feature. */
constexpr int MAX_FEATURES = 9;

struct feature_list {
    struct feature_context context;
    int32_t count;
    struct feature features[MAX_FEATURES];
    float *results[MAX_FEATURES];
};

struct features_args {
    struct feature_list list;
    float *bands[MAX_SCALES][BAND_COMPONENTS];
};

VOXEL_FN void add_band(struct band_sums *sums, struct band_sums band)
{
    UNROLL
    for (int sum = 0; sum < BAND_SUMS; sum++)
        sums->of[sum] = sum_with(sum, sums->of[sum], band.of[sum]);
}

/* Returns whether one overflowed. */
VOXEL_FN bool write_features(const struct feature_list *list, const struct band_sums *sums, size_t i)
{
    bool overflowed = false;

    for (int f = 0; f < list->count; f++) {
        float value = feature_of(&list->context, sums, list->features[f].kind, list->features[f].component);

        list->results[f][i] = value;
        overflowed |= !is_finite_f(value);
    }
    return overflowed;
}

VOXEL_FN struct marks features_at(const struct features_args *a, int variant, struct site s)
{
    struct band_sums sums = band_at(a->bands[0], s.i);

    for (int scale = 1; scale < a->list.context.scales; scale++)
        add_band(&sums, band_at(a->bands[scale], s.i));
    return marks_of(false, write_features(&a->list, &sums, s.i));
}

/* The lean order: each band is added to running sums. The first band's components are those sums already. */
constexpr int BAND_ADD_FIRST = 1;
constexpr int BAND_ADD_SIZES = 2;
constexpr int BAND_ADD_VARIANTS = 4;

struct band_add_args {
    float *band[BAND_COMPONENTS];
    float *sums[BAND_SUMS];
};

VOXEL_FN struct marks band_add_at(const struct band_add_args *a, int flags, struct site s)
{
    struct band_sums band = band_at(a->band, s.i);
    bool first = flags & BAND_ADD_FIRST;

    UNROLL
    for (int sum = 0; sum < BAND_SUMS; sum++)
        if ((sum >= BAND_COMPONENTS || !first) && (sum < SUM_EVEN_SIZE || flags & BAND_ADD_SIZES))
            a->sums[sum][s.i] = first ? band.of[sum] : sum_with(sum, a->sums[sum][s.i], band.of[sum]);
    return no_marks();
}

/* Then one sweep for each feature. The variant is its kind. A sum that it has no use for may be any volume.
 */
struct feature_args {
    struct feature_context context;
    const float *sums[BAND_SUMS];
    int component;
    float *result;
};

VOXEL_FN struct marks feature_at(const struct feature_args *a, int kind, struct site s)
{
    struct band_sums sums;

    UNROLL
    for (int sum = 0; sum < BAND_SUMS; sum++)
        sums.of[sum] = a->sums[sum][s.i];

    float value = feature_of(&a->context, &sums, kind, a->component);

    a->result[s.i] = value;
    return marks_of(false, !is_finite_f(value));
}
