/* What each file format provides, and what the formats share. */
#pragma once

#include "formats/format.h"

/* Room for any header that is written, and the most that is unpacked to tell a format. */
constexpr int HEADER_BYTES = 4096;

enum packing { PACK_NOTHING, PACK_FILE, PACK_VOXELS, PACK_VOXELS_AS_ZLIB };

struct needs {
    size_t memory_bytes, piece_count;
    size_t copy_bytes; /* for a format that cannot take the voxels as they are */
};

/* What a file is written from. */
struct draft {
    const struct result *result;
    struct geometry geometry; /* the result's; in frequency space without a unit, as no format has cycles */
    enum packing packing;     /* what will be gzipped afterwards */
    unsigned char *memory;    /* starts with HEADER_BYTES zeros */
    void *copy;
    bool is_stack; /* the slices are the images of a stack */
};

struct codec {
    const char *title; /* in messages */

    bool (*recognise)(struct bytes start);
    /* Fills the volume and the layout, whose source and encoding are preset to those of the whole file. */
    bool (*parse)(struct reading *reading, struct bytes file, struct error *err);
    /* How much of a gzipped file parse() needs; 0 for all of it. */
    size_t parse_bytes;

    bool holds_float16, holds_complex;
    /* May refuse the result, or raise the needs from HEADER_BYTES and two pieces. May be nullptr. */
    bool (*measure)(const struct result *result, struct needs *needs, struct error *err);
    /* Adds the file's pieces. */
    void (*write)(struct writing *writing, const struct draft *draft);
    /* Mends the header once the voxels are packed. May be nullptr. */
    void (*state_packed_size)(struct writing *writing, const struct draft *draft, size_t packed_bytes);
};

extern const struct codec nifti_codec, mrc_codec, nrrd_codec, tiff_codec, mgh_codec, metaimage_codec,
    npy_codec, raw_codec;

/* nullptr for pictures, tables and archives. */
const struct codec *format_codec(enum format format);
enum packing format_packing(enum format format);

enum axis_role { AXIS_X, AXIS_Y, AXIS_Z, AXIS_FRAME };

struct file_axis {
    size_t length;
    enum axis_role role;
};

/* Sets the sizes and strides of a dense array of the volume's type, whose axes are given fastest first.
 * Refuses sizes that are 0 or past the limits. */
[[nodiscard]] bool layout_set_axes(struct reading *reading, const struct file_axis *axes, size_t count,
                                   struct error *err);

/* Checks that the source can hold the voxels and sets `decode_bytes`. */
[[nodiscard]] bool layout_check(struct reading *reading, struct error *err);
[[nodiscard]] bool layout_decode(struct reading *reading, void *memory, struct error *err);

/* Says of a dense volume of bytes, once its axes are set, that the file has 4 bits for each. */
void nibbles_declare(struct reading *reading);
/* Turns the decoded voxels into bytes, in `widened_bytes` of memory. */
void nibbles_widen(struct reading *reading, unsigned char *memory);

/* After a parser: makes frames of the slices, or the reverse, as the options and the file's marks ask. */
[[nodiscard]] bool stack_arrange(struct reading *reading, struct error *err);
/* The same values, with a stack's images as slices again. */
struct result stack_as_slices(const struct result *result);

/* The 415 for a file that no codec recognises. Returns false. */
[[nodiscard]] bool foreign_refuse(struct bytes file, struct error *err);

bool bytes_match(struct bytes bytes, size_t offset, const char *magic, size_t magic_bytes);
#define BYTES_MATCH(bytes, offset, literal) bytes_match(bytes, offset, literal, sizeof(literal) - 1)

/* writing_measure() for a format with a codec, with the most pieces that the file can have. */
[[nodiscard]] bool writing_measure_volume(enum format format, const struct result *result,
                                          size_t *memory_bytes, size_t *piece_count, struct error *err);
/* Takes over a malloc'd file, even on failure. */
[[nodiscard]] bool writing_adopt(struct writing *writing, struct bytes file, struct error *err);
void writing_add(struct writing *writing, const void *data, size_t size);

/* printf to the end of a header's text, which stays below half of HEADER_BYTES. */
[[gnu::format(printf, 2, 3)]] void header_append(char *text, const char *format, ...);
/* Appends the sizes along x, y and z, then of frames and channels if there are several, each after a space.
 */
void header_append_sizes(char *text, const struct result *result);
