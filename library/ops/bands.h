/* Log-Gabor bands, and the local features that `monogenic` and `congruency` take from them. */
#pragma once

#include "ops/analysis.h"

#define LOG_GABOR_PARAMS(wavelength_voxels, wavelength_help)                                          \
    { .name = "wavelength",                                                                           \
      A_LENGTH,                                                                                       \
      ARGUMENT(wavelength),                                                                           \
      .preset_text = #wavelength_voxels " voxels",                                                    \
      .help = (wavelength_help) },                                                                    \
        { .name = "bandwidth",                                                                        \
          .type = PARAM_REAL,                                                                         \
          ARGUMENT(bandwidth),                                                                        \
          .min = 0.01,                                                                                \
          .max = 0.99,                                                                                \
          .preset = "0.55",                                                                           \
          .help = "The width of a log-Gabor band: 0.75 is about one octave, 0.55 two, 0.41 three." }, \
        { .name = "cutoff",                                                                           \
          .type = PARAM_REAL,                                                                         \
          ARGUMENT(cutoff),                                                                           \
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
[[nodiscard]] bool resolve_wavelength(struct task *task, double preset_voxels, struct error *err);
struct gain log_gabor_gain(const struct task *task, double wavelength);

struct band_plan {
    const struct feature *features; /* for each of the operation's channels */
    int32_t scales;
    const float *threshold; /* in engine memory, if a feature needs it */
};

/* The last of the features asked for, in the order of enum feature_kind. */
enum feature_kind last_feature_kind(const struct task *task, const struct feature *features);

/* Computes and emits every output. */
void emit_features(struct run *run, const struct task *task, const struct analysis *analysis,
                   const struct band_plan *plan);
