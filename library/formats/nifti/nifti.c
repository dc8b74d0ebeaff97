/* The two NIfTI headers, field by field. */
#include "formats/nifti/nifti.h"

const struct field nifti_sizeof_hdr = { 0, SAMPLE_I32 };

const struct nifti_version nifti1 = {
    .number = 1,
    .header_bytes = NIFTI1_BYTES,
    .magic_offset = 344,
    .magic = "n+1",
    .magic_bytes = 4,
    .dim = { 40, SAMPLE_I16 },
    .intent_code = { 68, SAMPLE_I16 },
    .datatype = { 70, SAMPLE_I16 },
    .bitpix = { 72, SAMPLE_I16 },
    .pixdim = { 76, SAMPLE_F32 },
    .vox_offset = { 108, SAMPLE_F32 },
    .scl_slope = { 112, SAMPLE_F32 },
    .scl_inter = { 116, SAMPLE_F32 },
    .xyzt_units = { 123, SAMPLE_U8 },
    .qform_code = { 252, SAMPLE_I16 },
    .sform_code = { 254, SAMPLE_I16 },
    .quatern = { 256, SAMPLE_F32 },
    .qoffset = { 268, SAMPLE_F32 },
    .srow = { 280, SAMPLE_F32 },
};

const struct nifti_version nifti2 = {
    .number = 2,
    .header_bytes = NIFTI2_BYTES,
    .magic_offset = 4,
    .magic = "n+2\0\r\n\032\n",
    .magic_bytes = 8,
    .dim = { 16, SAMPLE_I64 },
    .intent_code = { 504, SAMPLE_I32 },
    .datatype = { 12, SAMPLE_I16 },
    .bitpix = { 14, SAMPLE_I16 },
    .pixdim = { 104, SAMPLE_F64 },
    .vox_offset = { 168, SAMPLE_I64 },
    .scl_slope = { 176, SAMPLE_F64 },
    .scl_inter = { 184, SAMPLE_F64 },
    .xyzt_units = { 500, SAMPLE_I32 },
    .qform_code = { 344, SAMPLE_I32 },
    .sform_code = { 348, SAMPLE_I32 },
    .quatern = { 352, SAMPLE_F64 },
    .qoffset = { 376, SAMPLE_F64 },
    .srow = { 400, SAMPLE_F64 },
};

const enum length_unit nifti_space_units[8] = { UNIT_UNKNOWN, UNIT_METRE, UNIT_MILLIMETRE, UNIT_MICROMETRE };
const double nifti_unit_seconds[8] = { 0, 1, 1e-3, 1e-6 };

const struct codec nifti_codec = {
    .title = "NIfTI",
    .recognise = nifti_recognise,
    .parse = nifti_parse,
    .parse_bytes = NIFTI2_BYTES,
    .holds_complex = true,
    .write = nifti_write,
};
