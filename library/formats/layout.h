/* How a file stores its voxels: what a header says beyond the volume itself. */
#pragma once

#include "common/size.h"

constexpr int MAX_FILE_AXES = 16;

enum encoding {
    ENCODING_RAW,
    ENCODING_GZIP,
    ENCODING_STREAM, /* of another decompressor */
    ENCODING_TEXT,
    ENCODING_RAW_PAGES,   /* TIFF pages that can be used where they lie */
    ENCODING_PACKED_PAGES /* TIFF pages that libtiff must decode */
};

struct frame_group {
    size_t count, stride_bytes;
};

struct layout {
    struct bytes source;
    enum encoding encoding;                  /* of the source */
    const struct decompressor *decompressor; /* with ENCODING_STREAM */
    size_t skip_bytes;                       /* before the first voxel, counted after unpacking */
    size_t voxel_bytes;
    /* The axes that count frames, fastest first, neighbours merged. More than one needs slice offsets. */
    struct frame_group frame_groups[MAX_FILE_AXES];
    size_t frame_group_count;
    struct tiff_stack *tiff;
};
