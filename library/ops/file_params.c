/* The parameters that say how to read the input, and in which format to write the result. */
#include "ops/arguments.h"

#define RAW_SIZE "Voxels along this axis. With nx, ny and nz the body is raw, x fastest."

const struct param input_params[] = {
    { .name = "frames",
      CHOICES("first", "last", "slices", "none"),
      ARGUMENT(frames),
      .help = "What is processed on its own: the first or last axis of a 4D npy file, or the slices of any "
              "file, as images. With none, a stack of images is one volume." },
    { .name = "axes",
      .type = PARAM_TEXT,
      ARGUMENT(axes),
      .help = "What the planes of a TIFF file are, slowest first: T, Z and C, with the lengths of all but "
              "one, as in ZC2. It overrules the file." },
    SIZE_PARAM("x", 0, nullptr, RAW_SIZE),
    SIZE_PARAM("y", 1, nullptr, RAW_SIZE),
    SIZE_PARAM("z", 2, nullptr, RAW_SIZE),
    { .name = "input_dtype",
      .type = PARAM_CHOICE,
      .choices = sample_type_names,
      ARGUMENT(input_dtype),
      .preset_text = "float32",
      .help = "The number type of a raw body." },
    { .name = "endian",
      CHOICES("little", "big"),
      ARGUMENT(big_endian),
      .preset_text = "little",
      .help = "The byte order of a raw body." },
    END_OF_TABLE,
};

const struct param volume_format_params[] = { FORMAT_PARAM(nullptr, "as the input came", VOLUME_FORMATS),
                                              END_OF_TABLE };

const struct param table_format_params[] = { FORMAT_PARAM("json", nullptr, "json", "csv", "png", "zip"),
                                             END_OF_TABLE };
