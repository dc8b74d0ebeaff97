/* The values of a job's parameters, and the tables of those that several operations share. */
#pragma once

#include "engine/run.h"
#include "ops/file_params.h"
#include "ops/operation.h"

enum boundary : int { BOUNDARY_PERIODIC, BOUNDARY_SMOOTH, BOUNDARY_MIRROR, BOUNDARY_ZERO };
enum units : int { UNITS_PHYSICAL, UNITS_INDEX };
enum nonfinite : int { NONFINITE_KEEP, NONFINITE_ZERO, NONFINITE_MEAN, NONFINITE_ERROR };
enum riesz_band : int { BAND_NONE, BAND_LOG_GABOR, BAND_LAPLACIAN };

/* A choice may also be PARAM_UNSET. A field counts only for the operations that have its parameter. */
struct arguments {
    int64_t n[3];
    int input_dtype, big_endian, frames;
    const char *axes;
    enum nonfinite nonfinite;
    const char *clip;
    double clip_range[2];
    double d[3], spacing;
    enum units units;
    int ignores_geometry;
    const char *outputs;
    int format, float16, engine, fault;
    enum boundary boundary;
    int64_t pad;

    int by;
    enum riesz_band band;
    double sigma, wavelength, bandwidth, cutoff;
    int64_t scales;
    double multiplier, threshold, noise_k;
    double strength;
    int takes_intensity;
    double lowpass, highpass, order, bfactor, power;
};

/* In voxels on each side, or PARAM_UNSET for a boundary that has no margin. */
int64_t margin_of(const struct arguments *args);

/* NAN if none is given for that axis. */
double given_spacing(const struct arguments *args, int axis);

#define ARGUMENT(field) .offset = offsetof(struct arguments, field)
#define CHOICES(...)                                       \
    .type = PARAM_CHOICE, .choices = (const char *const[]) \
    {                                                      \
        __VA_ARGS__, nullptr                               \
    }

/* Any length that a header or a user may mean, from femtometres in metres to the reverse. */
constexpr double MIN_LENGTH = 1e-15;
constexpr double MAX_LENGTH = 1e15;
#define A_LENGTH \
    .type = PARAM_REAL, .min = MIN_LENGTH, .max = MAX_LENGTH, .unit = "the volume's unit of length"

#define SIZE_PARAM(axis_name, axis, preset_value, help_text) \
    { .name = "n" axis_name,                                 \
      .type = PARAM_INTEGER,                                 \
      ARGUMENT(n[axis]),                                     \
      .min = 1,                                              \
      .max = MAX_AXIS_LENGTH,                                \
      .preset = (preset_value),                              \
      .unit = "voxels",                                      \
      .help = (help_text) }

#define UNITS_PARAM(preset_value)                                                                  \
    { .name = "units",                                                                             \
      CHOICES("physical", "index"),                                                                \
      ARGUMENT(units),                                                                             \
      .preset = (preset_value),                                                                    \
      .help = "physical: k in cycles per unit of length. index: k in cycles per side of the box, " \
              "whatever the spacing." }

#define BOUNDARY_PARAM(preset_value, preset_words)                                                        \
    { .name = "boundary",                                                                                 \
      CHOICES("periodic", "smooth", "mirror", "zero"),                                                    \
      ARGUMENT(boundary),                                                                                 \
      .preset = (preset_value),                                                                           \
      .preset_text = (preset_words),                                                                      \
      .help = "What lies beyond the faces: the volume again, the same with its jumps smoothed away, its " \
              "mirror image, or zeros." }

/* A table's last row. */
#define END_OF_TABLE { .name = nullptr }

extern const struct param voxel_params[], spacing_params[], physical_params[], outputs_params[],
    dtype_params[];
extern const struct param engine_params[];
extern const struct param geometry_params[]; /* for every operation that takes a mask or a second half */
extern const struct param periodic_params[], mirror_params[], pad_params[];

#define IN_SPACE_PARAMS                                                                              \
    pad_params, outputs_params, volume_format_params, dtype_params, spacing_params, physical_params, \
        voxel_params, input_params, engine_params
#define TABLE_PARAMS \
    table_format_params, spacing_params, physical_params, voxel_params, input_params, engine_params
