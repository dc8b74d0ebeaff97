/* Writes a NIfTI header afresh, from the sizes and the geometry alone. */
#include <string.h>

#include "formats/nifti/nifti.h"

/* NIfTI's world is RAS, in m, mm or um. */
static struct geometry in_nifti_terms(struct geometry geometry)
{
    for (int i = 0; i < 2; i++)
        if (world_opposes_ras(geometry.world, i)) {
            for (int axis = 0; axis < 3; axis++)
                geometry.step[axis][i] = 0 - geometry.step[axis][i];
            geometry.origin[i] = 0 - geometry.origin[i];
        }
    if (geometry.unit != UNIT_METRE)
        geometry_convert(&geometry, unit_metres(geometry.unit) < 1e-3 ? UNIT_MICROMETRE : UNIT_MILLIMETRE);
    if (geometry.nifti.version == 0) {
        geometry.nifti.qfac = 1;
        geometry.nifti.sform_code = geometry.world == WORLD_PLAIN ? XFORM_ALIGNED : XFORM_SCANNER;
        for (int axis = 0; axis < 3; axis++)
            geometry.nifti.pixdim[axis] = geometry_spacing(&geometry, axis);
    }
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
