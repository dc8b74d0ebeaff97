/* Reads an MRC header. */
#include <string.h>

#include "formats/mrc/mrc.h"

constexpr int IMOD_STAMP = 1146047817;
constexpr int IMOD_SIGNED_BYTES = 1;
constexpr int IMOD_STANDARD_ORIGIN = 4;
constexpr int IMOD_4_BITS_IN_BYTES = 16;

static bool has_magic(const unsigned char *header)
{
    return !memcmp(header + MAGIC_OFFSET, "MAP ", 4) || !memcmp(header + MAGIC_OFFSET, "MAP", 4);
}

static bool is_from_imod(struct header header)
{
    return field_get(header, imod_stamp, 0) == IMOD_STAMP;
}

static bool has_imod_flag(struct header header, int flag)
{
    return is_from_imod(header) && ((int)field_get(header, imod_flags, 0) & flag);
}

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

    return has_magic(start.data) || (has_axis_map(header) && has_mode_and_counts(header));
}

/* Mode 0 was unsigned until the standard made it signed. The header's range decides where it fits only one
 * reading; then IMOD's flag; then the header's age. IMOD stores signed bytes as its own values less 128. */
static void parse_bytes(struct header header, struct volume *volume)
{
    double min = field_get(header, min_max_mean, 0), max = field_get(header, min_max_mean, 1);
    bool fits_signed = min >= INT8_MIN && min <= max && max <= INT8_MAX;
    bool fits_unsigned = min >= 0 && min <= max && max <= UINT8_MAX;
    bool imod_signed = has_imod_flag(header, IMOD_SIGNED_BYTES);
    bool is_signed = is_from_imod(header) ? imod_signed : has_magic(header.data);

    if (fits_signed != fits_unsigned)
        is_signed = fits_signed;
    volume->type = is_signed ? SAMPLE_I8 : SAMPLE_U8;
    volume->intercept = is_signed && imod_signed ? 128 : 0;
}

/* IMOD and SerialEM also pack 4-bit data in mode 0, whose NX then counts bytes. */
static bool halves_its_columns(struct header header)
{
    return field_get(header, mode, 0) == MODE_BYTE && has_imod_flag(header, IMOD_4_BITS_IN_BYTES);
}

[[nodiscard]] static bool parse_type(struct header header, struct volume *volume, struct error *err)
{
    int stored_mode = (int)field_get(header, mode, 0);
    static const struct {
        int mode;
        enum sample_type type;
    } types[] = {
        { MODE_BYTE, SAMPLE_U8 },     { 1, SAMPLE_I16 },
        { MODE_FLOAT32, SAMPLE_F32 }, { 6, SAMPLE_U16 },
        { MODE_FLOAT16, SAMPLE_F16 }, { MODE_RGB, SAMPLE_U8 },
        { MODE_4_BIT, SAMPLE_U8 },
    };

    if (stored_mode == MODE_BYTE && !halves_its_columns(header)) {
        parse_bytes(header, volume);
        return true;
    }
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

/* As in ChimeraX, an ORIGIN that swallows a step was never set, and the starts count only without one. IMOD
 * gave ORIGIN the other sign before it followed the standard. */
static void parse_origin(struct header header, struct geometry *geometry)
{
    bool inverted = is_from_imod(header) && !has_imod_flag(header, IMOD_STANDARD_ORIGIN) &&
                    field_get(header, version, 0) < FIRST_VERSION;
    bool is_sound = true, is_zero = true;

    for (int i = 0; i < 3; i++) {
        double stated = field_get(header, origin, i);

        geometry->origin[i] = inverted ? 0 - stated : stated;
        is_sound &= fabs(stated) < 0x1p24 * geometry_spacing(geometry, i);
        is_zero &= stated == 0;
    }
    geometry->mrc.origin_from_start = is_zero || !is_sound;
    for (int i = 0; i < 3 && geometry->mrc.origin_from_start; i++) {
        geometry->origin[i] = 0;
        for (int axis = 0; axis < 3; axis++)
            geometry->origin[i] += geometry->mrc.start[axis] * geometry->step[axis][i];
    }
}

static void parse_geometry(struct header header, struct geometry *geometry)
{
    struct mrc_placement *mrc = &geometry->mrc;
    double direction[3][3];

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
    }
    if (geometry->spacing_known[0] && geometry->spacing_known[1] && !geometry->spacing_known[2]) {
        geometry_set_spacing(geometry, 2, fmax(geometry_spacing(geometry, 0), geometry_spacing(geometry, 1)));
        geometry->spacing_known[2] = false; /* assumed, as in IMOD */
    }
    parse_origin(header, geometry);
}

[[nodiscard]] static bool mrc_parse(struct reading *reading, struct bytes file, struct error *err)
{
    if (file.size < MRC_BYTES)
        return fail(err, ERR_BAD_VOLUME, "the MRC file is cut short within its header");
    struct header header = in_its_byte_order(file);
    size_t sections = field_get_size(header, counts, 2), group = field_get_size(header, space_group, 0);
    bool has_volumes = group >= ISPG_FIRST_VOLUME_STACK && group <= ISPG_LAST_VOLUME_STACK;
    size_t nz = has_volumes ? field_get_size(header, sampling, 2) : sections;

    if (has_volumes && (nz == 0 || sections % nz != 0))
        return fail(err, ERR_BAD_VOLUME, "the MRC volume stack has %zu sections, not a multiple of MZ = %zu",
                    sections, nz);
    if (field_get(header, extended_bytes, 0) < 0)
        return fail(err, ERR_BAD_VOLUME, "the MRC header is damaged: NSYMBT is negative");
    if (!parse_type(header, &reading->volume, err))
        return false;
    reading->volume.swapped = header.swapped;
    reading->marked_as_stack =
        field_get(header, space_group, 0) == ISPG_IMAGES && field_get(header, sampling, 2) == 1;
    parse_geometry(header, &reading->volume.geometry);
    reading->layout.skip_bytes = MRC_BYTES + field_get_size(header, extended_bytes, 0);

    const struct file_axis axes[] = {
        { field_get(header, mode, 0) == MODE_RGB ? 3 : 1, AXIS_FRAME },
        { field_get_size(header, counts, 0) * (halves_its_columns(header) ? 2 : 1), AXIS_X },
        { field_get_size(header, counts, 1), AXIS_Y },
        { nz, AXIS_Z },
        { has_volumes ? sections / nz : 1, AXIS_FRAME },
    };
    if (!layout_set_axes(reading, axes, COUNT_OF(axes), err))
        return false;
    if (field_get(header, mode, 0) == MODE_4_BIT || halves_its_columns(header))
        nibbles_declare(reading);
    return true;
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
