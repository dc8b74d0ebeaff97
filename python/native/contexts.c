/* A context as a capsule, which closes it when the last call that uses it has returned. */
#include "python/native/native.h"

static const char CAPSULE_NAME[] = "freqnorm.context";

struct held_context {
    struct freqnorm_context *context;
    pid_t process; /* a forked child has none of its threads, and must leave it alone */
};

static void close_context(PyObject *capsule)
{
    struct held_context *held = PyCapsule_GetPointer(capsule, CAPSULE_NAME);

    if (held->process == getpid())
        freqnorm_close(held->context);
    free(held);
}

PyObject *context_open(PyObject *module, PyObject *args)
{
    struct freqnorm_settings settings = {};
    struct freqnorm_error err;

    if (!PyArg_ParseTuple(args, "isLLL", &settings.engine, &settings.devices, &settings.threads,
                          &settings.streams, &settings.device_memory_bytes))
        return nullptr;

    PyThreadState *thread = PyEval_SaveThread();
    struct freqnorm_context *context = freqnorm_open(&settings, &err);

    PyEval_RestoreThread(thread);
    if (!context)
        return raise_error(&err);

    struct held_context *held = malloc(sizeof *held);
    PyObject *capsule = held ? PyCapsule_New(held, CAPSULE_NAME, close_context) : nullptr;

    if (!capsule) {
        free(held);
        freqnorm_close(context);
        return PyErr_NoMemory();
    }
    *held = (struct held_context){ context, getpid() };
    return capsule;
}

int context_from(PyObject *capsule, struct freqnorm_context **context)
{
    const struct held_context *held = PyCapsule_GetPointer(capsule, CAPSULE_NAME);

    *context = held ? held->context : nullptr;
    return held != nullptr;
}

PyObject *context_has_gpu(PyObject *module, PyObject *capsule)
{
    struct freqnorm_context *context;

    return context_from(capsule, &context) ? PyBool_FromLong(freqnorm_state_of(context).device_count > 0)
                                           : nullptr;
}

PyObject *context_trim(PyObject *module, PyObject *capsule)
{
    struct freqnorm_context *context;

    if (!context_from(capsule, &context))
        return nullptr;

    PyThreadState *thread = PyEval_SaveThread();

    freqnorm_trim(context);
    PyEval_RestoreThread(thread);
    return Py_NewRef(Py_None);
}
