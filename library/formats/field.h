/* Numbers at fixed places in a binary header. */
#pragma once

#include "common/size.h"
#include "kernels/sample_type.h"

/* One number or an array of them: SAMPLE_U8, I16, I32, I64, F32 or F64. */
struct field {
    size_t offset;
    enum sample_type type;
};

struct header {
    const unsigned char *data;
    bool swapped; /* big-endian */
};

double field_get(struct header header, struct field field, int index);

/* A count or an offset: 0 for a negative number or NaN, and at most SIZE_MAX. */
size_t field_get_size(struct header header, struct field field, int index);

/* Little-endian, and big-endian. The value must fit. */
void field_put(unsigned char *header, struct field field, int index, double value);
void field_put_big(unsigned char *header, struct field field, int index, double value);
