/* The tables of a job's parameters, but for those of files. */
#include "ops/arguments.h"

#include "engine/placement.h"

const struct param voxel_params[] = {
    { .name = "nonfinite",
      CHOICES("keep", "zero", "mean", "error"),
      ARGUMENT(nonfinite),
      .preset_text = "keep where the result lies on the input's voxels, else zero",
      .help =
          "NaN and Inf voxels are always counted. keep takes them for no data: they are filled in from their "
          "surroundings, and are NaN in the result. zero and mean replace them, and error refuses them." },
    { .name = "clip",
      .type = PARAM_TEXT,
      ARGUMENT(clip),
      .unit = "the voxels' own",
      .help =
          "LO,HI: first limits the values of the volume and the reference to this window, such as -160,240 "
          "for soft tissue in a CT. Either may be left out." },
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

double given_spacing(const struct arguments *args, int axis)
{
    return isnan(args->d[axis]) ? args->spacing : args->d[axis];
}

const struct param geometry_params[] = {
    { .name = "geometry",
      CHOICES("check", "ignore"),
      ARGUMENT(ignores_geometry),
      .preset = "check",
      .help =
          "check refuses a mask, or a second half map, whose header puts it more than half a voxel off the "
          "volume's grid. ignore pairs the voxels as they are stored." },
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
