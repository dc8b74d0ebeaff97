/* From the shell sums of a volume and of its reference to the gain that matches their sharpness. */
#pragma once

#include "kernels/level.h"
#include "kernels/multiplier.h"
#include "kernels/shells.h"

/* Band j is centred on j / BANDS_PER_CYCLE cycles per voxel, and reaches BAND_REACH bands to either side. */
constexpr int BANDS_PER_CYCLE = 64;
constexpr int BAND_REACH = 2;
constexpr int FIRST_BAND = 3;   /* longer waves are anatomy and shading */
constexpr int FITTED_BANDS = 6; /* down to a wavelength of 8 voxels */
constexpr int BLENDED_BANDS = 4;
constexpr int ANCHOR_BANDS = 2; /* the lowest of those give the scale */
/* That of a Gaussian blur of 1.25 voxels. More is mostly a difference in anatomy, and would change the means
 * of tissues. */
constexpr double MOST_CURVATURE = 2 * PI * PI * 1.25 * 1.25 / (BANDS_PER_CYCLE * BANDS_PER_CYCLE);
constexpr float MOST_MATCHING_GAIN = 1000;

struct measured_spectrum {
    const double *sums; /* [shell][SHELL_FIELDS_SINGLE] */
    int32_t shells;
    double bands_per_shell, sites;
    const struct level *level; /* of what was transformed */
};

/* Both are logarithms of gains. */
struct band_ratio {
    float ratio;        /* of the reference's amplitude to the volume's; NaN if either has none there */
    float not_rounding; /* the share of the volume's amplitude that rounding to integers does not explain */
};

/* Sweeps the bands. */
struct band_ratio_args {
    struct measured_spectrum volume, reference;
    const struct level *integers; /* the volume's, if it was stored as such; else nullptr */
    struct band_ratio *ratios;
};

/* As the variance of white noise with that power; 0 without bins. A weight of r^2 makes up for the fall of
 * a scan's spectrum, so that the band's lower end does not decide alone. */
VOXEL_FN double band_power(const struct measured_spectrum *of, int32_t band)
{
    const double first = max_d((band - BAND_REACH) / of->bands_per_shell, 1);
    const double end = min_d((band + BAND_REACH) / of->bands_per_shell + 2, of->shells);
    const double variance = (double)of->level->deviation * of->level->deviation;
    double power = 0, count = 0;

    for (int32_t shell = (int32_t)min_d(first, end); shell < (int32_t)end; shell++) {
        const double *sums = of->sums + (size_t)SHELL_FIELDS_SINGLE * shell;
        const double r = sums[SHELL_RADIUS] / max_d(sums[SHELL_COUNT], 1e-9) * of->bands_per_shell;
        const double off = (r - band) / BAND_REACH, bell = max_d(1 - 1e-6 - off * off, 0);

        power += bell * bell * r * r * sums[SHELL_POWER];
        count += bell * bell * r * r * sums[SHELL_COUNT];
    }
    return count > 0 ? max_d(power / (count * of->sites), 1e-10 * variance) : 0;
}

VOXEL_FN struct marks band_ratio_at(const struct band_ratio_args *a, int variant, struct site s)
{
    const struct level *level = a->volume.level;
    const double own = band_power(&a->volume, s.x), wanted = band_power(&a->reference, s.x);
    const double step =
        !a->integers ? 0 : a->integers->to_working * (a->integers == level ? 1 : level->to_working);
    struct band_ratio band = { NAN, 0 };

    if (own > 0 && wanted > 0) {
        band.ratio = logf((float)(wanted / own)) / 2;
        band.not_rounding = logf((float)max_d(1 - step * step / 12 / own, 1e-12)) / 2;
    }
    a->ratios[s.x] = band;
    return no_marks();
}

/* Sweeps the bands too. */
struct transfer_args {
    const struct band_ratio *ratios;
    int32_t bands;
    struct knot *knots;
};

VOXEL_FN bool band_is_known(const struct transfer_args *a, int32_t band)
{
    return is_finite_f(a->ratios[band].ratio);
}

/* Near DC the logarithm of any blur goes as k^2. So in the lowest bands the ratio is taken for scale +
 * curvature * band^2, where the scale is a matter of intensities and no part of the gain. */
struct parabola {
    float scale, curvature;
};

VOXEL_FN struct parabola fit_lowest_bands(const struct transfer_args *a)
{
    double count = 0, x = 0, y = 0, xx = 0, xy = 0, anchor_x = 0, anchor_y = 0;

    for (int32_t band = FIRST_BAND; band < a->bands && count < FITTED_BANDS; band++) {
        if (band_is_known(a, band)) {
            const double square = band * band;

            count++;
            x += square;
            y += a->ratios[band].ratio;
            xx += square * square;
            xy += square * a->ratios[band].ratio;
            anchor_x = count <= ANCHOR_BANDS ? x / count : anchor_x;
            anchor_y = count <= ANCHOR_BANDS ? y / count : anchor_y;
        }
    }

    const double slope = count > 1 ? (count * xy - x * y) / (count * xx - x * x) : 0;
    const double curvature = min_d(max_d(slope, -MOST_CURVATURE), MOST_CURVATURE);
    const struct parabola fit = { (float)(anchor_y - curvature * anchor_x), (float)curvature };

    return fit;
}

/* It goes over from the parabola to the measured ratio, and is held where that is not known. */
VOXEL_FN float log_transfer(const struct transfer_args *a, struct parabola fit, int32_t band)
{
    float gain = fit.curvature * (float)(band * band);
    int32_t known = band;

    while (known >= FIRST_BAND && !band_is_known(a, known))
        known--;
    if (known >= FIRST_BAND) {
        const struct band_ratio measured = a->ratios[known];

        gain += min_f((float)(band - FIRST_BAND) / BLENDED_BANDS, 1) * (measured.ratio - fit.scale - gain);
        gain = min_f(gain, max_f(gain + measured.not_rounding, 0));
    }
    return min_f(gain, logf(MOST_MATCHING_GAIN));
}

VOXEL_FN struct marks transfer_at(const struct transfer_args *a, int variant, struct site s)
{
    const struct parabola fit = fit_lowest_bands(a);
    const float value = log_transfer(a, fit, s.x);
    const struct knot knot = { (float)s.x, value, s.x > 0 ? value - log_transfer(a, fit, s.x - 1) : 0,
                               s.x + 1 < a->bands ? log_transfer(a, fit, s.x + 1) - value : 0 };

    a->knots[s.x] = knot;
    return no_marks();
}
