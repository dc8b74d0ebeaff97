/* The module's table of functions, and its exceptions. _native.pyi tells their arguments. */
#include "python/native/native.h"

PyObject *raise_error(const struct freqnorm_error *err)
{
    PyObject *type = err->code <= FREQNORM_OVERFLOW                                    ? PyExc_ValueError
                     : err->code == FREQNORM_BUSY || err->code == FREQNORM_DEVICE_FULL ? PyExc_MemoryError
                                                                                       : PyExc_RuntimeError;

    if (!PyErr_Occurred())
        PyErr_SetString(type, err->detail);
    return nullptr;
}

static PyObject *describe(PyObject *module, PyObject *unused)
{
    char *text = freqnorm_describe();
    PyObject *described = text ? PyUnicode_FromString(text) : PyErr_NoMemory();

    free(text);
    return described;
}

PyMODINIT_FUNC PyInit__native()
{
    static PyMethodDef functions[] = {
        { "describe", describe, METH_NOARGS, nullptr },
        { "open_context", context_open, METH_VARARGS, nullptr },
        { "has_gpu", context_has_gpu, METH_O, nullptr },
        { "trim", context_trim, METH_O, nullptr },
        { "run_on_arrays", run_on_arrays, METH_VARARGS, nullptr },
        { "run_on_files", run_on_files, METH_VARARGS, nullptr },
        {},
    };
    static PyModuleDef module = { PyModuleDef_HEAD_INIT, .m_name = "freqnorm._native",
                                  .m_methods = functions };

    return PyModuleDef_Init(&module);
}
