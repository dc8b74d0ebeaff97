/* Voxels with no header, x fastest. */
#include "formats/codec.h"

[[nodiscard]] static bool raw_parse(struct reading *reading, struct bytes file, struct error *err)
{
    const struct read_options *options = &reading->options;
    const size_t *n = options->raw_n;
    const struct file_axis axes[] = { { n[0], AXIS_X }, { n[1], AXIS_Y }, { n[2], AXIS_Z } };

    reading->volume.type = options->raw_type;
    reading->volume.swapped = options->raw_swapped;
    if (!layout_set_axes(reading, axes, COUNT_OF(axes), err))
        return false;
    if (file.size != reading->layout.voxel_bytes)
        return fail(err, ERR_BAD_VOLUME,
                    "nx=%zu, ny=%zu, nz=%zu and input_dtype=%s need %zu bytes, and the body has %zu", n[0],
                    n[1], n[2], sample_type_names[options->raw_type], reading->layout.voxel_bytes, file.size);
    return true;
}

static void raw_write(struct writing *writing, const struct draft *draft)
{
    writing_add(writing, draft->result->data, result_bytes(draft->result));
}

const struct codec raw_codec = {
    .title = "raw",
    .parse = raw_parse,
    .holds_float16 = true,
    .holds_complex = true,
    .write = raw_write,
};
