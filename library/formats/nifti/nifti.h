/* NIfTI-1 and NIfTI-2 in a single file. They differ only in where their fields lie and how wide they are. */
#pragma once

#include "formats/codec.h"
#include "formats/field.h"

constexpr int EXTENSION_FLAG_BYTES = 4;
constexpr int NIFTI1_BYTES = 348;
constexpr int NIFTI2_BYTES = 540;
constexpr int DT_FLOAT32 = 16;
constexpr int DT_COMPLEX64 = 32;
constexpr int DT_COMPLEX128 = 1792;
constexpr int DT_COMPLEX256 = 2048;
constexpr int XFORM_SCANNER = 1;
constexpr int XFORM_ALIGNED = 2;
constexpr int SPACE_UNIT_BITS = 0x07;
constexpr int TIME_UNIT_SHIFT = 3;

struct nifti_version {
    int number;
    size_t header_bytes, magic_offset;
    const char *magic;
    size_t magic_bytes;
    struct field dim, intent_code, datatype, bitpix, pixdim, vox_offset, scl_slope, scl_inter, xyzt_units;
    struct field qform_code, sform_code, quatern, qoffset, srow;
};

extern const struct nifti_version nifti1, nifti2;
extern const struct field nifti_sizeof_hdr;

/* By their codes in xyzt_units. */
extern const enum length_unit nifti_space_units[8];
extern const double nifti_unit_seconds[8];

bool nifti_recognise(struct bytes start);
[[nodiscard]] bool nifti_parse(struct reading *reading, struct bytes file, struct error *err);
void nifti_write(struct writing *writing, const struct draft *draft);
