/* Reads a NIfTI header. */
#include <math.h>
#include <string.h>

#include "formats/nifti/nifti.h"

static const struct nifti_version *version_of(struct bytes file)
{
    if (BYTES_MATCH(file, nifti2.magic_offset, "n+2\0"))
        return &nifti2;
    return BYTES_MATCH(file, nifti1.magic_offset, "n+1\0") ? &nifti1 : nullptr;
}

static bool starts_with_header_size(struct bytes file, bool swapped, size_t header_bytes)
{
    return file.size >= 4 &&
           field_get_size((struct header){ file.data, swapped }, nifti_sizeof_hdr, 0) == header_bytes;
}

bool nifti_recognise(struct bytes start)
{
    bool cut_before_magic =
        start.size < NIFTI1_BYTES && (starts_with_header_size(start, false, NIFTI1_BYTES) ||
                                      starts_with_header_size(start, true, NIFTI1_BYTES));

    return version_of(start) || cut_before_magic;
}

[[nodiscard]] static bool parse_type(int datatype, struct volume *volume, size_t *colours, struct error *err)
{
    static const struct {
        int code;
        enum sample_type type;
        size_t colours;
    } types[] = {
        { 2, SAMPLE_U8, 1 },    { 4, SAMPLE_I16, 1 },    { 8, SAMPLE_I32, 1 },    { 16, SAMPLE_F32, 1 },
        { 64, SAMPLE_F64, 1 },  { 128, SAMPLE_U8, 3 },   { 256, SAMPLE_I8, 1 },   { 512, SAMPLE_U16, 1 },
        { 768, SAMPLE_U32, 1 }, { 1024, SAMPLE_I64, 1 }, { 1280, SAMPLE_U64, 1 }, { 2304, SAMPLE_U8, 4 },
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].code == datatype) {
            volume->type = types[i].type;
            *colours = types[i].colours;
            return true;
        }
    if (datatype == DT_COMPLEX64 || datatype == DT_COMPLEX128 || datatype == DT_COMPLEX256)
        return fail(err, ERR_BAD_VOLUME, "the NIfTI volume is complex; save its real part or its magnitude");
    return fail(err, ERR_BAD_VOLUME, "NIfTI datatype %d is not supported; save the volume as float32",
                datatype);
}

static void parse_scaling(struct header header, const struct nifti_version *version, struct volume *volume)
{
    double slope = field_get(header, version->scl_slope, 0);
    double intercept = field_get(header, version->scl_inter, 0);

    if (isfinite(slope) && slope != 0) {
        volume->slope = slope;
        volume->intercept = isfinite(intercept) ? intercept : 0;
    }
}

static bool place_by_sform(struct header header, const struct nifti_version *version,
                           struct geometry *geometry)
{
    double step[3][3], origin[3];

    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            step[axis][row] = field_get(header, version->srow, 4 * row + axis);
        origin[row] = field_get(header, version->srow, 4 * row + 3);
    }
    struct geometry placed = *geometry;
    if (!geometry_set_steps(&placed, step) || !placed.spacing_known[0])
        return false;
    geometry_set_origin(&placed, origin);
    for (int axis = 0; axis < 3; axis++) /* where only one of sform and pixdim has a spacing */
        if (placed.spacing_known[axis] != geometry->spacing_known[axis])
            geometry_set_spacing(&placed, axis,
                                 geometry_spacing(placed.spacing_known[axis] ? &placed : geometry, axis));
    *geometry = placed;
    return true;
}

/* The header holds b, c and d of a unit quaternion. As in nifti_clib, a is 0 where rounding leaves too
 * little. */
static bool place_by_qform(struct geometry *geometry)
{
    const struct nifti_placement *nifti = &geometry->nifti;
    double b = nifti->quaternion[0], c = nifti->quaternion[1], d = nifti->quaternion[2];
    double rest = 1 - (b * b + c * c + d * d);

    if (!(rest > -1e-3))
        return false;
    double a = rest > 1e-7 ? sqrt(rest) : 0;
    double columns[3][3] = {
        { a * a + b * b - c * c - d * d, 2 * (b * c + a * d), 2 * (b * d - a * c) },
        { 2 * (b * c - a * d), a * a + c * c - b * b - d * d, 2 * (c * d + a * b) },
        { 2 * (b * d + a * c), 2 * (c * d - a * b), a * a + d * d - b * b - c * c },
    };
    for (int axis = 0; axis < 3; axis++) {
        double scale = nifti->pixdim[axis] * (axis == 2 ? nifti->qfac : 1) / (a * a + b * b + c * c + d * d);

        for (int i = 0; i < 3; i++)
            geometry->step[axis][i] = columns[axis][i] * scale;
    }
    memcpy(geometry->nifti.qform_step, geometry->step, sizeof geometry->step);
    geometry_set_origin(geometry, nifti->qoffset);
    return true;
}

static int parse_xform_code(struct header header, struct field field)
{
    size_t code = field_get_size(header, field, 0);

    return code <= 5 ? (int)code : 0;
}

/* The sform counts before the qform, and that before pixdim. One that places no voxels is passed over. */
static void parse_geometry(struct header header, const struct nifti_version *version,
                           struct geometry *geometry)
{
    struct nifti_placement *nifti = &geometry->nifti;
    size_t units = field_get_size(header, version->xyzt_units, 0);

    nifti->version = version->number;
    nifti->qfac = field_get(header, version->pixdim, 0) < 0 ? -1 : 1;
    for (int axis = 0; axis < 3; axis++) {
        double spacing = fabs(field_get(header, version->pixdim, axis + 1));

        nifti->pixdim[axis] = 1;
        if (geometry_is_spacing(spacing))
            geometry_set_spacing(geometry, axis, spacing);
        nifti->quaternion[axis] = field_get(header, version->quatern, axis);
        nifti->qoffset[axis] = field_get(header, version->qoffset, axis);
    }
    nifti->qform_code = parse_xform_code(header, version->qform_code);
    if (nifti->qform_code && !place_by_qform(geometry))
        nifti->qform_code = 0;
    nifti->sform_code = parse_xform_code(header, version->sform_code);
    if (nifti->sform_code && !place_by_sform(header, version, geometry))
        nifti->sform_code = 0;

    geometry->world = nifti->qform_code || nifti->sform_code ? WORLD_RAS : WORLD_PLAIN;
    geometry->unit = nifti_space_units[units & SPACE_UNIT_BITS];
    double frame_step = field_get(header, version->pixdim, 4);
    if (geometry_is_spacing(frame_step)) {
        geometry->frame_step = frame_step;
        geometry->frame_unit_seconds = nifti_unit_seconds[(units >> TIME_UNIT_SHIFT) & 7];
    }
}

bool nifti_parse(struct reading *reading, struct bytes file, struct error *err)
{
    const struct nifti_version *version = version_of(file);
    struct volume *volume = &reading->volume;
    struct file_axis axes[8] = { { .role = AXIS_FRAME } }; /* colours, then dim[1] to dim[7] */

    if (!version || file.size < version->header_bytes)
        return fail(err, ERR_BAD_VOLUME, "the NIfTI file is cut short within its header");
    volume->swapped = starts_with_header_size(file, true, version->header_bytes);
    struct header header = { file.data, volume->swapped };
    size_t dimensions = field_get_size(header, version->dim, 0);
    if (dimensions < 1 || dimensions > 7)
        return fail(err, ERR_BAD_VOLUME, "the NIfTI header is damaged: dim[0] is not 1 to 7");
    if (field_get_size(header, version->intent_code, 0) / 100 == 30)
        return fail(err, ERR_BAD_VOLUME,
                    "the file is CIFTI, not a volume; extract one with `wb_command -cifti-separate`");

    if (!parse_type((int)field_get(header, version->datatype, 0), volume, &axes[0].length, err))
        return false;
    if (axes[0].length == 1)
        parse_scaling(header, version, volume);
    parse_geometry(header, version, &volume->geometry);
    reading->layout.skip_bytes = size_max(field_get_size(header, version->vox_offset, 0),
                                          version->header_bytes + EXTENSION_FLAG_BYTES);
    for (int i = 1; i <= (int)dimensions; i++)
        axes[i] = (struct file_axis){ field_get_size(header, version->dim, i),
                                      i <= 3 ? (enum axis_role)(i - 1) : AXIS_FRAME };
    return layout_set_axes(reading, axes, dimensions + 1, err);
}
