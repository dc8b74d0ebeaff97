/* It reads the padding and a little more, so a volume without any costs next to nothing. */
#include "ops/padding.h"

#include "kernels/passes/input.h"

struct box {
    size_t first[3], end[3];
};

static const unsigned char *row_of(const struct volume *volume, size_t frame, size_t y, size_t z)
{
    const size_t slice = volume->has_slice_offsets
                             ? volume->slice_offsets[frame * volume->n[2] + z]
                             : frame * volume->frame_stride_bytes + z * volume->stride_bytes[2];

    return volume->data + (ptrdiff_t)(slice + y * volume->stride_bytes[1]);
}

/* By value, since a product with a mask leaves zeros of both signs. NaN counts as Inf. */
static double value_of(const struct volume *volume, int bytes, const unsigned char *sample)
{
    uint64_t bits = 0;

    if (volume->swapped) {
        memcpy(&bits, sample, bytes);
        bits = reversed_bytes(bits, bytes);
        sample = (const unsigned char *)&bits;
    }
    return finite_or(stored_at(sample, volume->type, 0), INFINITY);
}

static bool is_flat(const struct volume *volume, struct box box)
{
    const int bytes = (int)sample_bytes(volume->type);
    const size_t step = volume->stride_bytes[0];

    for (size_t frame = 0; frame < volume->frames; frame++) {
        const double flat =
            value_of(volume, bytes,
                     row_of(volume, frame, box.first[1], box.first[2]) + (ptrdiff_t)(box.first[0] * step));

        for (size_t z = box.first[2]; z < box.end[2]; z++) {
            for (size_t y = box.first[1]; y < box.end[1]; y++) {
                const unsigned char *row = row_of(volume, frame, y, z);

                for (size_t x = box.first[0]; x < box.end[0]; x++)
                    if (value_of(volume, bytes, row + (ptrdiff_t)(x * step)) != flat)
                        return false;
            }
        }
    }
    return true;
}

/* Takes the flat planes off one side, and says whether there were any. */
static bool peel(const struct volume *volume, struct box *box, int axis, bool at_end)
{
    bool peeled = false;

    for (; box->end[axis] - box->first[axis] > 1; peeled = true) {
        struct box face = *box;

        face.first[axis] = at_end ? box->end[axis] - 1 : box->first[axis];
        face.end[axis] = face.first[axis] + 1;
        if (!is_flat(volume, face))
            break;
        box->first[axis] += !at_end;
        box->end[axis] -= at_end;
    }
    return peeled;
}

bool has_flat_face(const struct volume *volume)
{
    struct box box = { .end = { volume->n[0], volume->n[1], volume->n[2] } };

    for (int side = 0; side < 6; side++)
        if (peel(volume, &box, side / 2, side % 2))
            return true;
    return false;
}

struct padding padding_of(const struct volume *volume)
{
    struct box box = { .end = { volume->n[0], volume->n[1], volume->n[2] } };
    struct padding padding;
    int live_axes = 0;

    for (bool peeled = true; peeled;) {
        peeled = false;
        for (int side = 5; side >= 0; side--) /* x last, whose planes are scattered in memory */
            peeled |= peel(volume, &box, side / 2, side % 2);
    }
    for (int axis = 0; axis < 3; axis++) {
        padding.planes[axis][0] = (int32_t)box.first[axis];
        padding.planes[axis][1] = (int32_t)(volume->n[axis] - box.end[axis]);
        live_axes += box.end[axis] - box.first[axis] > 1;
    }
    return live_axes > 1 ? padding : (struct padding){};
}
