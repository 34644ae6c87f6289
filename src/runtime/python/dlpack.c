/* Arrays on a device, from and to other libraries, in the capsules of DLPack 1 and its forerunner.
 * The layouts are those that its specification fixes. */
#include "objects.h"

typedef struct {
    void *data;
    int32_t device_type, device_number;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; null if it is row-major */
    uint64_t byte_offset;
} KzTensor;

typedef struct KzOldTensor {
    KzTensor tensor;
    void *owner;
    void (*delete_self)(struct KzOldTensor *self);
} KzOldTensor;

typedef struct KzNewTensor {
    uint32_t major, minor;
    void *owner;
    void (*delete_self)(struct KzNewTensor *self);
    uint64_t flags;
    KzTensor tensor;
} KzNewTensor;

enum { KZ_TENSOR_IS_READ_ONLY = 1 };
static const char OLD_CAPSULE[] = "dltensor", NEW_CAPSULE[] = "dltensor_versioned";

/* A consumer renames the capsule that it takes. */
static void delete_unless_taken(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, NEW_CAPSULE)) {
        KzNewTensor *managed = PyCapsule_GetPointer(capsule, NEW_CAPSULE);
        managed->delete_self(managed);
    } else if (PyCapsule_IsValid(capsule, OLD_CAPSULE)) {
        KzOldTensor *managed = PyCapsule_GetPointer(capsule, OLD_CAPSULE);
        managed->delete_self(managed);
    }
}

/* ---- Importing. The capsule is not taken but kept, so its own destructor ends the loan. ---- */

static const KzTensor *open_capsule(PyObject *capsule, bool *is_read_only)
{
    if (!PyCapsule_IsValid(capsule, NEW_CAPSULE)) {
        const KzOldTensor *managed = PyCapsule_GetPointer(capsule, OLD_CAPSULE);
        return managed ? &managed->tensor : NULL;
    }
    const KzNewTensor *managed = PyCapsule_GetPointer(capsule, NEW_CAPSULE);
    if (managed->major != 1)
        return (void *)PyErr_Format(PyExc_BufferError, "DLPack %u is unknown", managed->major);
    *is_read_only = managed->flags & KZ_TENSOR_IS_READ_ONLY;
    return &managed->tensor;
}

/* The bytes from the lowest element up to the end of the highest, counted from the first. */
typedef struct {
    int64_t low, high;
    bool is_row_major;
} KzSpan;

/* Also gives the strides in bytes. */
static KzSpan measure_tensor(const KzTensor *tensor, int64_t *strides)
{
    int64_t width = tensor->bits * tensor->lanes / 8, dense = width;
    KzSpan span = {0, width, true};
    for (int d = tensor->rank - 1; d >= 0; dense *= tensor->shape[d--]) {
        strides[d] = tensor->strides && tensor->shape[d] > 1 ? tensor->strides[d] * width : dense;
        *(strides[d] < 0 ? &span.low : &span.high) += strides[d] * (tensor->shape[d] - 1);
        span.is_row_major &= strides[d] == dense;
    }
    return dense == 0 ? (KzSpan){0, 0, true} : span;
}

KZ_API PyObject *kz_py_import_tensor(PyObject *self, PyObject *capsule)
{
    bool is_read_only = false;
    const KzTensor *tensor = open_capsule(capsule, &is_read_only);
    if (!tensor)
        return NULL;
    int64_t strides[tensor->rank + 1];
    KzSpan span = measure_tensor(tensor, strides);
    int64_t bytes = span.high - span.low;
    char *lowest = (char *)((uintptr_t)tensor->data + tensor->byte_offset + (uintptr_t)span.low);
    KzLeaf leaf = {.block = kz_borrow(lowest, (size_t)bytes),
                   .shape = span.is_row_major ? tensor->shape : &bytes};
    KzLeafType type = {KZ_U8, span.is_row_major ? tensor->rank : 1, false};
    KzPyBuffer *buffer = leaf.block ? kz_py_buffer_new((KzPyContext *)self, type, &leaf) : NULL;
    free(leaf.block);
    if (!buffer)
        return PyErr_NoMemory();
    buffer->bytes = bytes;
    buffer->is_read_only = is_read_only;
    buffer->lender = Py_NewRef(capsule);
    return Py_BuildValue("N(iii)NNL", buffer, tensor->code, tensor->bits, tensor->lanes,
                         kz_py_sizes(tensor->shape, tensor->rank),
                         span.is_row_major ? Py_NewRef(Py_None)
                                           : kz_py_sizes(strides, tensor->rank),
                         (long long)-span.low);
}

/* ---- Exporting ---- */

typedef struct {
    union {
        KzOldTensor as_old;
        KzNewTensor as_new;
    } managed;
    PyObject *buffer;
    int64_t sizes[]; /* the shape, and then the strides */
} KzExport;

/* A consumer may call this from any thread, and even after Python has ended. */
static void end_export(KzExport *export)
{
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(export->buffer);
    PyGILState_Release(state);
    free(export);
}

static void delete_old(KzOldTensor *managed)
{
    end_export(managed->owner);
}

static void delete_new(KzNewTensor *managed)
{
    end_export(managed->owner);
}

KZ_API PyObject *kz_py_export_tensor(PyObject *object, PyObject *arguments)
{
    KzPyBuffer *self = (KzPyBuffer *)object;
    KzTensor tensor = {.rank = (int32_t)PyTuple_Size(self->shape), .lanes = 1};
    int is_versioned, is_on_other_stream;
    if (!PyArg_ParseTuple(arguments, "(ii)(bb)pp", &tensor.device_type, &tensor.device_number,
                          &tensor.code, &tensor.bits, &is_versioned, &is_on_other_stream))
        return NULL;
    KzExport *export = malloc(sizeof *export + 2 * sizeof(int64_t) * (size_t)tensor.rank);
    if (!export)
        return PyErr_NoMemory();
    tensor.data = self->bytes > 0 ? self->held.block->address : NULL;
    tensor.shape = export->sizes;
    tensor.strides = export->sizes + tensor.rank;
    kz_py_read_shape(self, tensor.shape);
    for (int64_t d = tensor.rank - 1, stride = 1; d >= 0; stride *= tensor.shape[d--])
        tensor.strides[d] = stride;
    if (is_versioned)
        export->managed.as_new = (KzNewTensor){1, 0, export, delete_new, 0, tensor};
    else
        export->managed.as_old = (KzOldTensor){tensor, export, delete_old};
    export->buffer = Py_NewRef(object);
    self->held.is_on_other_stream |= is_on_other_stream;
    PyObject *capsule =
        PyCapsule_New(export, is_versioned ? NEW_CAPSULE : OLD_CAPSULE, delete_unless_taken);
    if (!capsule)
        end_export(export);
    return capsule;
}
