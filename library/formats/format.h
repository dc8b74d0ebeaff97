/* Files in and out. Each step first says how much memory the next needs, so a job is admitted before
 * anything is allocated for it. Memory that is lent here is aligned to 64 bytes and holds old data. */
#pragma once

#include <jansson.h>

#include "base/volume.h"
#include "common/error.h"
#include "formats/layout.h"

enum format {
    FORMAT_NII,
    FORMAT_NII_GZ,
    FORMAT_MRC,
    FORMAT_MRC_GZ,
    FORMAT_NRRD,
    FORMAT_TIFF,
    FORMAT_NPY,
    FORMAT_RAW,
    FORMAT_PNG,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_NRRD_GZ,
    FORMAT_TIFF_GZ,
    FORMAT_NPY_GZ,
    FORMAT_GZ_NRRD, /* a plain header and `encoding: gzip`, where FORMAT_NRRD_GZ is gzipped as a whole */
    FORMAT_MGH,
    FORMAT_MGZ,
    FORMAT_MHA,
    FORMAT_MHA_GZ,
    FORMAT_ZLIB_MHA, /* a plain header and `CompressedData = True` */
    FORMAT_ZIP,      /* of other formats: see archive.h */
    FORMAT_COUNT
};

/* The values of `format=`, which are also the file name extensions, in that order; then nullptr. */
extern const char *const format_names[];

const char *format_media_type(enum format format);

/* For naming the result's file. RELION knows a stack of images by the ending mrcs alone. */
const char *format_ending(enum format format, const struct result *result);

/* In any letter case, and with the usual other spellings (tif, map, ccp4). */
bool format_of_name(const char *name, enum format *format);
/* The same for a file name's ending. */
bool format_of_file_name(const char *name, enum format *format);

enum stacking { STACK_IF_MARKED, STACK_SLICES, STACK_NONE };
enum frame_axis : int { FRAMES_UNSAID = -1, FRAMES_FIRST, FRAMES_LAST };

/* What a probe may take from the heap without asking. */
constexpr size_t UNRESERVED_BYTES = 256 << 10;

struct read_options {
    size_t raw_n[3]; /* all 0 unless the body is raw */
    enum sample_type raw_type;
    bool raw_swapped;
    enum frame_axis frame_axis;
    const char *axes; /* as the user gave it, or nullptr */
    struct thread_pool *threads;
    enum stacking stacking;
    bool named_as_stack;
    /* The most to unpack just to size a file or to reach its voxels; 0 for no limit. */
    size_t max_unwrap_bytes;
    /* Asked at most once, for heap memory that may be held until reading_free(). May be nullptr. */
    bool (*reserve)(void *context, size_t heap_bytes, struct error *err);
    void *context;
};

/* A file on its way in. Start with one that is zeroed. */
struct reading {
    struct volume volume; /* whole after reading_decode(); before it, `data` and `slice_offsets` are not */
    enum format format;   /* the one that gives a result "as the input came" */
    size_t unwrap_bytes, decode_bytes;
    size_t decode_heap_bytes; /* what reading_decode() takes from the heap at most */

    /* The readers' own. */
    struct read_options options;
    struct layout layout;
    bool marked_as_stack; /* by its header */
    size_t widened_bytes; /* the last of `decode_bytes`, for voxels of 4 bits */
};

/* Tells the format and reads the header, without changing `body`. Only a file whose header cannot be read
 * without unpacking all of it (gzipped TIFF, NRRD, MGH or MetaImage) sets `unwrap_bytes`; then
 * reading_unwrap() finishes the probe. */
[[nodiscard]] bool reading_probe(struct reading *reading, struct bytes body,
                                 const struct read_options *options, struct error *err);
[[nodiscard]] bool reading_unwrap(struct reading *reading, void *memory, struct error *err);

/* `memory` has `decode_bytes`: next to none where the voxels can be used where they are, in the body. */
[[nodiscard]] bool reading_decode(struct reading *reading, void *memory, struct error *err);

/* Safe after any step, failed or not, and on a zeroed reading. */
void reading_free(struct reading *reading);

/* A file on its way out: pieces that lie in the result, in the lent memory, or in `owned`. */
struct writing {
    struct bytes *pieces;
    size_t piece_count;
    size_t size;
    void *owned;
    bool needs_result; /* false if no piece lies in the result, which can then be released */
};

/* Checks that the format can hold the result, whose `data` is not yet set, and gives the memory to lend. */
[[nodiscard]] bool writing_measure(enum format format, const struct result *result, size_t *memory_bytes,
                                   struct error *err);
[[nodiscard]] bool writing_encode(struct writing *writing, enum format format, const struct result *result,
                                  void *memory, struct error *err);

/* What a PNG takes from the heap, as pixels and then as a file. A plot has 0 channels. */
size_t writing_picture_bytes(size_t channels);

/* Safe on a zeroed writing and after a failure. */
void writing_free(struct writing *writing);
