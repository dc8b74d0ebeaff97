/* Which axes of a caller's array are x, y, z and the frames. */
#include "engine/call.h"
#include "ops/arguments.h"

bool freqnorm_array_set_axes(struct freqnorm_array *array, size_t count, const size_t *lengths,
                             const ptrdiff_t *strides, const char *frames, struct error *err)
{
    struct arguments args = { .frames = PARAM_UNSET };

    BEGIN_CALL_WITH(nullptr, err);
    if (!REQUIRE_POINTER(array, err) ||
        (count > 0 && !(REQUIRE_POINTER(lengths, err) && REQUIRE_POINTER(strides, err))) ||
        (frames && !param_parse(params_find(input_params, "frames"), frames, &args, err)))
        return false;

    const size_t allowed = args.frames == CHOSE_FIRST || args.frames == CHOSE_LAST ? 4 : 3;
    size_t kept[4], kept_count = 0, excess = count > allowed ? count - allowed : 0;

    for (size_t i = 0; i < count; i++) {
        if (lengths[i] == 1 && excess > 0)
            excess--;
        else if (kept_count++ < 4)
            kept[kept_count - 1] = i;
    }
    if (kept_count == 0 || kept_count > 4)
        return fail(err, ERR_BAD_VOLUME, "the array has %zu axes; a volume has 1 to 3, or 4 with frames",
                    kept_count);
    if (kept_count > allowed)
        return fail(
            err, ERR_BAD_VOLUME,
            "the array has 4 axes; say which one counts the volumes with frames=first or frames=last");

    const size_t *frame_axis = kept_count == 4 ? &kept[args.frames == CHOSE_FIRST ? 0 : 3]
                               : kept_count == 3 && args.frames == CHOSE_SLICES ? &kept[0]
                                                                                : nullptr;
    int axis = 0;

    if (frame_axis && lengths[*frame_axis] == 0)
        return fail(err, ERR_BAD_VOLUME, "the array has no frames");
    array->frames = frame_axis ? lengths[*frame_axis] : 1;
    array->frame_stride = frame_axis ? strides[*frame_axis] : 0;
    for (size_t i = kept_count; i-- > 0;) {
        if (&kept[i] == frame_axis)
            continue;
        array->n[axis] = lengths[kept[i]];
        array->strides[axis++] = strides[kept[i]];
    }
    for (; axis < 3; axis++) {
        array->n[axis] = 1;
        array->strides[axis] = 0;
    }
    return true;
}
