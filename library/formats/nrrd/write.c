/* Writes a NRRD header: x, y, z, then frames if any, then channels. */
#include <string.h>

#include "formats/nrrd/nrrd.h"

static void append_vector(char *text, const double vector[3])
{
    header_append(text, " (%.17g,%.17g,%.17g)", vector[0], vector[1], vector[2]);
}

static void append_space(char *text, const struct geometry *geometry, int extra_axes)
{
    const char *unit = unit_name(geometry->unit);

    if (nrrd_space_names[geometry->world])
        header_append(text, "space: %s\n", nrrd_space_names[geometry->world]);
    else
        header_append(text, "space dimension: 3\n");
    header_append(text, "space directions:");
    for (int axis = 0; axis < 3; axis++)
        append_vector(text, geometry->step[axis]);
    for (int i = 0; i < extra_axes; i++)
        header_append(text, " none");
    header_append(text, "\nspace origin:");
    append_vector(text, geometry->origin);
    header_append(text, "\n");
    if (geometry->unit != UNIT_UNKNOWN)
        header_append(text, "space units: \"%s\" \"%s\" \"%s\"\n", unit, unit, unit);
}

void nrrd_write(struct writing *writing, const struct draft *draft)
{
    /* Of two extra axes, ITK takes the one that is no list for a voxel's components. */
    static const char *const extra_kinds[] = { "", " list", " list vector" };
    const struct result *result = draft->result;
    int extra_axes = (result->frames > 1) + (result->channels > 1);
    char *text = (char *)draft->memory;

    header_append(text, "NRRD0004\ntype: float\ndimension: %d\n", 3 + extra_axes);
    header_append(text, "sizes:");
    header_append_sizes(text, result);
    header_append(text, "\nkinds: domain domain domain%s\n", extra_kinds[extra_axes]);
    append_space(text, &draft->geometry, extra_axes);
    header_append(text, "endian: little\nencoding: %s\n\n", draft->packing == PACK_VOXELS ? "gzip" : "raw");
    writing_add(writing, text, strlen(text));
    writing_add(writing, result->data, result_bytes(result));
}
