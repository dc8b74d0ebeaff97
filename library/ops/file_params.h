/* The parameters that say how to read the input, and in which format to write the result. */
#pragma once

#include "common/param.h"

#define FORMAT_PARAM(preset_value, preset_words, ...)                                                       \
    { .name = "format",                                                                                     \
      CHOICES(__VA_ARGS__),                                                                                 \
      ARGUMENT(format),                                                                                     \
      .preset = (preset_value),                                                                             \
      .preset_text = (preset_words),                                                                        \
      .help = "The file format of the result. Letter case does not count, and tif, map, ccp4 and mrcs are " \
              "understood." }

#define VOLUME_FORMATS                                                                                      \
    "nii", "nii.gz", "mrc", "mrc.gz", "nrrd", "nrrd.gz", "gz.nrrd", "tiff", "tiff.gz", "mgh", "mgz", "mha", \
        "mha.gz", "zlib.mha", "npy", "npy.gz", "raw", "png", "zip"

/* The choices of `frames`. */
enum frames_choice : int { CHOSE_FIRST, CHOSE_LAST, CHOSE_SLICES, CHOSE_NONE };

extern const struct param input_params[], volume_format_params[], table_format_params[];
