/* The parameters that belong to a whole job, whatever its operations: those of its input and its result. */
#pragma once

#include "ops/file_params.h"
#include "ops/operation.h"
#include <math.h>

enum boundary : int { BOUNDARY_PERIODIC, BOUNDARY_SMOOTH, BOUNDARY_MIRROR, BOUNDARY_ZERO };
enum units : int { UNITS_PHYSICAL, UNITS_INDEX };
enum nonfinite : int { NONFINITE_KEEP, NONFINITE_ZERO, NONFINITE_MEAN, NONFINITE_ERROR };

/* A choice may also be PARAM_UNSET. */
struct arguments {
    int64_t n[3];
    int input_dtype, big_endian, frames;
    const char *axes;
    enum nonfinite nonfinite;
    const char *clip;
    double clip_range[2];
    double d[3], spacing;
    int ignores_geometry;
    int format, float16, engine, fault;
};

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

/* A table's last row. */
#define END_OF_TABLE { .name = nullptr }

extern const struct param voxel_params[], spacing_params[], dtype_params[], engine_params[];
extern const struct param geometry_params[]; /* for every operation that takes a mask or a second half */

/* As far as headers in float32, written by different programs, can tell. */
static inline bool same_length(double a, double b)
{
    return fabs(a - b) <= 1e-4 * b;
}
