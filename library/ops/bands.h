/* Log-Gabor bands, and the local features that `monogenic` and `congruency` take from them. */
#pragma once

#include "ops/analysis.h"

struct band {
    double wavelength, bandwidth, cutoff;
};

/* For arguments that have a `struct band band`. */
#define LOG_GABOR_PARAMS(arguments, wavelength_voxels, wavelength_help)                               \
    { .name = "wavelength",                                                                           \
      A_LENGTH,                                                                                       \
      OWN(arguments, band.wavelength),                                                                \
      .preset_text = #wavelength_voxels " voxels",                                                    \
      .help = (wavelength_help) },                                                                    \
        { .name = "bandwidth",                                                                        \
          .type = PARAM_REAL,                                                                         \
          OWN(arguments, band.bandwidth),                                                             \
          .min = 0.01,                                                                                \
          .max = 0.99,                                                                                \
          .preset = "0.55",                                                                           \
          .help = "The width of a log-Gabor band: 0.75 is about one octave, 0.55 two, 0.41 three." }, \
        { .name = "cutoff",                                                                           \
          .type = PARAM_REAL,                                                                         \
          OWN(arguments, band.cutoff),                                                                \
          .min = 0,                                                                                   \
          .max = 1,                                                                                   \
          .preset = "0.45",                                                                           \
          .unit = "cycles per voxel",                                                                 \
          .help = "Where a log-Gabor band is rolled off towards the spectrum's corners; 0 turns that off." }

#define DIRECTION_CHANNELS                                                                            \
    { "direction_x", CHANNEL_SIGNED, false, "The unit vector across the local structure, along x." }, \
        { "direction_y", CHANNEL_SIGNED, false, "The same along y." },                                \
        { "direction_z", CHANNEL_SIGNED, false, "The same along z." }

#define DIRECTION_FEATURES { FEATURE_DIRECTION, 1 }, { FEATURE_DIRECTION, 2 }, { FEATURE_DIRECTION, 3 }

#define PHASE_HELP "0 on a bright ridge, pi/2 on an edge, pi on a dark ridge."

/* Fails on a given wavelength that the volume cannot hold. */
[[nodiscard]] bool resolve_wavelength(const struct step *step, struct band *band, double preset_voxels,
                                      struct error *err);

struct gain log_gabor_gain(const struct band *band, const struct space *space, double wavelength);

/* Each has `multiplier` times the wavelength of the one before. */
struct bands_value log_gabor_bands(struct graph *g, const struct analysis *analysis, const struct band *first,
                                   int32_t scales, double multiplier);
