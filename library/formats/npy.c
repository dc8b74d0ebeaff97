/* NumPy's .npy, versions 1 to 3: a Python dictionary with descr, fortran_order and shape, then the array. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/array_axes.h"
#include "formats/codec.h"

#define MAGIC "\x93NUMPY"

constexpr int MAX_DICTIONARY_BYTES = 10000; /* NumPy's own limit */
constexpr int MAX_DIMENSIONS = 64;
constexpr int V1_PREFIX_BYTES = 10;
constexpr int V2_PREFIX_BYTES = 12;

struct shape {
    size_t lengths[MAX_DIMENSIONS];
    size_t count;
};

static bool npy_recognise(struct bytes start)
{
    return BYTES_MATCH(start, 0, MAGIC);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* The text of a key's value onwards, or "". */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);
    const char *colon = found ? strchr(found, ':') : nullptr;

    return colon ? skip_spaces(colon + 1) : "";
}

[[nodiscard]] static bool parse_type(const char *value, struct volume *volume, struct error *err)
{
    static const struct {
        const char *code;
        enum sample_type type;
    } types[] = {
        { "b1", SAMPLE_U8 },  { "u1", SAMPLE_U8 },  { "i1", SAMPLE_I8 },  { "u2", SAMPLE_U16 },
        { "i2", SAMPLE_I16 }, { "u4", SAMPLE_U32 }, { "i4", SAMPLE_I32 }, { "u8", SAMPLE_U64 },
        { "i8", SAMPLE_I64 }, { "f2", SAMPLE_F16 }, { "f4", SAMPLE_F32 }, { "f8", SAMPLE_F64 },
    };
    char order, code[8];

    if (value[0] == '[')
        return fail(err, ERR_BAD_VOLUME, "the npy array is structured; save one of its fields");
    if (sscanf(value, "%*1['\"]%c%7[^'\"]", &order, code) != 2 || !strchr("<>|=", order))
        return fail(err, ERR_BAD_VOLUME, "the npy header is damaged: it has no valid descr");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(code, types[i].code) == 0) {
            volume->type = types[i].type;
            volume->swapped = order == '>';
            return true;
        }
    if (code[0] == 'c')
        return fail(err, ERR_BAD_VOLUME, "the npy array is complex; save its real part or its magnitude");
    if (code[0] == 'O')
        return fail(err, ERR_BAD_VOLUME, "the npy array holds Python objects; save an array of numbers");
    return fail(err, ERR_BAD_VOLUME, "the npy dtype %s is not supported; save array.astype('float32')", code);
}

static bool parse_shape(const char *value, struct shape *shape)
{
    if (*value != '(')
        return false;
    value = skip_spaces(value + 1);
    for (shape->count = 0; isdigit((unsigned char)*value) && shape->count < MAX_DIMENSIONS;) {
        char *end;

        shape->lengths[shape->count++] = strtoull(value, &end, 10);
        value = end + strspn(end, "L, "); /* Python 2 wrote 10L */
    }
    return *value == ')';
}

[[nodiscard]] static bool set_axes(struct reading *reading, const struct shape *shape, bool fortran_order,
                                   struct error *err)
{
    struct array_axes chosen;
    struct file_axis axes[4];
    enum axis_role role = AXIS_X;

    if (!array_axes_choose(&chosen, shape->count, shape->lengths, reading->options.frame_axis, "npy array",
                           err))
        return false;
    for (size_t i = chosen.count; i-- > 0;)
        axes[fortran_order ? i : chosen.count - 1 - i] =
            (struct file_axis){ shape->lengths[chosen.kept[i]], i == chosen.of_frames ? AXIS_FRAME : role++ };
    return layout_set_axes(reading, axes, chosen.count, err);
}

[[nodiscard]] static bool npy_parse(struct reading *reading, struct bytes file, struct error *err)
{
    char dictionary[MAX_DICTIONARY_BYTES + 1];
    uint32_t length = 0;
    struct shape shape;

    if (file.size < V2_PREFIX_BYTES)
        return fail(err, ERR_BAD_VOLUME, "the npy file is cut short within its header");
    unsigned version = file.data[6];
    size_t prefix_bytes = version == 1 ? V1_PREFIX_BYTES : V2_PREFIX_BYTES;
    memcpy(&length, file.data + 8, prefix_bytes - 8);
    if (version < 1 || version > 3 || length > MAX_DICTIONARY_BYTES)
        return fail(err, ERR_BAD_VOLUME, "the npy header is damaged: version %u, %u bytes long", version,
                    length);
    if (file.size < prefix_bytes + length)
        return fail(err, ERR_BAD_VOLUME, "the npy file is cut short within its header");
    memcpy(dictionary, file.data + prefix_bytes, length);
    dictionary[length] = '\0';
    reading->layout.skip_bytes = prefix_bytes + length;

    if (!parse_type(value_of(dictionary, "descr"), &reading->volume, err))
        return false;
    const char *order = value_of(dictionary, "fortran_order");
    bool fortran_order = strncmp(order, "True", 4) == 0;
    if (!(fortran_order || strncmp(order, "False", 5) == 0) ||
        !parse_shape(value_of(dictionary, "shape"), &shape))
        return fail(err, ERR_BAD_VOLUME, "the npy header is damaged: it has no valid shape or fortran_order");
    return set_axes(reading, &shape, fortran_order, err);
}

static void npy_write(struct writing *writing, const struct draft *draft)
{
    static const char *const codes[] = { [RESULT_FLOAT32] = "f4",
                                         [RESULT_FLOAT16] = "f2",
                                         [RESULT_COMPLEX64] = "c8" };
    const struct result *result = draft->result;
    char *text = (char *)draft->memory + V1_PREFIX_BYTES;

    header_append(text, "{'descr': '<%s', 'fortran_order': False, 'shape': (", codes[result->type]);
    if (result->channels > 1)
        header_append(text, "%zu, ", result->channels);
    if (result->frames > 1)
        header_append(text, "%zu, ", result->frames);
    header_append(text, "%zu, %zu, %zu), }", result->n[2], result->n[1], result->n[0]);

    /* Spaces and a line end bring the array to a multiple of 64 bytes. */
    size_t used = strlen(text);
    uint16_t length = (uint16_t)(size_round_up(V1_PREFIX_BYTES + used + 1, 64) - V1_PREFIX_BYTES);
    header_append(text, "%*s", (int)(length - used), "\n");
    memcpy(draft->memory, MAGIC "\x01", 8);
    memcpy(draft->memory + 8, &length, sizeof length);
    writing_add(writing, draft->memory, V1_PREFIX_BYTES + length);
    writing_add(writing, result->data, result_bytes(result));
}

const struct codec npy_codec = {
    .title = "npy",
    .recognise = npy_recognise,
    .parse = npy_parse,
    .parse_bytes = V2_PREFIX_BYTES + MAX_DICTIONARY_BYTES,
    .holds_float16 = true,
    .holds_complex = true,
    .write = npy_write,
};
