/* What a spectrum is multiplied by on its way back to space: a real gain of the radius, times a Riesz
 * monomial. */
#pragma once

#include "kernels/lattice.h"

enum gain_kind {
    GAIN_ONE,
    GAIN_LOG_GABOR,
    GAIN_LAPLACIAN,
    GAIN_FILTER,
    GAIN_PROFILE,
    GAIN_FILTERED_PROFILE,
    GAIN_KINDS
};

struct log_gabor {
    float log_wavelength;
    float sharpness;   /* 1 / (2 ln^2 bandwidth) */
    float per_cutoff2; /* 1 / cutoff^2, or 0 for none */
};

struct radial_filter {
    int32_t lowpass, highpass, power; /* flags, as wide as a float so that gcc vectorises their selects */
    float log_lowpass, log_highpass, order;
    float exponent, power_scale; /* (2 pi r)^exponent = r^exponent * power_scale, with r in units of 1 / D */
    float quarter_bfactor;
    float most_f2; /* beyond this |f|^2 the B-factor's gain is held */
    float cut_r,
        per_cut_width; /* a cosine from 1 to 0 that is centred on this r; per_cut_width is 0 for none */
};

/* A shell's part of a piecewise linear function of r: its knot, and the slopes on either side. */
struct [[gnu::aligned(16)]] knot {
    float r, value, slope_below, slope_above;
};

/* A gain of exp(weight * the function that the knots give). */
struct profile {
    const struct knot *knots;
    float last_shell;
    float to_shells; /* r in shell widths, for r in the units of the lattice that is multiplied */
    float weight;
};

struct gain {
    enum gain_kind kind;
    struct log_gabor log_gabor;
    float laplacian_decay; /* 2 pi^2 sigma^2 */
    struct radial_filter filter;
    struct profile profile;
};

/* (-i)^L sqrt(L! / prod p_j!) prod(q_j^(p_j div 2) k_j^(p_j mod 2)) / r^L, where L = sum p_j is at most 4. */
struct monomial {
    int32_t power[3];
    int32_t order;
    cfloat coefficient; /* the first two factors, and the inverse FFT's 1 / N */
};

VOXEL_FN float log_radius(struct radius w)
{
    return (float)(M_LN2 / 2) * log2_f(w.r2);
}

/* 0 at DC, where ln r is -Inf. */
VOXEL_FN float log_gabor_band(const struct log_gabor *band, float log_r)
{
    float distance = log_r + band->log_wavelength;

    return decay(-distance * distance * band->sharpness);
}

/* 1 / (1 + (|f| / cutoff)^30). The ratio is bounded so that its power stays finite. */
VOXEL_FN float log_gabor_rolloff(const struct log_gabor *band, float f2)
{
    float t = min_f(max_f(f2 * band->per_cutoff2, 0.01f), 16.0f);
    float t3 = t * t * t, t6 = t3 * t3;

    return reciprocal_f(1.0f + t6 * t6 * t3);
}

/* 1 / (1 + e^x), with full relative precision in both tails. */
VOXEL_FN float logistic_fall(float x)
{
    float small = decay(-fabsf(x));

    return (x > 0 ? small : 1.0f) * reciprocal_f(1.0f + small);
}

/* cos^2(pi t / 2) from 0 to 1, and level beyond. The sine's series is good to 4e-9 here. */
VOXEL_FN float cosine_fall(float t)
{
    const float x = (float)(PI / 2) * min_f(max_f(1 - t, 0.0f), 1.0f), x2 = x * x;
    float sine = 1;

    UNROLL
    for (int n = 12; n > 0; n -= 2)
        sine = mul_add(sine, x2 * (-1.0f / (float)(n * (n + 1))), 1);
    return x2 * sine * sine;
}

VOXEL_FN float filter_gain(const struct radial_filter *filter, struct radius w)
{
    float log_r = log_radius(w);
    float low = logistic_fall(2 * filter->order * (log_r + filter->log_lowpass));
    float high = logistic_fall(-2 * filter->order * (log_r + filter->log_highpass));
    float power = w.r2 > 0 ? filter->exponent * log_r : 0.0f;
    float held_r2 = w.r2 * (w.f2 > filter->most_f2 ? filter->most_f2 * reciprocal_f(w.f2) : 1.0f);
    float cut = cosine_fall(mul_add(sqrt_f(w.r2) - filter->cut_r, filter->per_cut_width, 0.5f));
    float gain = decay(power - filter->quarter_bfactor * held_r2) * filter->power_scale;

    gain = filter->per_cut_width > 0 ? (cut > 0 ? gain * cut : 0.0f) : gain;
    gain *= filter->lowpass ? low : 1.0f;
    gain *= filter->highpass ? high : 1.0f;
    return gain * (w.r2 > 0 ? 1.0f : (float)(1 - filter->power));
}

VOXEL_FN float profile_gain(const struct profile *profile, struct radius w)
{
    float at = w.r2 * patch_inf(rsqrt_f(w.r2)) * profile->to_shells;
    int32_t shell = (int32_t)min_f(max_f(at + 0.5f, 1.0f), profile->last_shell);
#ifdef __CUDACC__
    struct knot knot = profile->knots[shell];
#else
    const float *fields = &profile->knots->r; /* the form that gcc can gather from */
    struct knot knot = { fields[4 * shell], fields[4 * shell + 1], fields[4 * shell + 2],
                         fields[4 * shell + 3] };
#endif
    float past = at - knot.r;

    return exp_f(profile->weight * mul_add(past, past < 0 ? knot.slope_below : knot.slope_above, knot.value));
}

VOXEL_FN float gain_at(const struct gain *gain, int kind, struct radius w)
{
    switch (kind) {
    case GAIN_LOG_GABOR:
        return log_gabor_band(&gain->log_gabor, log_radius(w)) * log_gabor_rolloff(&gain->log_gabor, w.f2);
    case GAIN_LAPLACIAN:
        return (float)(-4 * PI * PI) * w.r2 * decay(-gain->laplacian_decay * w.r2);
    case GAIN_FILTER:
        return filter_gain(&gain->filter, w);
    case GAIN_PROFILE:
        return profile_gain(&gain->profile, w);
    case GAIN_FILTERED_PROFILE:
        return profile_gain(&gain->profile, w) * filter_gain(&gain->filter, w);
    default:
        return 1.0f;
    }
}

/* square^(power div 2) * value^(power mod 2), for a power up to 4. */
VOXEL_FN float raised(float value, float square, int32_t power)
{
    return (power & 1 ? value : 1.0f) * (power >= 2 ? square : 1.0f) * (power >= 4 ? square : 1.0f);
}

/* The multiplier is the gain, times the monomial's coefficient, times this, times axis_factor() for each
 * axis. */
VOXEL_FN float per_radius_to(int32_t order, float r2, bool *patched)
{
    float per_r = rsqrt_f(r2);

    *patched = per_r == INFINITY;
    per_r = patch_inf(per_r);
    return raised(per_r, per_r * per_r, order);
}

VOXEL_FN float axis_factor(const struct monomial *monomial, const struct wavevector *w, int axis)
{
    return raised(w->k[axis], w->q[axis], monomial->power[axis]);
}
