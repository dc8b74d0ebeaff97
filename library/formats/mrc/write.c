/* Writes an MRC header afresh: of a volume, a stack of volumes or a stack of images. */
#include <stdlib.h>
#include <string.h>

#include "formats/mrc/mrc.h"
#include "formats/statistics.h"

static size_t section_count(const struct result *result)
{
    return size_mul(result->n[2], size_mul(result->frames, result->channels));
}

bool mrc_measure(const struct result *result, struct needs *needs, struct error *err)
{
    (void)needs;
    if (section_count(result) > INT32_MAX)
        return fail(err, ERR_BAD_PARAMETER, "MRC cannot hold %zu sections; use format=npy or nii",
                    section_count(result));
    return true;
}

/* ChimeraX takes starts of over ten times the box for garbage, so those need an ORIGIN beside them. */
static bool starts_suffice(const struct mrc_placement *mrc, const size_t n[3])
{
    size_t limit = 10 * size_max(n[0], size_max(n[1], n[2]));

    for (int axis = 0; axis < 3; axis++)
        if ((size_t)llabs(mrc->start[axis]) > limit)
            return false;
    return mrc->origin_from_start;
}

/* The cell is the box of one volume, except that in a stack MZ must count the sections of a volume or image.
 * It is 0 where no spacing is known. A single 0 would make ChimeraX drop the other two. */
static void put_geometry(unsigned char *header, struct geometry geometry, const size_t n[3], int group)
{
    const bool *known = geometry.spacing_known;
    size_t stacked_sections = group == ISPG_IMAGES ? 1 : n[2];
    const struct mrc_placement *mrc = &geometry.mrc;

    geometry_convert(&geometry, UNIT_ANGSTROM);
    for (int axis = 0; axis < 3; axis++) {
        int along = mrc->axis_map[axis] ? mrc->axis_map[axis] - 1 : axis;
        double intervals = (double)(group != ISPG_VOLUME && along == 2 ? stacked_sections : n[axis]);
        double spacing = known[0] || known[1] || known[2] ? geometry_spacing(&geometry, axis) : 0;
        double facing_cosine = geometry_cosine(&geometry, (axis + 1) % 3, (axis + 2) % 3);

        field_put(header, axis_map, axis, along + 1);
        field_put(header, starts, axis, mrc->start[axis]);
        field_put(header, sampling, along, intervals);
        field_put(header, cell_lengths, along, intervals * spacing);
        field_put(header, cell_angles, along, fabs(facing_cosine) < 1e-5 ? 90 : acos(facing_cosine) / degree);
        field_put(header, origin, axis, starts_suffice(mrc, n) ? 0 : geometry.origin[axis]);
    }
}

void mrc_write(struct writing *writing, const struct draft *draft)
{
    static const int modes[] = { [RESULT_FLOAT32] = MODE_FLOAT32,
                                 [RESULT_FLOAT16] = MODE_FLOAT16,
                                 [RESULT_COMPLEX64] = MODE_COMPLEX64 };
    static const struct statistics undetermined = { .min = 0, .max = -1, .mean = -2, .deviation = -1 };
    static const char magic_and_stamp[8] = "MAP \x44\x44";
    const struct result *result = draft->result;
    struct statistics statistics = result->type == RESULT_COMPLEX64 ? undetermined : statistics_of(result);
    int group = draft->is_stack                        ? ISPG_IMAGES
                : section_count(result) > result->n[2] ? ISPG_FIRST_VOLUME_STACK
                                                       : ISPG_VOLUME;
    unsigned char *header = draft->memory;

    for (int axis = 0; axis < 3; axis++)
        field_put(header, counts, axis, (double)(axis == 2 ? section_count(result) : result->n[axis]));
    field_put(header, mode, 0, modes[result->type]);
    put_geometry(header, draft->geometry, result->n, group);
    field_put(header, min_max_mean, 0, statistics.min);
    field_put(header, min_max_mean, 1, statistics.max);
    field_put(header, min_max_mean, 2, statistics.mean);
    field_put(header, deviation, 0, statistics.deviation);
    field_put(header, space_group, 0, group);
    field_put(header, version, 0, 20141);
    memcpy(header + MAGIC_OFFSET, magic_and_stamp, sizeof magic_and_stamp);
    writing_add(writing, header, MRC_BYTES);
    writing_add(writing, result->data, result_bytes(result));
}
