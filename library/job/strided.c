/* From an array's list of axes to x, y, z and frames. */
#include "engine/call.h"
#include "formats/array_axes.h"
#include "ops/arguments.h"

bool freqnorm_array_set_axes(struct freqnorm_array *array, size_t count, const size_t *lengths,
                             const ptrdiff_t *strides, const char *frames, struct error *err)
{
    struct arguments args = { .frames = PARAM_UNSET };
    struct array_axes axes;

    BEGIN_CALL_WITH(nullptr, err);
    if (!REQUIRE_POINTER(array, err) || !REQUIRE_POINTER(lengths, err) || !REQUIRE_POINTER(strides, err) ||
        (frames && !param_parse(params_find(input_params, "frames"), frames, &args, err)) ||
        !array_axes_choose(&axes, count, lengths,
                           args.frames == CHOSE_FIRST  ? FRAMES_FIRST
                           : args.frames == CHOSE_LAST ? FRAMES_LAST
                                                       : FRAMES_UNSAID,
                           "array", err))
        return false;
    if (axes.count == 3 && args.frames == CHOSE_SLICES)
        axes.of_frames = 0;
    array->frames = array->n[1] = array->n[2] = 1;
    array->frame_stride = array->strides[1] = array->strides[2] = 0;
    for (size_t i = axes.count, axis = 0; i-- > 0; axis += i != axes.of_frames) {
        *(i == axes.of_frames ? &array->frames : &array->n[axis]) = lengths[axes.kept[i]];
        *(i == axes.of_frames ? &array->frame_stride : &array->strides[axis]) = strides[axes.kept[i]];
    }
    return array->frames > 0 || fail(err, ERR_BAD_VOLUME, "the array has no frames");
}
