/* The extension module freqnorm._native, on the limited API of Python 3.11. */
#pragma once

#define Py_LIMITED_API 0x030b0000
#include <Python.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "freqnorm.h"

PyMODINIT_FUNC PyInit__native();

/* Raises the exception that goes with the error, unless one is set. Gives nullptr. */
PyObject *raise_error(const struct freqnorm_error *err);

/* From a DLPack capsule, or from an object with the buffer protocol, for which it fills `buffer`. The array
 * is good for as long as those last. Raises if it fails, as do the others. */
[[nodiscard]] bool array_from(PyObject *source, const char *frames, struct freqnorm_array *array,
                              Py_buffer *buffer);

PyObject *context_open(PyObject *module, PyObject *args);
PyObject *context_has_gpu(PyObject *module, PyObject *capsule);
PyObject *context_trim(PyObject *module, PyObject *capsule);

/* A converter for "O&". */
int context_from(PyObject *capsule, struct freqnorm_context **context);

PyObject *run_on_arrays(PyObject *module, PyObject *args);
PyObject *run_on_files(PyObject *module, PyObject *args);
