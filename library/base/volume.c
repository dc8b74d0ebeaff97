/* Sizes of volumes and results. */
#include "base/volume.h"

#define SAMPLE_NAME(context, name, text, bytes) text,
#define SAMPLE_SIZE(context, name, text, bytes) bytes,

const char *const sample_type_names[] = { SAMPLE_TYPES(SAMPLE_NAME, ) nullptr };

size_t sample_bytes(enum sample_type type)
{
    static const size_t bytes[] = { SAMPLE_TYPES(SAMPLE_SIZE, ) };

    return bytes[type];
}

size_t result_element_bytes(enum result_type type)
{
    static const size_t bytes[] = { [RESULT_FLOAT32] = 4, [RESULT_FLOAT16] = 2, [RESULT_COMPLEX64] = 8 };

    return bytes[type];
}

size_t voxel_count(const size_t n[3])
{
    return size_mul(size_mul(n[0], n[1]), n[2]);
}

size_t result_bytes(const struct result *result)
{
    size_t volumes = size_mul(result->channels, result->frames);

    return size_mul(size_mul(voxel_count(result->n), volumes), result_element_bytes(result->type));
}
