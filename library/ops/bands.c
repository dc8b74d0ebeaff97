/* From a band's parameters to its gain, and from a step's outputs to features. */
#include "ops/bands.h"

#include "ops/band_check.h"

struct gain log_gabor_gain(const struct band *band, const struct space *space, double wavelength)
{
    return (struct gain){
        .kind = GAIN_LOG_GABOR,
        .log_gabor = { .log_wavelength = (float)log(wavelength / space->mean_spacing),
                       .sharpness = (float)(0.5 / pow(log(band->bandwidth), 2)),
                       .per_cutoff2 = band->cutoff > 0 ? (float)fmin(pow(band->cutoff, -2), 1e30) : 0 }
    };
}

bool resolve_wavelength(const struct step *step, struct band *band, double preset_voxels, struct error *err)
{
    if (isnan(band->wavelength)) {
        band->wavelength = preset_voxels * step->space.mean_spacing;
        return true;
    }
    return check_band(step, "wavelength", band->wavelength,
                      log_gabor_gain(band, &step->space, band->wavelength), err);
}

struct bands_value log_gabor_bands(struct graph *g, const struct analysis *analysis, const struct band *first,
                                   int32_t scales, double multiplier)
{
    struct gain gains[MAX_SCALES];

    for (int scale = 0; scale < scales; scale++)
        gains[scale] = log_gabor_gain(first, analysis->space, first->wavelength * pow(multiplier, scale));
    return bands_of(g, analysis->spectrum, analysis->level, analysis->crop, gains, scales);
}
