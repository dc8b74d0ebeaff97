/* The padding of an array on a GPU. It is found on the host, so the array is fetched, but only if its corners
 * show that a face may be flat. */
#include <stdlib.h>

#include "job/job.h"

[[nodiscard]] static bool fetch(const struct freqnorm_job *job, void *to, const void *from, size_t bytes,
                                struct error *err)
{
    struct engine *gpu = &job->owner->engines[0];

    return gpu->backend->gpu->fetch(gpu, job->stream, to, from, bytes, err);
}

[[nodiscard]] static bool fetch_corners(const struct freqnorm_job *job, const struct volume *volume,
                                        uint64_t samples[8], struct volume *corners, struct error *err)
{
    *corners = (struct volume){ .frames = 1, .type = volume->type, .data = (const unsigned char *)samples };
    for (int axis = 0; axis < 3; axis++) {
        corners->n[axis] = size_min(volume->n[axis], 2);
        corners->stride_bytes[axis] = sizeof *samples << axis;
    }
    for (int corner = 0; corner < 8; corner++) {
        size_t offset = 0;

        for (int axis = 0; axis < 3; axis++)
            offset += (corner >> axis & 1) * (volume->n[axis] - 1) * volume->stride_bytes[axis];
        if (!fetch(job, &samples[corner], volume->data + (ptrdiff_t)offset, sample_bytes(volume->type), err))
            return false;
    }
    return true;
}

bool job_device_padding(const struct freqnorm_job *job, int part, struct padding *padding, struct error *err)
{
    const struct reach *reach = &job->reaches[part];
    struct volume volume = job->arrays[part], corners;
    size_t before = (uintptr_t)volume.data - reach->first, bytes = reach->last - reach->first + 1;
    uint64_t samples[8];

    *padding = (struct padding){};
    if (!fetch_corners(job, &volume, samples, &corners, err))
        return false;
    if (!has_flat_face(&corners))
        return true;

    unsigned char *copy = malloc(bytes);
    bool fetched = copy ? fetch(job, copy, volume.data - before, bytes, err)
                        : fail(err, ERR_BUSY, "out of memory; try again later");

    if (fetched) {
        volume.data = copy + before;
        *padding = padding_of(&volume);
    }
    free(copy);
    return fetched;
}
