/* A DLPack tensor or a buffer as the library's array. */
#include "python/native/native.h"

#include <dlpack/dlpack.h>

constexpr int DLPACK_BOOL = 6; /* kDLBool, which is newer than Debian's header */
constexpr int MAX_AXES = PyBUF_MAX_NDIM;

struct axes {
    int count;
    size_t lengths[MAX_AXES];
    ptrdiff_t strides[MAX_AXES];
};

[[nodiscard]] static bool set_type(struct freqnorm_array *array, int code, size_t bytes)
{
    const bool is_integer = code == kDLInt || code == kDLUInt || code == DLPACK_BOOL;

    for (int size = 0; size < 4; size++) {
        if (bytes == 1U << size && (is_integer || (code == kDLFloat && size > 0))) {
            array->type =
                is_integer ? FREQNORM_UINT8 + 2 * size + (code == kDLInt) : FREQNORM_FLOAT16 + size - 1;
            return true;
        }
    }
    PyErr_SetString(PyExc_ValueError, code == kDLComplex
                                          ? "the array is complex; give its real part or its magnitude"
                                          : "the array's type is not supported; convert it to float32");
    return false;
}

/* The capsule is only looked into, so it still frees the tensor itself. */
[[nodiscard]] static bool read_capsule(PyObject *capsule, struct freqnorm_array *array, struct axes *axes)
{
    const DLManagedTensor *managed = PyCapsule_GetPointer(capsule, "dltensor");

    if (!managed)
        return false;

    const DLTensor *tensor = &managed->dl_tensor;
    const DLDeviceType place = tensor->device.device_type;
    size_t bytes = tensor->dtype.lanes == 1 ? tensor->dtype.bits / 8 : 0, dense_stride = 1;

    array->data = tensor->data ? (const char *)tensor->data + tensor->byte_offset : nullptr;
    array->on_device = place == kDLCUDA || place == kDLCUDAManaged;
    if ((!array->on_device && place != kDLCPU && place != kDLCUDAHost) || tensor->ndim > MAX_AXES) {
        PyErr_Format(PyExc_ValueError, "the array must be on the host or an NVIDIA GPU, with at most %d axes",
                     MAX_AXES);
        return false;
    }
    axes->count = tensor->ndim;
    for (int i = tensor->ndim; i-- > 0; dense_stride *= axes->lengths[i]) {
        axes->lengths[i] = (size_t)tensor->shape[i];
        /* Unsigned, because CuPy divides a negative stride by the item's size as if it were. */
        axes->strides[i] = (ptrdiff_t)(bytes * (tensor->strides ? (size_t)tensor->strides[i] : dense_stride));
    }
    return set_type(array, tensor->dtype.code, bytes);
}

/* From a format of the struct module, in this machine's byte order. */
static int type_code_of(const char *format)
{
    format += strspn(format, "@=<");
    return *format == 'Z'              ? kDLComplex
           : strlen(format) != 1       ? kDLOpaqueHandle
           : strchr("bhilq", *format)  ? kDLInt
           : strchr("BHILQ?", *format) ? kDLUInt
           : strchr("efd", *format)    ? kDLFloat
                                       : kDLOpaqueHandle;
}

[[nodiscard]] static bool read_buffer(PyObject *source, struct freqnorm_array *array, struct axes *axes,
                                      Py_buffer *buffer)
{
    if (PyObject_GetBuffer(source, buffer, PyBUF_RECORDS_RO) != 0)
        return false;
    array->data = buffer->buf;
    axes->count = buffer->ndim;
    for (int i = 0; i < buffer->ndim; i++) {
        axes->lengths[i] = (size_t)buffer->shape[i];
        axes->strides[i] = buffer->strides[i];
    }
    return set_type(array, type_code_of(buffer->format), (size_t)buffer->itemsize);
}

bool array_from(PyObject *source, const char *frames, struct freqnorm_array *array, Py_buffer *buffer)
{
    struct freqnorm_error err;
    struct axes axes;

    if (!(PyCapsule_CheckExact(source) ? read_capsule(source, array, &axes)
                                       : read_buffer(source, array, &axes, buffer)))
        return false;
    if (!array->data) /* an empty tensor has no address, and must not pass for a part that is not given */
        array->data = array;
    return freqnorm_array_set_axes(array, (size_t)axes.count, axes.lengths, axes.strides, frames, &err) ||
           raise_error(&err);
}
