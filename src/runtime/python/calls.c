/* From a list of Python's objects to leaves, through an entry point, and back. This is where it is
 * decided what is copied:
 *
 *   - An argument is lent as it lies, if that is the context's kind of memory. One that is consumed
 *     is copied, unless the caller has allowed otherwise and nothing else can see the change.
 *   - A result has its block to itself, so that writing to it changes nothing else. But one that
 *     is a host's argument is a read-only view of that, and handles share blocks among themselves.
 */
#include "objects.h"

#include "../stored.h"

typedef struct {
    KzPyBuffer *buffer; /* if that is what it is */
    Py_buffer view;     /* otherwise */
    char *address;
    Py_ssize_t bytes;
    bool is_writable, is_overwritten;
    bool is_claimed; /* by a result */
} KzPyArgument;

typedef struct KzPyCall KzPyCall;

struct KzPyCall {
    int (*action)(KzContext *context, KzPyCall *call);
    KzLeafTypes param_types, result_types;
    const char *hidden; /* for each result, whether it is for a handle */
    int in_place;
    const KzEntry *entry;
    const char *type_name; /* of a stored value */
    Py_buffer stored;

    KzPyContext *home;
    KzPyArgument *arguments;
    KzLeaf *params, *results;
    KzPyArgument **sources; /* for each result, the argument that it lies in, or null */
};

/* ---- Arguments, with the GIL ---- */

static bool refuse_argument(void)
{
    PyErr_SetString(PyExc_ValueError, "an argument is not what the program takes");
    return false;
}

static bool open_buffer(KzPyCall *call, int i, KzPyBuffer *buffer)
{
    KzPyArgument *argument = &call->arguments[i];
    bool is_foreign = buffer->home != call->home;
    if (PyTuple_Size(buffer->shape) != call->param_types.at[i].rank ||
        (is_foreign && kz_has_device(call->home->context)))
        return refuse_argument();
    argument->buffer = (KzPyBuffer *)Py_NewRef(&buffer->base);
    argument->address = buffer->held.block ? buffer->held.block->address : NULL;
    argument->bytes = buffer->bytes;
    argument->is_writable = !is_foreign && !buffer->is_read_only;
    return kz_py_read_shape(buffer, call->params[i].shape);
}

static bool open_view(KzPyCall *call, int i, PyObject *object)
{
    KzPyArgument *argument = &call->arguments[i];
    Py_buffer *view = &argument->view;
    if (PyObject_GetBuffer(object, view, PyBUF_ND) != 0)
        return false;
    if (view->ndim != call->param_types.at[i].rank)
        return refuse_argument();
    for (int d = 0; d < view->ndim; d++)
        call->params[i].shape[d] = view->shape[d];
    argument->address = view->buf;
    argument->bytes = view->len;
    argument->is_writable = !view->readonly;
    return true;
}

static bool open_arguments(KzPyCall *call, PyObject *objects)
{
    if (call->param_types.count > 0 && PyList_Size(objects) != call->param_types.count)
        return refuse_argument();
    for (int i = 0; i < call->param_types.count; i++) {
        PyObject *object = PyList_GetItem(objects, i);
        if (!(Py_IS_TYPE(object, kz_py_buffer_type()) ? open_buffer(call, i, (KzPyBuffer *)object)
                                                      : open_view(call, i, object)))
            return false;
        if (call->arguments[i].bytes != kz_leaf_bytes(call->param_types.at[i], &call->params[i]))
            return refuse_argument();
    }
    return true;
}

static void close_argument(KzPyArgument *argument)
{
    if (argument->buffer && argument->buffer->is_hidden && argument->is_overwritten)
        argument->buffer->is_spent = true;
    Py_XDECREF((PyObject *)argument->buffer);
    PyBuffer_Release(&argument->view);
}

/* ---- Under the context's lock ---- */

static bool is_at_home(const KzPyCall *call, const KzPyArgument *argument)
{
    return argument->buffer && argument->buffer->home == call->home;
}

static bool may_overwrite(const KzPyCall *call, const KzPyArgument *argument)
{
    for (int i = 0; i < call->param_types.count; i++) {
        const KzPyArgument *other = &call->arguments[i];
        if (other != argument &&
            (uintptr_t)other->address < (uintptr_t)argument->address + (size_t)argument->bytes &&
            (uintptr_t)argument->address < (uintptr_t)other->address + (size_t)other->bytes)
            return false;
    }
    return call->in_place && argument->is_writable &&
           (!argument->buffer || argument->buffer->held.block->references == 1);
}

static int take_argument(KzContext *context, KzPyCall *call, int i)
{
    KzPyArgument *argument = &call->arguments[i];
    KzLeafType type = call->param_types.at[i];
    KzLeaf *leaf = &call->params[i];
    bool is_lent = is_at_home(call, argument) || !kz_has_device(context);
    if (type.rank == 0 || type.element == KZ_UNIT || !is_lent)
        return kz_leaf_write(context, type, leaf, leaf->shape, argument->address);
    argument->is_overwritten = type.unique && may_overwrite(call, argument);
    if (is_at_home(call, argument))
        kz_assign(context, &leaf->block, argument->buffer->held.block);
    else if (!(leaf->block = kz_borrow(argument->address, (size_t)argument->bytes)))
        return kz_out_of_memory(context);
    return type.unique && !argument->is_overwritten ? kz_leaf_unshare(context, type, leaf, 0) : 0;
}

static bool may_share(const KzPyCall *call, int result, const KzPyArgument *argument)
{
    bool is_hidden = argument->buffer && argument->buffer->is_hidden;
    if (argument->is_claimed)
        return false;
    if (call->hidden[result])
        return is_hidden && is_at_home(call, argument);
    return argument->is_overwritten || (!is_hidden && !kz_has_device(call->home->context));
}

static KzPyArgument *find_source(KzPyCall *call, int result)
{
    const KzBlock *block = call->results[result].block;
    for (int i = 0; block && i < call->param_types.count; i++) {
        KzPyArgument *argument = &call->arguments[i];
        if (block == call->params[i].block && block->address == argument->address &&
            may_share(call, result, argument)) {
            argument->is_claimed = argument->is_overwritten;
            return argument;
        }
    }
    return NULL;
}

static void release_leaves(KzContext *context, KzLeaf *leaves, int count)
{
    for (int i = 0; i < count; i++)
        kz_release(context, &leaves[i].block);
}

static int run_call(KzContext *context, void *data)
{
    KzPyCall *call = data;
    int status = 0;
    for (int i = 0; !status && i < call->param_types.count; i++)
        status = take_argument(context, call, i);
    if (!status)
        status = call->action(context, call);
    for (int i = 0; i < call->result_types.count; i++)
        call->sources[i] = find_source(call, i);
    release_leaves(context, call->params, call->param_types.count);
    for (int i = 0; !status && i < call->result_types.count; i++) {
        KzLeaf *leaf = &call->results[i];
        if (leaf->block && !call->sources[i])
            status = kz_leaf_unshare(context, call->result_types.at[i], leaf,
                                     leaf->block->borrowed ? 0 : 1);
    }
    return status;
}

/* ---- Results, with the GIL ---- */

static PyObject *give_result(KzPyCall *call, int i)
{
    KzLeafType type = call->result_types.at[i];
    KzLeaf *leaf = &call->results[i];
    const KzPyArgument *source = call->sources[i];
    if (type.rank == 0)
        return PyBytes_FromStringAndSize((char *)&leaf->scalar, kz_leaf_bytes(type, leaf));
    if (source && !source->buffer)
        return Py_BuildValue("ONi", source->view.obj, kz_py_sizes(leaf->shape, type.rank),
                             source->is_overwritten);
    KzPyBuffer *buffer = kz_py_buffer_new(call->home, type, leaf);
    if (buffer)
        buffer->is_hidden = call->hidden[i];
    if (buffer && source) {
        buffer->lender = Py_XNewRef(source->buffer->lender);
        buffer->held.is_on_other_stream = source->buffer->held.is_on_other_stream;
    }
    return (PyObject *)buffer;
}

static PyObject *give_results(KzPyCall *call)
{
    PyObject *list = PyList_New(call->result_types.count);
    for (int i = 0; list && i < call->result_types.count; i++) {
        PyObject *result = give_result(call, i);
        if (!result || PyList_SetItem(list, i, result) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *make_call(PyObject *self, KzPyCall *call, PyObject *objects)
{
    int taken = call->param_types.count, given = call->result_types.count;
    PyObject *results = NULL;
    call->home = (KzPyContext *)self;
    call->arguments = calloc((size_t)taken + 1, sizeof(KzPyArgument));
    call->sources = calloc((size_t)given + 1, sizeof(KzPyArgument *));
    call->params = kz_leaves_new(call->param_types);
    call->results = kz_leaves_new(call->result_types);
    if (!call->arguments || !call->sources || !call->params || !call->results)
        PyErr_NoMemory();
    else if (open_arguments(call, objects) && kz_py_perform(call->home, run_call, call))
        results = give_results(call);
    for (int i = 0; call->results && i < given; i++)
        if (call->results[i].block)
            kz_py_drop(call->home, (KzDropped){call->results[i].block, false});
    for (int i = 0; call->arguments && i < taken; i++)
        close_argument(&call->arguments[i]);
    free(call->arguments);
    free(call->sources);
    free(call->params);
    free(call->results);
    return results;
}

/* ---- The methods ---- */

static int run_entry(KzContext *context, KzPyCall *call)
{
    return kz_entry_run(context, call->entry, call->results, call->params);
}

KZ_API PyObject *kz_py_call(PyObject *self, PyObject *arguments)
{
    KzPyCall call = {.action = run_entry};
    PyObject *leaves;
    Py_ssize_t count;
    int number;
    if (!PyArg_ParseTuple(arguments, "iO!y#p", &number, &PyList_Type, &leaves, &call.hidden, &count,
                          &call.in_place))
        return NULL;
    call.entry = &kz_extension()->entries[number];
    call.param_types = call.entry->params;
    call.result_types = call.entry->results;
    return make_call(self, &call, leaves);
}

/* `codes` has two bytes for each leaf: a KzElement and a rank. */
static KzLeafTypes decode_types(KzLeafType *room, const char *codes, Py_ssize_t length)
{
    for (Py_ssize_t i = 0; i < length / 2; i++)
        room[i] = (KzLeafType){(KzElement)codes[2 * i], codes[2 * i + 1], false};
    return (KzLeafTypes){room, (int)(length / 2)};
}

static int pass_on(KzContext *context, KzPyCall *call)
{
    memcpy(call->results->shape, call->params->shape,
           sizeof(int64_t) * (size_t)call->param_types.at->rank);
    kz_assign(context, &call->results->block, call->params->block);
    return 0;
}

KZ_API PyObject *kz_py_upload(PyObject *self, PyObject *arguments)
{
    KzPyCall call = {.action = pass_on, .hidden = ""};
    KzLeafType type;
    const char *codes;
    Py_ssize_t length;
    PyObject *leaves;
    if (!PyArg_ParseTuple(arguments, "y#O!", &codes, &length, &PyList_Type, &leaves))
        return NULL;
    call.param_types = call.result_types = decode_types(&type, codes, 2);
    return make_call(self, &call, leaves);
}

static int store_params(KzContext *context, KzPyCall *call)
{
    call->stored.len = (Py_ssize_t)kz_stored_length(call->param_types, call->params);
    if (!(call->stored.buf = malloc((size_t)call->stored.len)))
        return kz_out_of_memory(context);
    return kz_leaves_store(context, call->param_types, call->params, call->stored.buf);
}

KZ_API PyObject *kz_py_store(PyObject *self, PyObject *arguments)
{
    KzPyCall call = {.action = store_params};
    const char *codes;
    Py_ssize_t length;
    PyObject *leaves;
    if (!PyArg_ParseTuple(arguments, "y#O!", &codes, &length, &PyList_Type, &leaves))
        return NULL;
    KzLeafType types[length / 2 + 1];
    call.param_types = decode_types(types, codes, length);
    PyObject *nothing = make_call(self, &call, leaves);
    PyObject *bytes = nothing ? PyBytes_FromStringAndSize(call.stored.buf, call.stored.len) : NULL;
    Py_XDECREF(nothing);
    free(call.stored.buf);
    return bytes;
}

/* Whatever is wrong with the bytes is the caller's fault. */
static int restore_results(KzContext *context, KzPyCall *call)
{
    size_t length = (size_t)call->stored.len;
    int status = kz_leaves_restore(context, call->type_name, call->result_types, call->results,
                                   call->stored.buf, &length);
    if (!status && length < (size_t)call->stored.len)
        status = kz_error(context, KZ_ERROR, "other bytes follow the stored value");
    return status == KZ_ERROR ? FUTHARK_PROGRAM_ERROR : status;
}

KZ_API PyObject *kz_py_restore(PyObject *self, PyObject *arguments)
{
    KzPyCall call = {.action = restore_results};
    const char *codes;
    Py_ssize_t length, count;
    if (!PyArg_ParseTuple(arguments, "sy#y#y*", &call.type_name, &codes, &length, &call.hidden,
                          &count, &call.stored))
        return NULL;
    KzLeafType types[length / 2 + 1];
    call.result_types = decode_types(types, codes, length);
    PyObject *results = make_call(self, &call, NULL);
    PyBuffer_Release(&call.stored);
    return results;
}
