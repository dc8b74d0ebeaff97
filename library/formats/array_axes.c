/* Three axes are a volume, and a fourth needs the user's word on which one counts the frames. */
#include "formats/array_axes.h"

bool array_axes_choose(struct array_axes *axes, size_t count, const size_t *lengths,
                       enum frame_axis frame_axis, const char *name, struct error *err)
{
    const size_t allowed = frame_axis == FRAMES_UNSAID ? 3 : 4, *kept = axes->kept;
    size_t excess = count > allowed ? count - allowed : 0;

    *axes = (struct array_axes){ .of_frames = SIZE_MAX };
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] == 1 && excess > 0)
            excess--;
        else if (axes->count++ < 4)
            axes->kept[axes->count - 1] = i;
    }
    if (axes->count == 0 || axes->count > 4)
        return fail(err, ERR_BAD_VOLUME, "the %s has %zu axes; a volume has 1 to 3, or 4 with frames", name,
                    axes->count);
    if (axes->count > allowed)
        return fail(err, ERR_BAD_VOLUME,
                    "the %s has 4 axes, (%zu, %zu, %zu, %zu); say which one counts the volumes with "
                    "frames=first or frames=last",
                    name, lengths[kept[0]], lengths[kept[1]], lengths[kept[2]], lengths[kept[3]]);
    if (axes->count == 4)
        axes->of_frames = frame_axis == FRAMES_FIRST ? 0 : 3;
    return true;
}
