/* The two types that the extension's Python files are written with. A function that gives an object
 * or a bool gives null or false after raising an exception. */
#ifndef KZ_OBJECTS_H
#define KZ_OBJECTS_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include "../context.h"
#include "extension.h"

#include <stdlib.h>
#include <string.h>

KZ_API const KzExtension *kz_extension(void);

/* ---- Contexts ---- */

/* The GIL guards these fields. The context's own lock is taken only without the GIL, or when there
 * are no callers, so neither waits for the other. */
typedef struct {
    PyObject base;
    KzContext *context;
    int callers;          /* that hold its lock, or wait for it */
    unsigned long holder; /* the thread that holds it, or 0; atomic */
    KzBuffer dropped;     /* KzDropped blocks, which the next caller releases */
} KzPyContext;

typedef struct {
    KzBlock *block;
    bool is_on_other_stream; /* another library may still have work queued on it */
} KzDropped;

typedef int KzWork(KzContext *context, void *data);

/* Does the work under the context's lock and without the GIL, and waits for the device. */
KZ_API bool kz_py_perform(KzPyContext *self, KzWork *work, void *data);

/* Releases a block, now or as soon as the context is free. */
KZ_API void kz_py_drop(KzPyContext *self, KzDropped dropped);

KZ_API PyObject *kz_py_context_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords);
KZ_API void kz_py_context_free(PyObject *self);
KZ_API PyObject *kz_py_clear_caches(PyObject *self, PyObject *unused);
KZ_API PyObject *kz_py_report(PyObject *self, PyObject *unused);
KZ_API PyObject *kz_py_place(PyObject *self, PyObject *unused);

/* ---- Buffers ---- */

/* A row-major array at the start of a block. */
typedef struct {
    PyObject base;
    KzPyContext *home;
    KzDropped held;   /* its block is null for an array of unit */
    PyObject *lender; /* keeps a borrowed block's memory alive */
    PyObject *shape;  /* a tuple */
    Py_ssize_t bytes;
    char is_read_only; /* as the library that lends it has said */
    char is_hidden;    /* in a handle, so that nobody else can write to it */
    char is_spent;     /* it is hidden, and a call has overwritten it */
} KzPyBuffer;

KZ_API PyTypeObject *kz_py_buffer_type(void);

/* Takes over the leaf's reference to its block. */
KZ_API KzPyBuffer *kz_py_buffer_new(KzPyContext *home, KzLeafType type, KzLeaf *leaf);

KZ_API PyObject *kz_py_sizes(const int64_t *sizes, int count);
KZ_API bool kz_py_read_shape(const KzPyBuffer *buffer, int64_t *shape);

/* Frees an object of either type, once its fields have been. */
KZ_API void kz_py_free(PyObject *self);

/* ---- Methods, which native.pyi describes ---- */

KZ_API PyObject *kz_py_call(PyObject *self, PyObject *arguments);
KZ_API PyObject *kz_py_upload(PyObject *self, PyObject *arguments);
KZ_API PyObject *kz_py_store(PyObject *self, PyObject *arguments);
KZ_API PyObject *kz_py_restore(PyObject *self, PyObject *arguments);
KZ_API PyObject *kz_py_import_tensor(PyObject *self, PyObject *capsule);
KZ_API PyObject *kz_py_export_tensor(PyObject *self, PyObject *arguments);

#endif
