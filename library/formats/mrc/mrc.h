/* MRC2014 and CCP4 maps. Counts and starts follow the stored axes; cell, sampling and origin follow X, Y, Z.
 */
#pragma once

#include <math.h>

#include "formats/codec.h"
#include "formats/field.h"

constexpr int MRC_BYTES = 1024;
constexpr int MAGIC_OFFSET = 208;
constexpr int STAMP_OFFSET = 212;
constexpr int MODE_BYTE = 0;
constexpr int MODE_FLOAT32 = 2;
constexpr int MODE_COMPLEX_INT16 = 3;
constexpr int MODE_COMPLEX64 = 4;
constexpr int MODE_FLOAT16 = 12;
constexpr int MODE_RGB = 16;
constexpr int MODE_4_BIT = 101;
constexpr int ISPG_IMAGES = 0;
constexpr int ISPG_VOLUME = 1;
constexpr int ISPG_FIRST_VOLUME_STACK = 401;
constexpr int ISPG_LAST_VOLUME_STACK = 630;
constexpr int FIRST_VERSION = 20140;

constexpr double degree = M_PI / 180;

static const struct field counts = { 0, SAMPLE_I32 }, mode = { 12, SAMPLE_I32 }, starts = { 16, SAMPLE_I32 },
                          sampling = { 28, SAMPLE_I32 }, cell_lengths = { 40, SAMPLE_F32 },
                          cell_angles = { 52, SAMPLE_F32 }, axis_map = { 64, SAMPLE_I32 },
                          min_max_mean = { 76, SAMPLE_F32 }, space_group = { 88, SAMPLE_I32 },
                          extended_bytes = { 92, SAMPLE_I32 }, version = { 108, SAMPLE_I32 },
                          imod_stamp = { 152, SAMPLE_I32 }, imod_flags = { 156, SAMPLE_I32 },
                          origin = { 196, SAMPLE_F32 }, deviation = { 216, SAMPLE_F32 };

[[nodiscard]] bool mrc_measure(const struct result *result, struct needs *needs, struct error *err);
void mrc_write(struct writing *writing, const struct draft *draft);
