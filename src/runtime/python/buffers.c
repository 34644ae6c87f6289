/* Arrays in a context's blocks. On the host they have the buffer protocol, as plain bytes. */
#include "objects.h"

KZ_API void kz_py_free(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF((PyObject *)type);
}

KZ_API PyObject *kz_py_sizes(const int64_t *sizes, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *size = PyLong_FromLongLong(sizes[i]);
        if (!size || PyTuple_SetItem(tuple, i, size) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

KZ_API bool kz_py_read_shape(const KzPyBuffer *buffer, int64_t *shape)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(buffer->shape); i++)
        shape[i] = PyLong_AsLongLong(PyTuple_GetItem(buffer->shape, i));
    return !PyErr_Occurred();
}

KZ_API KzPyBuffer *kz_py_buffer_new(KzPyContext *home, KzLeafType type, KzLeaf *leaf)
{
    PyObject *shape = kz_py_sizes(leaf->shape, type.rank);
    KzPyBuffer *self = shape ? (KzPyBuffer *)PyType_GenericAlloc(kz_py_buffer_type(), 0) : NULL;
    if (!self) {
        Py_XDECREF(shape);
        return NULL;
    }
    self->home = (KzPyContext *)Py_NewRef(&home->base);
    self->held.block = leaf->block;
    self->shape = shape;
    self->bytes = kz_leaf_bytes(type, leaf);
    leaf->block = NULL;
    return self;
}

static void free_buffer(PyObject *object)
{
    KzPyBuffer *self = (KzPyBuffer *)object;
    kz_py_drop(self->home, self->held);
    Py_XDECREF(self->lender);
    Py_DECREF(self->shape);
    Py_DECREF(&self->home->base);
    kz_py_free(object);
}

static int view_buffer(PyObject *object, Py_buffer *view, int flags)
{
    KzPyBuffer *self = (KzPyBuffer *)object;
    if (kz_has_device(self->home->context)) {
        view->obj = NULL;
        PyErr_SetString(PyExc_BufferError, "the array is on a device");
        return -1;
    }
    void *address = self->held.block ? self->held.block->address : self;
    return PyBuffer_FillInfo(view, object, address, self->bytes, self->is_hidden, flags);
}

typedef struct {
    const KzBlock *from;
    Py_buffer to;
} KzDownload;

static int download(KzContext *context, void *data)
{
    KzDownload *job = data;
    return kz_read(context, job->to.buf, job->from, 0, job->to.len);
}

/* The host's memory is read without the lock, which after a fork may never be released. */
static PyObject *read_into(PyObject *object, PyObject *target)
{
    KzPyBuffer *self = (KzPyBuffer *)object;
    KzDownload job = {.from = self->held.block};
    if (PyObject_GetBuffer(target, &job.to, PyBUF_CONTIG) != 0)
        return NULL;
    if (job.to.len != self->bytes)
        PyErr_SetString(PyExc_ValueError, "the target has another size");
    else if (kz_has_device(self->home->context))
        kz_py_perform(self->home, download, &job);
    else if (job.from)
        memcpy(job.to.buf, job.from->address, (size_t)job.to.len);
    PyBuffer_Release(&job.to);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

KZ_API PyTypeObject *kz_py_buffer_type(void)
{
    static PyMemberDef members[] = {
        {"home", T_OBJECT, offsetof(KzPyBuffer, home), READONLY, NULL},
        {"shape", T_OBJECT, offsetof(KzPyBuffer, shape), READONLY, NULL},
        {"is_hidden", T_BOOL, offsetof(KzPyBuffer, is_hidden), READONLY, NULL},
        {"is_spent", T_BOOL, offsetof(KzPyBuffer, is_spent), READONLY, NULL},
        {0},
    };
    static PyMethodDef methods[] = {
        {"read_into", read_into, METH_O, NULL},
        {"export_tensor", kz_py_export_tensor, METH_VARARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, free_buffer},
        {Py_tp_members, members},
        {Py_tp_methods, methods},
        {Py_bf_getbuffer, view_buffer},
        {0},
    };
    static PyType_Spec spec = {"kenaz.Buffer", sizeof(KzPyBuffer), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyObject *type;
    if (!type)
        type = PyType_FromSpec(&spec);
    return (PyTypeObject *)type;
}
