/* What formats and operations hand each other: a volume as stored, and a result as computed. */
#pragma once

#include "base/geometry.h"
#include "common/size.h"
#include "freqnorm.h"
#include "kernels/sample_type.h"

constexpr size_t MAX_AXIS_LENGTH = FREQNORM_MAX_AXIS_LENGTH;
constexpr size_t MAX_FRAMES = FREQNORM_MAX_FRAMES;
constexpr int MAX_CHANNELS = 40;

/* A view of voxels in their stored type and order. Nothing about it need be aligned. */
struct volume {
    size_t n[3]; /* x, y, z */
    size_t frames;
    struct geometry geometry;

    enum sample_type type;
    bool swapped;            /* big-endian */
    double slope, intercept; /* value = slope * stored + intercept; finite, and slope is not 0 */

    const unsigned char *data;
    bool on_device;         /* `data` is in the memory of the job's GPU, and aligned to a sample */
    size_t stride_bytes[3]; /* a caller's array may have zeros, or negative ones modulo 2^64; frames too */
    size_t frame_stride_bytes;
    /* If so, slice z of frame t starts at data + slice_offsets[t * n[2] + z], and neither the z stride nor
     * the frame stride counts. */
    bool has_slice_offsets;
    const size_t *slice_offsets;
};

enum result_type { RESULT_FLOAT32, RESULT_FLOAT16, RESULT_COMPLEX64 };

/* What a channel's values are, for whoever draws them. */
enum channel_kind {
    CHANNEL_INTENSITY, /* an image with any offset */
    CHANNEL_SIGNED,    /* centred on 0 */
    CHANNEL_MAGNITUDE, /* 0 and up */
    CHANNEL_FRACTION,  /* 0 to 1 */
    CHANNEL_PHASE,     /* 0 to pi */
    CHANNEL_SPECTRUM,  /* complex, over many decades */
};

struct result {
    size_t n[3];
    size_t frames;
    size_t channels;
    const char *channel_names[MAX_CHANNELS];
    enum channel_kind channel_kinds[MAX_CHANNELS];
    enum result_type type;
    /* For a result in frequency space, the geometry of its bins: the steps are in cycles per `unit`. */
    struct geometry geometry;
    bool in_frequency_space;
    const void *data;            /* [channel][frame][z][y][x], dense, little-endian */
    struct thread_pool *threads; /* that whoever writes it may use */
};

/* NumPy's names, in the order of enum sample_type, then nullptr. */
extern const char *const sample_type_names[];

size_t sample_bytes(enum sample_type type);
size_t result_element_bytes(enum result_type type);

/* Both saturate at SIZE_MAX. */
size_t voxel_count(const size_t n[3]);
size_t result_bytes(const struct result *result);
