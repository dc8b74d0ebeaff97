/* MRC2014 and CCP4 maps. Counts and starts follow the stored axes; cell, sampling and origin follow X, Y, Z.
 */
#include <math.h>
#include <string.h>

#include "formats/codec.h"
#include "formats/field.h"
#include "formats/statistics.h"

constexpr int MRC_BYTES = 1024;
constexpr int MAGIC_OFFSET = 208;
constexpr int STAMP_OFFSET = 212;
constexpr int MODE_FLOAT32 = 2;
constexpr int MODE_COMPLEX_INT16 = 3;
constexpr int MODE_COMPLEX64 = 4;
constexpr int MODE_FLOAT16 = 12;
constexpr int MODE_RGB = 16;
constexpr int MODE_4_BIT = 101;
constexpr int ISPG_VOLUME = 1;
constexpr int ISPG_FIRST_STACK = 401;
constexpr int ISPG_LAST_STACK = 630;
constexpr int IMOD_STAMP = 1146047817;
constexpr int IMOD_SIGNED_BYTES = 1;

static const struct field counts = { 0, SAMPLE_I32 }, mode = { 12, SAMPLE_I32 }, starts = { 16, SAMPLE_I32 },
                          sampling = { 28, SAMPLE_I32 }, cell_lengths = { 40, SAMPLE_F32 },
                          cell_angles = { 52, SAMPLE_F32 }, axis_map = { 64, SAMPLE_I32 },
                          min_max_mean = { 76, SAMPLE_F32 }, space_group = { 88, SAMPLE_I32 },
                          extended_bytes = { 92, SAMPLE_I32 }, version = { 108, SAMPLE_I32 },
                          imod_stamp = { 152, SAMPLE_I32 }, imod_flags = { 156, SAMPLE_I32 },
                          origin = { 196, SAMPLE_F32 }, deviation = { 216, SAMPLE_F32 };

constexpr double degree = M_PI / 180;

static bool has_axis_map(struct header header)
{
    unsigned seen = 0;

    for (int axis = 0; axis < 3; axis++)
        seen |= 1U << size_min(field_get_size(header, axis_map, axis), 4);
    return seen == (1U << 1 | 1U << 2 | 1U << 3);
}

static bool has_mode_and_counts(struct header header)
{
    for (int axis = 0; axis < 3; axis++)
        if (field_get_size(header, counts, axis) - 1 >= MAX_AXIS_LENGTH)
            return false;
    return field_get(header, mode, 0) >= 0 && field_get(header, mode, 0) <= MODE_4_BIT;
}

/* The machine stamp is often missing or wrong, so it only breaks a tie. */
static struct header in_its_byte_order(struct bytes file)
{
    struct header little = { file.data, false }, big = { file.data, true };
    int big_lead =
        has_axis_map(big) + has_mode_and_counts(big) - has_axis_map(little) - has_mode_and_counts(little);

    return big_lead > 0 || (big_lead == 0 && file.data[STAMP_OFFSET] == 0x11) ? big : little;
}

static bool mrc_recognise(struct bytes start)
{
    if (start.size <= STAMP_OFFSET)
        return false;
    struct header header = in_its_byte_order(start);
    bool has_magic = BYTES_MATCH(start, MAGIC_OFFSET, "MAP ") || BYTES_MATCH(start, MAGIC_OFFSET, "MAP\0");

    return has_magic || (has_axis_map(header) && has_mode_and_counts(header));
}

[[nodiscard]] static bool parse_type(struct header header, struct volume *volume, struct error *err)
{
    int stored_mode = (int)field_get(header, mode, 0);
    bool imod_unsigned = field_get(header, imod_stamp, 0) == IMOD_STAMP &&
                         !((int)field_get(header, imod_flags, 0) & IMOD_SIGNED_BYTES);
    const struct {
        int mode;
        enum sample_type type;
    } types[] = {
        { 0, imod_unsigned ? SAMPLE_U8 : SAMPLE_I8 },
        { 1, SAMPLE_I16 },
        { MODE_FLOAT32, SAMPLE_F32 },
        { 6, SAMPLE_U16 },
        { MODE_FLOAT16, SAMPLE_F16 },
        { MODE_RGB, SAMPLE_U8 },
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].mode == stored_mode) {
            volume->type = types[i].type;
            return true;
        }
    if (stored_mode == MODE_COMPLEX_INT16 || stored_mode == MODE_COMPLEX64)
        return fail(err, ERR_BAD_VOLUME, "the MRC file is complex (mode %d); send the map, not its transform",
                    stored_mode);
    return fail(err, ERR_BAD_VOLUME,
                "MRC mode %d is not supported; convert it with `newstack -mode 2` (IMOD)", stored_mode);
}

/* Unit vectors of the cell: a along X, and b in the XY plane. Angles that make no cell count as right. */
static void parse_cell_directions(struct header header, double direction[3][3])
{
    double cosine[3];

    for (int i = 0; i < 3; i++) {
        double angle = field_get(header, cell_angles, i);

        cosine[i] = angle > 0 && angle < 180 ? sin((90 - angle) * degree) : 0; /* exactly 0 at 90 */
    }
    double sine_gamma = sqrt(1 - cosine[2] * cosine[2]);
    double c_y = (cosine[0] - cosine[1] * cosine[2]) / sine_gamma;
    double c_z = sqrt(1 - cosine[1] * cosine[1] - c_y * c_y);
    const double skewed[3][3] = { { 1, 0, 0 }, { cosine[2], sine_gamma, 0 }, { cosine[1], c_y, c_z } };
    static const double square[3][3] = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } };

    memcpy(direction, sine_gamma * c_z > 1e-3 ? skewed : square, sizeof skewed);
}

static void parse_geometry(struct header header, struct geometry *geometry)
{
    struct mrc_placement *mrc = &geometry->mrc;
    double direction[3][3], stated_origin[3];

    parse_cell_directions(header, direction);
    for (int axis = 0; axis < 3; axis++) {
        int along = has_axis_map(header) ? (int)field_get(header, axis_map, axis) - 1 : axis;
        size_t intervals = field_get_size(header, sampling, along);
        double spacing = intervals ? field_get(header, cell_lengths, along) / (double)intervals : 0;

        mrc->axis_map[axis] = along + 1;
        mrc->start[axis] = (int)field_get(header, starts, axis);
        memcpy(geometry->step[axis], direction[along], sizeof direction[along]);
        if (geometry_is_spacing(spacing)) {
            geometry_set_spacing(geometry, axis, spacing);
            geometry->unit = UNIT_ANGSTROM;
        }
        stated_origin[axis] = field_get(header, origin, axis);
    }

    /* As in ChimeraX, the starts count only where ORIGIN is 0. */
    geometry_set_origin(geometry, stated_origin);
    mrc->origin_from_start = geometry->origin[0] == 0 && geometry->origin[1] == 0 && geometry->origin[2] == 0;
    for (int axis = 0; axis < 3 && mrc->origin_from_start; axis++)
        for (int i = 0; i < 3; i++)
            geometry->origin[i] += mrc->start[axis] * geometry->step[axis][i];
}

[[nodiscard]] static bool mrc_parse(struct reading *reading, struct bytes file, struct error *err)
{
    if (file.size < MRC_BYTES)
        return fail(err, ERR_BAD_VOLUME, "the MRC file is cut short within its header");
    struct header header = in_its_byte_order(file);
    size_t sections = field_get_size(header, counts, 2), group = field_get_size(header, space_group, 0);
    bool is_stack = group >= ISPG_FIRST_STACK && group <= ISPG_LAST_STACK;
    size_t nz = is_stack ? field_get_size(header, sampling, 2) : sections;

    if (is_stack && (nz == 0 || sections % nz != 0))
        return fail(err, ERR_BAD_VOLUME, "the MRC volume stack has %zu sections, not a multiple of MZ = %zu",
                    sections, nz);
    if (field_get(header, extended_bytes, 0) < 0)
        return fail(err, ERR_BAD_VOLUME, "the MRC header is damaged: NSYMBT is negative");
    if (!parse_type(header, &reading->volume, err))
        return false;
    reading->volume.swapped = header.swapped;
    parse_geometry(header, &reading->volume.geometry);
    reading->layout.skip_bytes = MRC_BYTES + field_get_size(header, extended_bytes, 0);

    const struct file_axis axes[] = {
        { field_get(header, mode, 0) == MODE_RGB ? 3 : 1, AXIS_FRAME },
        { field_get_size(header, counts, 0), AXIS_X },
        { field_get_size(header, counts, 1), AXIS_Y },
        { nz, AXIS_Z },
        { is_stack ? sections / nz : 1, AXIS_FRAME },
    };
    return layout_set_axes(reading, axes, COUNT_OF(axes), err);
}

static size_t section_count(const struct result *result)
{
    return size_mul(result->n[2], size_mul(result->frames, result->channels));
}

[[nodiscard]] static bool mrc_measure(const struct result *result, struct needs *needs, struct error *err)
{
    (void)needs;
    if (section_count(result) > INT32_MAX)
        return fail(err, ERR_BAD_PARAMETER, "MRC cannot hold %zu sections; use format=npy or nii",
                    section_count(result));
    return true;
}

/* The cell is the box of one volume, except that in a stack MZ must count a volume's sections. */
static void put_geometry(unsigned char *header, struct geometry geometry, const size_t n[3], bool is_stack)
{
    const struct mrc_placement *mrc = &geometry.mrc;

    geometry_convert(&geometry, UNIT_ANGSTROM);
    for (int axis = 0; axis < 3; axis++) {
        int along = mrc->axis_map[axis] ? mrc->axis_map[axis] - 1 : axis;
        double intervals = (double)n[is_stack && along == 2 ? 2 : axis];
        double facing_cosine = geometry_cosine(&geometry, (axis + 1) % 3, (axis + 2) % 3);

        field_put(header, axis_map, axis, along + 1);
        field_put(header, starts, axis, mrc->start[axis]);
        field_put(header, sampling, along, intervals);
        field_put(header, cell_lengths, along, intervals * geometry_spacing(&geometry, axis));
        field_put(header, cell_angles, along, fabs(facing_cosine) < 1e-5 ? 90 : acos(facing_cosine) / degree);
        field_put(header, origin, axis, mrc->origin_from_start ? 0 : geometry.origin[axis]);
    }
}

static void mrc_write(struct writing *writing, const struct draft *draft)
{
    static const int modes[] = { [RESULT_FLOAT32] = MODE_FLOAT32,
                                 [RESULT_FLOAT16] = MODE_FLOAT16,
                                 [RESULT_COMPLEX64] = MODE_COMPLEX64 };
    static const struct statistics undetermined = { .min = 0, .max = -1, .mean = -2, .deviation = -1 };
    static const char magic_and_stamp[8] = "MAP \x44\x44";
    const struct result *result = draft->result;
    struct statistics statistics = result->type == RESULT_COMPLEX64 ? undetermined : statistics_of(result);
    bool is_stack = section_count(result) > result->n[2];
    unsigned char *header = draft->memory;

    for (int axis = 0; axis < 3; axis++)
        field_put(header, counts, axis, (double)(axis == 2 ? section_count(result) : result->n[axis]));
    field_put(header, mode, 0, modes[result->type]);
    put_geometry(header, draft->geometry, result->n, is_stack);
    field_put(header, min_max_mean, 0, statistics.min);
    field_put(header, min_max_mean, 1, statistics.max);
    field_put(header, min_max_mean, 2, statistics.mean);
    field_put(header, deviation, 0, statistics.deviation);
    field_put(header, space_group, 0, is_stack ? ISPG_FIRST_STACK : ISPG_VOLUME);
    field_put(header, version, 0, 20141);
    memcpy(header + MAGIC_OFFSET, magic_and_stamp, sizeof magic_and_stamp);
    writing_add(writing, header, MRC_BYTES);
    writing_add(writing, result->data, result_bytes(result));
}

const struct codec mrc_codec = {
    .title = "MRC",
    .recognise = mrc_recognise,
    .parse = mrc_parse,
    .parse_bytes = MRC_BYTES,
    .holds_float16 = true,
    .holds_complex = true,
    .measure = mrc_measure,
    .write = mrc_write,
};
