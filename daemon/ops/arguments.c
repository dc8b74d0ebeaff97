/* The parameters that several operations share. */
#include "ops/arguments.h"

const struct param voxel_params[] = {
    { .name = "nonfinite",
      CHOICES("zero", "mean", "error"),
      ARGUMENT(nonfinite),
      .preset = "zero",
      .help = "What stands in for NaN and Inf voxels: 0, the mean of the others, or an error. They are "
              "always counted." },
    END_OF_TABLE,
};

#define FROM_HEADER .preset_text = "the header's, or 1"

const struct param spacing_params[] = {
    { .name = "spacing", A_LENGTH, ARGUMENT(spacing), FROM_HEADER, .help = "Voxel size along every axis." },
    { .name = "dx", A_LENGTH, ARGUMENT(d[0]), FROM_HEADER, .help = "Voxel size along x." },
    { .name = "dy", A_LENGTH, ARGUMENT(d[1]), FROM_HEADER, .help = "Voxel size along y." },
    { .name = "dz", A_LENGTH, ARGUMENT(d[2]), FROM_HEADER, .help = "Voxel size along z." },
    END_OF_TABLE,
};

const struct param physical_params[] = { UNITS_PARAM("physical"), END_OF_TABLE };

const struct param outputs_params[] = {
    { .name = "outputs",
      .type = PARAM_TEXT,
      ARGUMENT(outputs),
      .preset_text = "the default channels",
      .help = "The channels to give, in this order, with commas between. Only what they need is computed." },
    END_OF_TABLE,
};

const struct param dtype_params[] = {
    { .name = "dtype",
      CHOICES("float32", "float16"),
      ARGUMENT(float16),
      .preset = "float32",
      .help = "The number type of the result, where its format has it." },
    END_OF_TABLE,
};

const struct param engine_params[] = {
    { .name = "engine",
      .type = PARAM_CHOICE,
      .choices = engine_choice_names,
      ARGUMENT(engine),
      .preset = "auto",
      .help =
          "auto takes the GPU where the server has one, and the CPU for a job that the GPU cannot hold." },
    END_OF_TABLE,
};

#define BOUNDARY_PARAM(preset_value)                                                                      \
    { .name = "boundary",                                                                                 \
      CHOICES("periodic", "smooth", "mirror", "zero"),                                                    \
      ARGUMENT(boundary),                                                                                 \
      .preset = (preset_value),                                                                           \
      .help = "What lies beyond the faces: the volume again, the same with its jumps smoothed away, its " \
              "mirror image, or zeros." }

const struct param periodic_params[] = { BOUNDARY_PARAM("periodic"), END_OF_TABLE };
const struct param smooth_params[] = { BOUNDARY_PARAM("smooth"), END_OF_TABLE };

const struct param pad_params[] = {
    { .name = "pad",
      .type = PARAM_INTEGER,
      ARGUMENT(pad),
      .min = 0,
      .max = 512,
      .preset = "32",
      .unit = "voxels",
      .help = "The margin on each side for the mirror and zero boundaries." },
    END_OF_TABLE,
};
