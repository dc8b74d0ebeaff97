/* Writes a NIfTI header afresh, from the sizes and the geometry alone. */
#include <math.h>
#include <string.h>

#include "formats/nifti/nifti.h"
#include "formats/placement.h"

static bool is_sheared(const struct geometry *geometry)
{
    for (int axis = 0; axis < 3; axis++)
        if (fabs(geometry_cosine(geometry, axis, (axis + 1) % 3)) > 1e-5)
            return true;
    return false;
}

/* The nearest placement without shear, for the programs that take no other, ITK among them. */
static void derive_qform(struct geometry *geometry)
{
    struct nifti_placement *nifti = &geometry->nifti;
    double r[3][3]; /* r[axis] is a column of the rotation */

    placement_square_directions(geometry, r);
    double handedness = 0;
    for (int i = 0; i < 3; i++)
        handedness +=
            r[2][i] * (r[0][(i + 1) % 3] * r[1][(i + 2) % 3] - r[0][(i + 2) % 3] * r[1][(i + 1) % 3]);
    nifti->qfac = handedness < 0 ? -1 : 1;
    for (int i = 0; i < 3; i++)
        r[2][i] *= nifti->qfac;

    /* 4 q q^T for q = (a, b, c, d). The row with the largest diagonal gives q with the least rounding. */
    const double products[4][4] = {
        { 1 + r[0][0] + r[1][1] + r[2][2], r[1][2] - r[2][1], r[2][0] - r[0][2], r[0][1] - r[1][0] },
        { r[1][2] - r[2][1], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[2][0] + r[0][2] },
        { r[2][0] - r[0][2], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1] },
        { r[0][1] - r[1][0], r[2][0] + r[0][2], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2] },
    };
    int row = 0;
    for (int i = 1; i < 4; i++)
        row = products[i][i] > products[row][row] ? i : row;
    double scale = (products[row][0] < 0 ? -0.5 : 0.5) / sqrt(products[row][row]); /* a is not negative */

    nifti->qform_code = nifti->sform_code;
    for (int i = 0; i < 3; i++) {
        nifti->quaternion[i] = products[row][i + 1] * scale;
        nifti->qoffset[i] = geometry->origin[i];
        nifti->pixdim[i] = geometry_spacing(geometry, i);
    }
}

/* NIfTI's world is RAS, in m, mm or um. */
static struct geometry in_nifti_terms(struct geometry geometry)
{
    placement_turn_to(&geometry, WORLD_RAS);
    if (geometry.unit != UNIT_METRE)
        geometry_convert(&geometry, unit_metres(geometry.unit) < 1e-3 ? UNIT_MICROMETRE : UNIT_MILLIMETRE);
    if (geometry.nifti.version == 0) {
        geometry.nifti.qfac = 1;
        geometry.nifti.sform_code = geometry.world == WORLD_PLAIN ? XFORM_ALIGNED : XFORM_SCANNER;
        for (int axis = 0; axis < 3; axis++)
            geometry.nifti.pixdim[axis] = geometry_spacing(&geometry, axis);
    }
    if (!geometry.nifti.qform_code && is_sheared(&geometry))
        derive_qform(&geometry);
    return geometry;
}

static void put_geometry(unsigned char *header, const struct nifti_version *version, struct geometry geometry,
                         bool has_frames)
{
    const struct nifti_placement *nifti = &geometry.nifti;
    int units = 0;

    field_put(header, version->qform_code, 0, nifti->qform_code);
    field_put(header, version->sform_code, 0, nifti->sform_code);
    field_put(header, version->pixdim, 0, nifti->qfac);
    for (int i = 0; i < 3; i++) {
        field_put(header, version->pixdim, i + 1, nifti->pixdim[i]);
        field_put(header, version->quatern, i, nifti->qform_code ? nifti->quaternion[i] : 0);
        field_put(header, version->qoffset, i, nifti->qform_code ? nifti->qoffset[i] : 0);
        for (int axis = 0; axis < 3; axis++)
            field_put(header, version->srow, 4 * i + axis, geometry.step[axis][i]);
        field_put(header, version->srow, 4 * i + 3, geometry.origin[i]);
    }
    for (int i = 4; i < 8; i++)
        field_put(header, version->pixdim, i,
                  i == 4 && has_frames && geometry.frame_step ? geometry.frame_step : 1);
    for (int code = 1; code <= 3; code++) {
        if (nifti_space_units[code] == geometry.unit)
            units |= code;
        if (has_frames && nifti_unit_seconds[code] == geometry.frame_unit_seconds)
            units |= code << TIME_UNIT_SHIFT;
    }
    field_put(header, version->xyzt_units, 0, units);
}

void nifti_write(struct writing *writing, const struct draft *draft)
{
    const struct result *result = draft->result;
    size_t dim[8] = { 3, result->n[0], result->n[1], result->n[2], 1, 1, 1, 1 };
    const struct nifti_version *version = draft->geometry.nifti.version == 2 ? &nifti2 : &nifti1;
    unsigned char *header = draft->memory;

    if (result->frames > 1)
        dim[++dim[0]] = result->frames;
    if (result->channels > 1)
        dim[++dim[0]] = result->channels;
    for (int i = 0; i < 8; i++)
        if (dim[i] > INT16_MAX)
            version = &nifti2;

    size_t voxel_offset = version->header_bytes + EXTENSION_FLAG_BYTES;
    field_put(header, nifti_sizeof_hdr, 0, (double)version->header_bytes);
    memcpy(header + version->magic_offset, version->magic, version->magic_bytes);
    for (int i = 0; i < 8; i++)
        field_put(header, version->dim, i, (double)dim[i]);
    field_put(header, version->datatype, 0, result->type == RESULT_COMPLEX64 ? DT_COMPLEX64 : DT_FLOAT32);
    field_put(header, version->bitpix, 0, 8 * (double)result_element_bytes(result->type));
    field_put(header, version->vox_offset, 0, (double)voxel_offset);
    field_put(header, version->scl_slope, 0, 1);
    put_geometry(header, version, in_nifti_terms(draft->geometry), result->frames > 1);
    writing_add(writing, header, voxel_offset);
    writing_add(writing, result->data, result_bytes(result));
}
