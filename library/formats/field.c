/* Reads and writes header fields of any alignment and byte order. */
#include "formats/field.h"

#include <string.h>

#include "base/volume.h"

union number {
    unsigned char bytes[8];
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
};

double field_get(struct header header, struct field field, int index)
{
    size_t size = sample_bytes(field.type);
    const unsigned char *stored = header.data + field.offset + (size_t)index * size;
    union number number = {};

    for (size_t i = 0; i < size; i++)
        number.bytes[i] = stored[header.swapped ? size - 1 - i : i];
    switch (field.type) {
    case SAMPLE_I16:
        return number.i16;
    case SAMPLE_I32:
        return number.i32;
    case SAMPLE_I64:
        return (double)number.i64;
    case SAMPLE_F32:
        return number.f32;
    case SAMPLE_F64:
        return number.f64;
    default:
        return number.bytes[0];
    }
}

size_t field_get_size(struct header header, struct field field, int index)
{
    double value = field_get(header, field, index);

    if (!(value > 0))
        return 0;
    return value < 0x1p64 ? (size_t)value : SIZE_MAX;
}

void field_put(unsigned char *header, struct field field, int index, double value)
{
    size_t size = sample_bytes(field.type);
    union number number;

    if (field.type == SAMPLE_F32)
        number.f32 = (float)value;
    else if (field.type == SAMPLE_F64)
        number.f64 = value;
    else
        number.i64 = (int64_t)value; /* its low bytes are the narrower integer */
    memcpy(header + field.offset + (size_t)index * size, number.bytes, size);
}

void field_put_big(unsigned char *header, struct field field, int index, double value)
{
    size_t size = sample_bytes(field.type);
    unsigned char little[sizeof(union number)];

    field_put(little, (struct field){ 0, field.type }, 0, value);
    for (size_t i = 0; i < size; i++)
        header[field.offset + (size_t)index * size + i] = little[size - 1 - i];
}
