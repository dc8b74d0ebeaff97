/* FreeSurfer's MGH, which gzipped is .mgz: a big-endian header and voxels, then scan parameters and tags. */
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "formats/codec.h"
#include "formats/field.h"
#include "formats/placement.h"

constexpr int MGH_BYTES = 284;
constexpr int SCAN_PARAMETER_BYTES = 20;
constexpr size_t MAX_TAG_BYTES = 16 << 20; /* command lines, colour tables, a record for each frame */
constexpr int TYPE_FLOAT = 3;
constexpr int LAST_TYPE = 11;
constexpr size_t SWAP_CHUNK_VOXELS = 1 << 18;

static const struct field version = { 0, SAMPLE_I32 }, sizes = { 4, SAMPLE_I32 }, type = { 20, SAMPLE_I32 },
                          is_placed = { 28, SAMPLE_I16 }, spacings = { 30, SAMPLE_F32 },
                          directions = { 42, SAMPLE_F32 }, centre = { 78, SAMPLE_F32 };
static const struct field repetition_ms = { 0, SAMPLE_F32 }; /* the first of the scan parameters */

/* There is no magic number. The version is 1, and its two middle bytes may hold an intent. */
static bool mgh_recognise(struct bytes start)
{
    struct header header = { start.data, true };

    if (start.size < spacings.offset || start.data[0] != 0 || start.data[3] != 1)
        return false;
    for (int axis = 0; axis < 4; axis++)
        if (field_get_size(header, sizes, axis) - 1 >= MAX_AXIS_LENGTH)
            return false;
    return field_get(header, type, 0) >= 0 && field_get(header, type, 0) <= LAST_TYPE &&
           fabs(field_get(header, is_placed, 0)) <= 1;
}

[[nodiscard]] static bool parse_type(int code, struct volume *volume, struct error *err)
{
    static const struct {
        int code;
        enum sample_type type;
    } types[] = {
        { 0, SAMPLE_U8 },  { 1, SAMPLE_I32 },  { TYPE_FLOAT, SAMPLE_F32 },
        { 4, SAMPLE_I16 }, { 10, SAMPLE_U16 },
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].code == code) {
            volume->type = types[i].type;
            return true;
        }
    return fail(err, ERR_BAD_VOLUME, "MGH type %d is not supported; convert it with `mri_convert -odt float`",
                code);
}

/* The header places the point n / 2, and not the first voxel. */
static double centre_from_origin(const struct geometry *geometry, const size_t n[3], int along)
{
    double distance = 0;

    for (int axis = 0; axis < 3; axis++)
        distance += geometry->step[axis][along] * (double)n[axis] / 2;
    return distance;
}

/* A volume that the header does not place is coronal around 0, as in FreeSurfer, with an unknown spacing. */
static void parse_geometry(struct header header, const size_t n[3], struct geometry *geometry)
{
    static const double coronal[3][3] = { { -1, 0, 0 }, { 0, 0, -1 }, { 0, 1, 0 } };
    double step[3][3], origin[3];

    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < 3; i++)
            step[axis][i] = field_get(header, directions, 3 * axis + i) * field_get(header, spacings, axis);
    bool placed = field_get(header, is_placed, 0) > 0 && geometry_set_steps(geometry, step);

    if (!placed)
        memcpy(geometry->step, coronal, sizeof coronal);
    for (int i = 0; i < 3; i++)
        origin[i] = (placed ? field_get(header, centre, i) : 0) - centre_from_origin(geometry, n, i);
    geometry_set_origin(geometry, origin);
    geometry->world = WORLD_RAS;
    geometry->unit = placed ? UNIT_MILLIMETRE : UNIT_UNKNOWN;
}

/* Takes the time step from what follows the voxels, and leaves the rest of that out of the source. */
static void parse_footer(struct reading *reading)
{
    struct bytes *file = &reading->layout.source;
    size_t end = MGH_BYTES + reading->layout.voxel_bytes;

    if (file->size < end + SCAN_PARAMETER_BYTES || file->size - end > MAX_TAG_BYTES)
        return;
    double step_ms = field_get((struct header){ file->data + end, true }, repetition_ms, 0);

    if (geometry_is_spacing(step_ms)) {
        reading->volume.geometry.frame_step = step_ms;
        reading->volume.geometry.frame_unit_seconds = 1e-3;
    }
    file->size = end;
}

[[nodiscard]] static bool mgh_parse(struct reading *reading, struct bytes file, struct error *err)
{
    struct header header = { file.data, true };
    struct file_axis axes[4];

    if (file.size < MGH_BYTES)
        return fail(err, ERR_BAD_VOLUME, "the MGH file is cut short within its header");
    for (enum axis_role role = AXIS_X; role <= AXIS_FRAME; role++)
        axes[role] = (struct file_axis){ field_get_size(header, sizes, (int)role), role };
    if (!parse_type((int)field_get(header, type, 0), &reading->volume, err) ||
        !layout_set_axes(reading, axes, COUNT_OF(axes), err))
        return false;
    reading->volume.swapped = sample_bytes(reading->volume.type) > 1;
    reading->layout.skip_bytes = MGH_BYTES;
    parse_geometry(header, reading->volume.n, &reading->volume.geometry);
    parse_footer(reading);
    return true;
}

[[nodiscard]] static bool mgh_measure(const struct result *result, struct needs *needs, struct error *err)
{
    needs->copy_bytes = result_bytes(result);
    needs->piece_count = 3;
    return true;
}

struct swap {
    const uint32_t *from;
    uint32_t *to;
    size_t count;
};

static void swap_chunk(void *context, size_t chunk, unsigned worker)
{
    const struct swap swap = *(struct swap *)context;
    size_t start = chunk * SWAP_CHUNK_VOXELS, end = size_min(start + SWAP_CHUNK_VOXELS, swap.count);

    for (size_t i = start; i < end; i++)
        swap.to[i] = __builtin_bswap32(swap.from[i]);
}

static void put_geometry(unsigned char *header, struct geometry geometry, const size_t n[3])
{
    placement_turn_to(&geometry, WORLD_RAS);
    geometry_convert(&geometry, UNIT_MILLIMETRE);
    field_put_big(header, is_placed, 0, 1);
    for (int axis = 0; axis < 3; axis++) {
        double spacing = geometry_spacing(&geometry, axis);

        field_put_big(header, spacings, axis, spacing);
        for (int i = 0; i < 3; i++)
            field_put_big(header, directions, 3 * axis + i, geometry.step[axis][i] / spacing);
        field_put_big(header, centre, axis, geometry.origin[axis] + centre_from_origin(&geometry, n, axis));
    }
}

static void mgh_write(struct writing *writing, const struct draft *draft)
{
    const struct result *result = draft->result;
    const struct geometry *geometry = &draft->geometry;
    unsigned char *header = draft->memory, *footer = header + MGH_BYTES;
    struct swap swap = { result->data, draft->copy, result_bytes(result) / sizeof(float) };

    field_put_big(header, version, 0, 1);
    for (int axis = 0; axis < 3; axis++)
        field_put_big(header, sizes, axis, (double)result->n[axis]);
    field_put_big(header, sizes, 3, (double)(result->frames * result->channels));
    field_put_big(header, type, 0, TYPE_FLOAT);
    put_geometry(header, *geometry, result->n);
    field_put_big(footer, repetition_ms, 0, geometry->frame_step * geometry->frame_unit_seconds * 1e3);
    parallel_for(result->threads, size_div_up(swap.count, SWAP_CHUNK_VOXELS), swap_chunk, &swap);

    writing_add(writing, header, MGH_BYTES);
    writing_add(writing, swap.to, result_bytes(result));
    writing_add(writing, footer, SCAN_PARAMETER_BYTES);
}

const struct codec mgh_codec = {
    .title = "MGH",
    .recognise = mgh_recognise,
    .parse = mgh_parse,
    .measure = mgh_measure,
    .write = mgh_write,
};
