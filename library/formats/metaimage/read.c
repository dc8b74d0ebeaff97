/* Reads a MetaImage header as ITK does. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/gzip/gzip.h"
#include "formats/lines.h"
#include "formats/metaimage/metaimage.h"
#include "formats/numbers.h"
#include "formats/spelling.h"

constexpr size_t MAX_DIMENSIONS = 10;

enum key {
    KEY_DIMENSIONS,
    KEY_SIZES,
    KEY_TYPE,
    KEY_COMPONENTS,
    KEY_BINARY,
    KEY_BIG_ENDIAN,
    KEY_COMPRESSED,
    KEY_HEADER_SIZE,
    KEY_SPACING,
    KEY_VOXEL_SIZE,
    KEY_UNIT,
    KEY_ORIGIN,
    KEY_DIRECTIONS,
    KEY_DATA_FILE,
    KEY_COUNT
};

/* Other keys are passed over. */
static const char *const key_spellings[KEY_COUNT] = {
    [KEY_DIMENSIONS] = "NDims,",
    [KEY_SIZES] = "DimSize,",
    [KEY_TYPE] = "ElementType,",
    [KEY_COMPONENTS] = "ElementNumberOfChannels,",
    [KEY_BINARY] = "BinaryData,",
    [KEY_BIG_ENDIAN] = "BinaryDataByteOrderMSB,ElementByteOrderMSB,",
    [KEY_COMPRESSED] = "CompressedData,",
    [KEY_HEADER_SIZE] = "HeaderSize,",
    [KEY_SPACING] = "ElementSpacing,",
    [KEY_VOXEL_SIZE] = "ElementSize,",
    [KEY_UNIT] = "DistanceUnits,",
    [KEY_ORIGIN] = "Offset,Position,Origin,",
    [KEY_DIRECTIONS] = "TransformMatrix,Rotation,Orientation,",
    [KEY_DATA_FILE] = "ElementDataFile,",
};

static const char *const type_spellings[SAMPLE_TYPE_COUNT] = {
    [SAMPLE_I8] = "MET_CHAR,MET_CHAR_ARRAY,",
    [SAMPLE_U8] = "MET_UCHAR,MET_UCHAR_ARRAY,",
    [SAMPLE_I16] = "MET_SHORT,MET_SHORT_ARRAY,",
    [SAMPLE_U16] = "MET_USHORT,MET_USHORT_ARRAY,",
    [SAMPLE_I32] = "MET_INT,MET_INT_ARRAY,MET_LONG,MET_LONG_ARRAY,",
    [SAMPLE_U32] = "MET_UINT,MET_UINT_ARRAY,MET_ULONG,MET_ULONG_ARRAY,",
    [SAMPLE_I64] = "MET_LONG_LONG,MET_LONG_LONG_ARRAY,",
    [SAMPLE_U64] = "MET_ULONG_LONG,MET_ULONG_LONG_ARRAY,",
    [SAMPLE_F32] = "MET_FLOAT,MET_FLOAT_ARRAY,",
    [SAMPLE_F64] = "MET_DOUBLE,MET_DOUBLE_ARRAY,",
};

struct meta_header {
    char values[KEY_COUNT][1024]; /* "" where absent */
    size_t dimensions;
};

/* There is no magic number: the keys may come in any order, but NDims is early among them. */
static bool metaimage_recognise(struct bytes start)
{
    struct bytes rest = { start.data, size_min(start.size, HEADER_BYTES) }, line;

    while (rest.size > 0 && line_next(&rest, &line) && (line.size == 0 || memchr(line.data, '=', line.size)))
        if (BYTES_MATCH(line, 0, "NDims"))
            return true;
    return false;
}

[[nodiscard]] static bool refuse(const struct meta_header *header, enum key key, const char *expected,
                                 struct error *err)
{
    return fail(err, ERR_BAD_VOLUME, "the MetaImage header has `%.*s = %.200s`; it needs %s",
                (int)strcspn(key_spellings[key], ","), key_spellings[key], header->values[key], expected);
}

[[nodiscard]] static bool read_line(struct meta_header *header, struct bytes line, struct error *err)
{
    const unsigned char *equals = memchr(line.data, '=', line.size);
    char name[32] = "";

    if (!equals)
        return true;
    struct bytes word = line_trimmed(line.data, equals),
                 value = line_trimmed(equals + 1, line.data + line.size);
    memcpy(name, word.data, size_min(word.size, sizeof name - 1));
    int key = spelling_find(name, key_spellings, KEY_COUNT);
    if (key < 0)
        return true;
    if (value.size >= sizeof header->values[key])
        return refuse(header, (enum key)key, "a shorter value", err);
    *(char *)mempcpy(header->values[key], value.data, value.size) = '\0';
    return true;
}

/* Moves `rest` past the header. */
[[nodiscard]] static bool read_header(struct meta_header *header, struct bytes *rest, struct error *err)
{
    const char *data_file = header->values[KEY_DATA_FILE];
    struct bytes line;

    while (!*data_file) {
        if (rest->size == 0)
            return fail(err, ERR_BAD_VOLUME, "the MetaImage file is cut short: it has no ElementDataFile");
        line_next(rest, &line);
        if (!read_line(header, line, err))
            return false;
    }
    return strcasecmp(data_file, "LOCAL") == 0 ||
           fail(err, ERR_UNKNOWN_FORMAT,
                "the file is a MetaImage header (.mhd) without its voxels, and the server opens no path that "
                "a client names; join the two with SimpleITK: `WriteImage(ReadImage(name), 'volume.mha')`");
}

/* Leaves the numbers as they are if the key is absent. */
[[nodiscard]] static bool parse_numbers(const struct meta_header *header, enum key key, double *numbers,
                                        size_t count, struct error *err)
{
    const char *text = header->values[key];

    for (size_t i = 0; header->values[key][0] && i < count; i++) {
        char *end;

        numbers[i] = strtod(text, &end);
        if (end == text || (*end && !isspace((unsigned char)*end)))
            return refuse(header, key, "numbers for all its axes, separated by spaces", err);
        text = end;
    }
    return true;
}

static size_t as_count(double number)
{
    return number >= 1 && number == floor(number) ? (size_t)fmin(number, 0x1p62) : 0;
}

static bool is_true(const char *text)
{
    return *text && strchr("Tt1", *text);
}

[[nodiscard]] static bool parse_storage(const struct meta_header *header, struct reading *reading,
                                        struct error *err)
{
    struct layout *layout = &reading->layout;
    int type = spelling_find(header->values[KEY_TYPE], type_spellings, COUNT_OF(type_spellings));

    if (type < 0)
        return refuse(header, KEY_TYPE, "a number type such as MET_SHORT or MET_FLOAT", err);
    reading->volume.type = (enum sample_type)type;
    if (header->values[KEY_BINARY][0] && !is_true(header->values[KEY_BINARY])) {
        layout->encoding = ENCODING_TEXT;
        reading->volume.type = numbers_type_for(reading->volume.type);
        return true;
    }
    reading->volume.swapped =
        is_true(header->values[KEY_BIG_ENDIAN]) && sample_bytes(reading->volume.type) > 1;
    if (is_true(header->values[KEY_COMPRESSED])) {
        layout->encoding = ENCODING_STREAM;
        layout->decompressor = gzip_recognise(layout->source) ? &gzip_decompressor : &zlib_decompressor;
        if (reading->format == FORMAT_MHA)
            reading->format = FORMAT_ZLIB_MHA;
    }
    return true;
}

/* A voxel's components and the axes after the third count frames. */
[[nodiscard]] static bool parse_axes(struct meta_header *header, struct reading *reading, struct error *err)
{
    double dimensions = 0, components = 1, sizes[MAX_DIMENSIONS] = {};
    struct file_axis axes[1 + MAX_DIMENSIONS];

    if (!parse_numbers(header, KEY_DIMENSIONS, &dimensions, 1, err))
        return false;
    header->dimensions = as_count(dimensions);
    if (header->dimensions < 1 || header->dimensions > MAX_DIMENSIONS)
        return refuse(header, KEY_DIMENSIONS, "a number from 1 to 10", err);
    if (!parse_numbers(header, KEY_COMPONENTS, &components, 1, err) ||
        !parse_numbers(header, KEY_SIZES, sizes, header->dimensions, err))
        return false;
    axes[0] = (struct file_axis){ as_count(components), AXIS_FRAME };
    for (size_t i = 0; i < header->dimensions; i++)
        axes[1 + i] = (struct file_axis){ as_count(sizes[i]), i < 3 ? (enum axis_role)i : AXIS_FRAME };
    return layout_set_axes(reading, axes, 1 + header->dimensions, err);
}

/* Each row of the matrix is the direction of an axis. ElementSize stands in for a missing spacing. */
[[nodiscard]] static bool parse_geometry(const struct meta_header *header, struct geometry *geometry,
                                         struct error *err)
{
    size_t count = header->dimensions;
    double spacing[MAX_DIMENSIONS] = {}, origin[MAX_DIMENSIONS] = {};
    double matrix[MAX_DIMENSIONS * MAX_DIMENSIONS] = {}, step[3][3] = {};
    enum key spacing_key = header->values[KEY_SPACING][0] ? KEY_SPACING : KEY_VOXEL_SIZE;

    for (size_t axis = 0; axis < count; axis++)
        matrix[axis * count + axis] = 1;
    if (!parse_numbers(header, spacing_key, spacing, count, err) ||
        !parse_numbers(header, KEY_ORIGIN, origin, count, err) ||
        !parse_numbers(header, KEY_DIRECTIONS, matrix, count * count, err))
        return false;
    for (size_t axis = 0; axis < size_min(count, 3); axis++)
        for (size_t i = 0; i < size_min(count, 3); i++)
            step[axis][i] = matrix[axis * count + i] * spacing[axis];
    if (!geometry_set_steps(geometry, step))
        return refuse(header, KEY_DIRECTIONS, "directions that do not lie in one plane", err);
    geometry_set_origin(geometry, origin);
    geometry->world = WORLD_LPS;
    geometry->unit = unit_of_text(header->values[KEY_UNIT]);
    if (geometry_is_spacing(spacing[3]))
        geometry->frame_step = spacing[3];
    return true;
}

/* HeaderSize counts from the start of the file; -1 puts plain voxels at its end. */
[[nodiscard]] static bool find_voxels(const struct meta_header *header, struct bytes file,
                                      struct layout *layout, struct error *err)
{
    double header_bytes = 0;
    size_t start = file.size - layout->source.size;

    if (!parse_numbers(header, KEY_HEADER_SIZE, &header_bytes, 1, err))
        return false;
    if (header_bytes == -1 && layout->encoding == ENCODING_RAW)
        start = size_max(start, file.size - size_min(file.size, layout->voxel_bytes));
    start = size_max(start, size_min(as_count(header_bytes), file.size));
    layout->source = (struct bytes){ file.data + start, file.size - start };
    return true;
}

[[nodiscard]] static bool metaimage_parse(struct reading *reading, struct bytes file, struct error *err)
{
    struct meta_header header = {};

    reading->layout.source = file;
    return read_header(&header, &reading->layout.source, err) && parse_storage(&header, reading, err) &&
           parse_axes(&header, reading, err) && parse_geometry(&header, &reading->volume.geometry, err) &&
           find_voxels(&header, file, &reading->layout, err);
}

const struct codec metaimage_codec = {
    .title = "MetaImage",
    .recognise = metaimage_recognise,
    .parse = metaimage_parse,
    .write = metaimage_write,
    .state_packed_size = metaimage_state_packed_size,
};
