/* Checks a caller's arrays as far as anything can, before a wrong one would crash its process. */
#include "job/array_view.h"

#include <sys/mman.h>
#include <unistd.h>

static_assert((unsigned)FREQNORM_FLOAT16 == SAMPLE_F16 && (unsigned)FREQNORM_COMPLEX64 == SAMPLE_TYPE_COUNT);

/* Widens the reach by one axis. False if it leaves the address space. */
static bool reach_along(struct reach *reach, size_t n, ptrdiff_t stride)
{
    size_t distance = size_mul(n - 1, stride < 0 ? -(size_t)stride : (size_t)stride);

    return stride < 0 ? !__builtin_sub_overflow(reach->first, distance, &reach->first)
                      : !__builtin_add_overflow(reach->last, distance, &reach->last);
}

[[nodiscard]] static bool place_samples(const struct freqnorm_array *array, struct volume *volume,
                                        struct reach *reach, struct error *err)
{
    size_t bytes = sample_bytes(volume->type), all_offsets = reach->first;
    bool fits = reach_along(reach, 2, (ptrdiff_t)bytes - 1);

    for (int axis = 0; axis < 4; axis++) {
        size_t n = axis < 3 ? volume->n[axis] : volume->frames;
        ptrdiff_t stride = n == 1 ? 0 : axis < 3 ? array->strides[axis] : array->frame_stride;

        *(axis < 3 ? &volume->stride_bytes[axis] : &volume->frame_stride_bytes) = (size_t)stride;
        all_offsets |= (size_t)stride;
        fits = fits && reach_along(reach, n, stride);
    }
    if (!fits || reach->last > PTRDIFF_MAX)
        return fail(err, ERR_BAD_REQUEST, "the %s's strides lead outside all memory; they count bytes",
                    reach->name);
    return !array->on_device || all_offsets % bytes == 0 ||
           fail(err, ERR_BAD_REQUEST,
                "on a device the %s's address and strides must be multiples of %zu bytes", reach->name,
                bytes);
}

bool array_view(const struct freqnorm_array *array, const char *name, struct volume *volume,
                struct reach *reach, struct error *err)
{
    *volume = (struct volume){ .frames = size_max(array->frames, 1),
                               .geometry = geometry_unknown(),
                               .type = (enum sample_type)array->type,
                               .slope = 1,
                               .data = array->data,
                               .on_device = array->on_device };
    *reach = (struct reach){ name, (uintptr_t)array->data, (uintptr_t)array->data, array->on_device };
    if ((unsigned)array->type >= SAMPLE_TYPE_COUNT)
        return fail(err, ERR_BAD_VOLUME, "the %s's type must be one of the integers or reals", name);
    if (volume->frames > MAX_FRAMES)
        return fail(err, ERR_TOO_LARGE, "the %s has %zu frames, and %zu are allowed", name, volume->frames,
                    MAX_FRAMES);
    for (int axis = 0; axis < 3; axis++) {
        double spacing = array->spacing[axis];

        volume->n[axis] = array->n[axis];
        if (array->n[axis] == 0 || array->n[axis] > MAX_AXIS_LENGTH)
            return fail(err, array->n[axis] ? ERR_TOO_LARGE : ERR_BAD_VOLUME,
                        "the %s has %zu voxels along %c; an axis has 1 to %zu", name, array->n[axis],
                        "xyz"[axis], MAX_AXIS_LENGTH);
        if (spacing != 0 && !geometry_is_spacing(spacing))
            return fail(err, ERR_BAD_VOLUME,
                        "the %s's spacing along %c is %g, which no voxel has; 0 means unknown", name,
                        "xyz"[axis], spacing);
        if (spacing != 0)
            geometry_set_spacing(&volume->geometry, axis, spacing);
    }
    return place_samples(array, volume, reach, err);
}

/* With MS_ASYNC msync() does nothing, but it fails if a page of the range is not mapped. */
static bool is_mapped(const struct reach *reach)
{
    uintptr_t start = reach->first & -(uintptr_t)sysconf(_SC_PAGESIZE);

    return msync((void *)start, reach->last - start + 1, MS_ASYNC) == 0; // NOLINT(performance-no-int-to-ptr)
}

static int device_at(const struct freqnorm_context *context, uintptr_t address, bool *managed)
{
    const struct engine *gpu = &context->engines[0];

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return context->gpu_count > 0 ? gpu->backend->gpu->locate(gpu, (const void *)address, managed) : -1;
}

[[nodiscard]] static bool locate(const struct freqnorm_context *context, const struct reach *reach,
                                 int *device, struct error *err)
{
    bool managed = false;
    int found = device_at(context, reach->first, &managed);

    if (!reach->on_device && found >= 0 && !managed)
        return fail(err, ERR_BAD_REQUEST, "the %s is on GPU %d; set `on_device`", reach->name, found);
    if (!reach->on_device)
        return is_mapped(reach) ||
               fail(err, ERR_BAD_REQUEST,
                    "the %s reaches memory that is not mapped; check its address, sizes and strides",
                    reach->name);
    if (context->gpu_count == 0)
        return fail(err, ERR_BAD_REQUEST, "the %s is said to be on a GPU, and the context has none: %.200s",
                    reach->name, context->summary);
    if (found < 0 || device_at(context, reach->last, &managed) != found)
        return fail(err, ERR_BAD_REQUEST,
                    "the %s is not all in a GPU's memory; check its address, sizes and strides", reach->name);
    if (*device >= 0 && *device != found)
        return fail(err, ERR_BAD_REQUEST, "the %s is on GPU %d, and another array on GPU %d", reach->name,
                    found, *device);
    *device = found;
    return true;
}

bool reaches_locate(struct freqnorm_context *context, const struct reach *reaches, size_t count, int *device,
                    struct error *err)
{
    *device = -1;
    for (const struct reach *reach = reaches; reach < reaches + count; reach++)
        if (reach->name && !locate(context, reach, device, err))
            return false;
    return true;
}
