/* One job from its creation to its result. It works without the GIL, and looks for signals now and then. */
#include "python/native/native.h"

#include "common/clock.h"

constexpr double SIGNAL_POLL_SECONDS = 0.05;

struct call {
    struct freqnorm_context *context;
    struct freqnorm_job *job;
    struct freqnorm_host host;
    struct freqnorm_error err;
    Py_buffer buffers[FREQNORM_PART_COUNT];
    int wants_info;

    PyThreadState *thread;
    double next_poll;
    bool interrupted; /* a signal's handler has raised */
};

static bool is_interrupted(void *context)
{
    struct call *call = context;

    if (!call->interrupted && clock_seconds() >= call->next_poll) {
        PyEval_RestoreThread(call->thread);
        call->interrupted = PyErr_CheckSignals() != 0;
        call->thread = PyEval_SaveThread();
        call->next_poll = clock_seconds() + SIGNAL_POLL_SECONDS;
    }
    return call->interrupted;
}

static void release_gil(struct call *call)
{
    call->host = *freqnorm_heap_host();
    call->host.context = call;
    call->host.abandoned = is_interrupted;
    call->next_poll = clock_seconds() + SIGNAL_POLL_SECONDS;
    call->thread = PyEval_SaveThread();
}

[[nodiscard]] static bool retake_gil(struct call *call, bool done)
{
    PyEval_RestoreThread(call->thread);
    return (done && !call->interrupted) || raise_error(&call->err);
}

[[nodiscard]] static bool create_job(struct call *call, const char *operation, PyObject *settings)
{
    call->job = freqnorm_job_create(operation, &call->err);
    if (!call->job)
        return raise_error(&call->err);
    for (Py_ssize_t i = 0; i < PyList_Size(settings); i++) {
        const char *name, *value;

        if (!PyArg_ParseTuple(PyList_GetItem(settings, i), "ss", &name, &value))
            return false;
        if (!freqnorm_job_set(call->job, name, value, &call->err))
            return raise_error(&call->err);
    }
    return true;
}

/* Gives (result, info), or nullptr if there is no result. */
static PyObject *end_call(struct call *call, PyObject *result)
{
    PyObject *pair =
        result ? Py_BuildValue("Nz", result, call->wants_info ? freqnorm_job_info(call->job) : nullptr)
               : nullptr;

    freqnorm_job_free(call->job);
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        PyBuffer_Release(&call->buffers[part]);
    return pair;
}

/* Slices that were processed as frames lie along z again. */
static void restack(struct freqnorm_shape *shape, size_t slices)
{
    if (slices > 1 && shape->frames % slices == 0) {
        shape->frames /= slices;
        shape->n[2] = slices;
    }
}

/* Gives allocate()'s (array, address). The shape is that of an npy result. */
static PyObject *allocate_result(PyObject *allocate, const struct freqnorm_shape *shape)
{
    const size_t lengths[] = { shape->channels, shape->frames, shape->n[2], shape->n[1], shape->n[0] };
    PyObject *axes = PyTuple_New(3 + (shape->channels > 1) + (shape->frames > 1));

    for (Py_ssize_t i = 0, used = 0; axes && i < 5; i++)
        if (i >= 2 || lengths[i] > 1)
            PyTuple_SetItem(axes, used++, PyLong_FromSize_t(lengths[i]));
    return PyObject_CallFunction(allocate, "Ns", axes,
                                 shape->type == FREQNORM_FLOAT32   ? "float32"
                                 : shape->type == FREQNORM_FLOAT16 ? "float16"
                                                                   : "complex64");
}

static PyObject *compute(struct call *call, PyObject *const *sources, const char *frames, PyObject *allocate,
                         void *stream)
{
    struct freqnorm_array parts[FREQNORM_PART_COUNT] = {};
    struct freqnorm_shape shape;

    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        if (sources[part] != Py_None &&
            !array_from(sources[part], frames, &parts[part], &call->buffers[part]))
            return nullptr;
    if (!freqnorm_job_prepare(call->job, parts, FREQNORM_PART_COUNT, &shape, &call->err))
        return raise_error(&call->err);

    if (frames && !strcmp(frames, "slices"))
        restack(&shape, parts[FREQNORM_VOLUME].frames);

    struct freqnorm_result result = { .bytes = shape.bytes,
                                      .on_device = parts[FREQNORM_VOLUME].on_device,
                                      .stream = stream,
                                      .host = &call->host };
    PyObject *allocated = shape.bytes > 0 ? allocate_result(allocate, &shape) : nullptr, *array,
             *made = nullptr;

    if (shape.bytes == 0 || (allocated && PyArg_ParseTuple(allocated, "OK", &array, &result.data))) {
        release_gil(call);
        if (retake_gil(call, freqnorm_job_compute(call->job, call->context, &result, &call->err)))
            made = allocated ? Py_NewRef(array) : PyUnicode_FromString(freqnorm_job_table(call->job));
    }
    Py_DecRef(allocated);
    return made;
}

PyObject *run_on_arrays(PyObject *module, PyObject *args)
{
    struct call call = {};
    const char *operation, *frames;
    PyObject *settings, *parts[FREQNORM_PART_COUNT], *allocate;
    void *stream;

    if (!PyArg_ParseTuple(args, "O&sO!(OOO)zOKp", context_from, &call.context, &operation, &PyList_Type,
                          &settings, &parts[0], &parts[1], &parts[2], &frames, &allocate, &stream,
                          &call.wants_info))
        return nullptr;
    return end_call(&call, create_job(&call, operation, settings)
                               ? compute(&call, parts, frames, allocate, stream)
                               : nullptr);
}

static PyObject *convert(struct call *call, const char *const *names, const char *result_name)
{
    struct freqnorm_bytes parts[FREQNORM_PART_COUNT];

    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        parts[part] = (struct freqnorm_bytes){ call->buffers[part].buf, (size_t)call->buffers[part].len };
        freqnorm_job_name_part(call->job, part, names[part]);
    }
    /* An operation that gives a table refuses the name, and keeps to JSON. */
    if (result_name)
        freqnorm_job_name_result(call->job, result_name, nullptr);
    release_gil(call);

    const struct freqnorm_file *file =
        freqnorm_job_convert(call->job, call->context, parts, &call->host, &call->err);
    PyObject *joined =
        retake_gil(call, file) ? PyByteArray_FromStringAndSize(nullptr, (Py_ssize_t)file->size) : nullptr;

    if (!joined)
        return nullptr;

    char *end = PyByteArray_AsString(joined);

    for (size_t i = 0; i < file->piece_count; i++)
        end = mempcpy(end, file->pieces[i].data, file->pieces[i].size);
    return Py_BuildValue("Ns", joined, file->media_type);
}

PyObject *run_on_files(PyObject *module, PyObject *args)
{
    struct call call = {};
    const char *operation, *names[FREQNORM_PART_COUNT], *result_name;
    PyObject *settings;

    if (!PyArg_ParseTuple(args, "O&sO!(z*z*z*)(zzz)zp", context_from, &call.context, &operation, &PyList_Type,
                          &settings, &call.buffers[0], &call.buffers[1], &call.buffers[2], &names[0],
                          &names[1], &names[2], &result_name, &call.wants_info))
        return nullptr;
    return end_call(&call,
                    create_job(&call, operation, settings) ? convert(&call, names, result_name) : nullptr);
}
