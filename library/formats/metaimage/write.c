/* Writes a MetaImage: x, y, z, then frames if any, then channels. Its world is LPS, in mm. */
#include <string.h>

#include "formats/metaimage/metaimage.h"
#include "formats/placement.h"

static void append_geometry(char *text, struct geometry geometry, int dimensions, bool has_frames)
{
    placement_turn_to(&geometry, WORLD_LPS);
    geometry_convert(&geometry, UNIT_MILLIMETRE);
    header_append(text, "TransformMatrix =");
    for (int axis = 0; axis < dimensions; axis++)
        for (int i = 0; i < dimensions; i++)
            header_append(text, " %.17g",
                          axis < 3 && i < 3 ? geometry.step[axis][i] / geometry_spacing(&geometry, axis)
                                            : axis == i);
    header_append(text, "\nOffset =");
    for (int i = 0; i < dimensions; i++)
        header_append(text, " %.17g", i < 3 ? geometry.origin[i] : 0);
    header_append(text, "\nElementSpacing =");
    for (int axis = 0; axis < 3; axis++)
        header_append(text, " %.17g", geometry_spacing(&geometry, axis));

    double frame_step = geometry.frame_step * (geometry.frame_unit_seconds ? geometry.frame_unit_seconds : 1);
    for (int axis = 3; axis < dimensions; axis++)
        header_append(text, " %.17g", axis == 3 && has_frames && frame_step ? frame_step : 1);
    header_append(text, "\n%s", geometry.unit == UNIT_MILLIMETRE ? "DistanceUnits = mm\n" : "");
}

/* `packed_bytes` is 0 for plain voxels. */
static struct bytes header_of(const struct draft *draft, size_t packed_bytes)
{
    const struct result *result = draft->result;
    int dimensions = 3 + (result->frames > 1) + (result->channels > 1);
    char *text = (char *)draft->memory;

    *text = '\0';
    header_append(text, "ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = False\n",
                  dimensions);
    if (packed_bytes > 0)
        header_append(text, "CompressedData = True\nCompressedDataSize = %zu\n", packed_bytes);
    append_geometry(text, draft->geometry, dimensions, result->frames > 1);
    header_append(text, "DimSize =");
    header_append_sizes(text, result);
    header_append(text, "\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n");
    return (struct bytes){ draft->memory, strlen(text) };
}

void metaimage_write(struct writing *writing, const struct draft *draft)
{
    struct bytes header = header_of(draft, 0);

    writing_add(writing, header.data, header.size);
    writing_add(writing, draft->result->data, result_bytes(draft->result));
}

void metaimage_state_packed_size(struct writing *writing, const struct draft *draft, size_t packed_bytes)
{
    writing->pieces[0] = header_of(draft, packed_bytes);
}
