/* A context's life, and its use by Python's threads. */
#include "objects.h"

#include "../profile.h"

/* ---- Working without the GIL ---- */

static void release_dropped(KzContext *context, KzDropped dropped)
{
    if (dropped.is_on_other_stream)
        kz_release_unpooled(context, &dropped.block);
    else
        kz_release(context, &dropped.block);
}

static void release_all_dropped(KzContext *context, KzBuffer dropped)
{
    for (size_t i = 0; i < dropped.length / sizeof(KzDropped); i++)
        release_dropped(context, ((KzDropped *)dropped.bytes)[i]);
    free(dropped.bytes);
}

static KzBuffer take_dropped(KzPyContext *self)
{
    KzBuffer dropped = self->dropped;
    self->dropped = (KzBuffer){0};
    return dropped;
}

KZ_API void kz_py_drop(KzPyContext *self, KzDropped dropped)
{
    if (self->callers > 0) {
        kz_buffer_write(&self->dropped, &dropped, sizeof dropped);
        return;
    }
    kz_enter(self->context);
    release_dropped(self->context, dropped);
    kz_leave(self->context, 0);
}

/* An exception that a signal's handler raised has priority. */
static void raise_failure(int status, char *message)
{
    static const char LABEL[] = "Error: ";
    const char *text = message ? message : "out of memory\n";
    text += strncmp(text, LABEL, strlen(LABEL)) == 0 ? strlen(LABEL) : 0;
    PyObject *kind = status == FUTHARK_PROGRAM_ERROR   ? PyExc_ValueError
                     : status == FUTHARK_OUT_OF_MEMORY ? PyExc_MemoryError
                                                       : PyExc_RuntimeError;
    PyObject *words = NULL;
    if (!PyErr_Occurred())
        words = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text) - 1, "replace");
    if (words)
        PyErr_SetObject(kind, words);
    Py_XDECREF(words);
    free(message);
}

/* In a child process the lock may belong to a thread that is gone. */
static const char *obstacle(KzPyContext *self, unsigned long thread)
{
    if (kz_has_lost_device(self->context))
        return "a device does not survive a fork; start processes with the method 'spawn'";
    if (__atomic_load_n(&self->holder, __ATOMIC_RELAXED) == thread)
        return "a signal's handler cannot use the module whose call it has interrupted";
    return NULL;
}

KZ_API bool kz_py_perform(KzPyContext *self, KzWork *work, void *data)
{
    KzContext *context = self->context;
    unsigned long thread = PyThread_get_thread_ident();
    if (obstacle(self, thread))
        return PyErr_Format(PyExc_RuntimeError, "%s", obstacle(self, thread));
    KzBuffer dropped = take_dropped(self);
    self->callers++;
    PyThreadState *state = PyEval_SaveThread();

    kz_enter(context);
    __atomic_store_n(&self->holder, thread, __ATOMIC_RELAXED);
    release_all_dropped(context, dropped);
    int status = work(context, data);
    int waited = kz_synchronise(context); /* also after a failure: kernels may use lent memory */
    status = status ? status : waited;
    char *message = status ? kz_buffer_take(&context->error) : NULL;
    __atomic_store_n(&self->holder, 0, __ATOMIC_RELAXED);
    kz_leave(context, 0);

    PyEval_RestoreThread(state);
    self->callers--;
    if (status)
        raise_failure(status, message);
    return !status;
}

static bool has_signal_raised(KzContext *context)
{
    (void)context;
    PyGILState_STATE state = PyGILState_Ensure();
    bool has_raised = PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
    return has_raised;
}

/* ---- Making and freeing ---- */

static bool set_tuning(KzConfig *config, PyObject *tuning)
{
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(tuning, &position, &name, &value);) {
        const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
        size_t size = text ? PyLong_AsSize_t(value) : 0;
        if (PyErr_Occurred())
            return false;
        if (futhark_context_config_set_tuning_param(config, text, size))
            return PyErr_Format(PyExc_ValueError, "there is no tuning parameter %R", name);
    }
    return true;
}

static bool configure(KzConfig *config, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"threads", "device",  "platform", "stream",
                            "tuning",  "profile", "log",      NULL};
    const char *device = NULL, *platform = NULL;
    PyObject *stream = Py_None, *tuning = NULL;
    int threads = 0, profile = false, log = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$izzOO!pp:configure", names, &threads,
                                     &device, &platform, &stream, &PyDict_Type, &tuning, &profile,
                                     &log))
        return false;
    config->threads = threads;
    config->profiling = profile;
    config->logging = log;
    config->has_queue = stream != Py_None;
    config->queue = config->has_queue ? PyLong_AsVoidPtr(stream) : NULL;
    kz_config_set(config, &config->device, device);
    kz_config_set(config, &config->platform, platform);
    kz_config_use_cache(config);
    return !PyErr_Occurred() && (!tuning || set_tuning(config, tuning));
}

static void close_context(KzContext *context, KzConfig *config)
{
    futhark_context_free(context);
    futhark_context_config_free(config);
}

static KzContext *open_context(KzConfig *config)
{
    PyThreadState *state = PyEval_SaveThread();
    KzContext *context = futhark_context_new(config);
    PyEval_RestoreThread(state);
    if (context && !context->stillborn)
        return context;
    raise_failure(KZ_ERROR, futhark_context_get_error(context));
    futhark_context_free(context);
    return NULL;
}

KZ_API PyObject *kz_py_context_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    KzConfig *config = futhark_context_config_new();
    if (!config)
        return PyErr_NoMemory();
    KzContext *context = configure(config, arguments, keywords) ? open_context(config) : NULL;
    KzPyContext *self = context ? (KzPyContext *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) {
        close_context(context, config);
        return NULL;
    }
    context->is_interrupted = has_signal_raised;
    self->context = context;
    return &self->base;
}

/* One that had callers when the process forked is in no state to be freed. */
KZ_API void kz_py_context_free(PyObject *object)
{
    KzPyContext *self = (KzPyContext *)object;
    if (self->callers == 0) {
        kz_enter(self->context);
        release_all_dropped(self->context, take_dropped(self));
        kz_leave(self->context, 0);
        close_context(self->context, self->context->config);
    }
    kz_py_free(object);
}

/* ---- Small methods ---- */

static int drain_pool(KzContext *context, void *unused)
{
    (void)unused;
    kz_pool_drain(context);
    return 0;
}

KZ_API PyObject *kz_py_clear_caches(PyObject *self, PyObject *unused)
{
    return kz_py_perform((KzPyContext *)self, drain_pool, unused) ? Py_NewRef(Py_None) : NULL;
}

static int write_report(KzContext *context, void *text)
{
    return (*(char **)text = kz_report(context, true)) ? 0 : FUTHARK_OUT_OF_MEMORY;
}

KZ_API PyObject *kz_py_report(PyObject *self, PyObject *unused)
{
    (void)unused;
    char *text = NULL;
    bool is_written = kz_py_perform((KzPyContext *)self, write_report, &text);
    PyObject *report = is_written ? PyBytes_FromString(text) : NULL;
    free(text);
    return report;
}

KZ_API PyObject *kz_py_place(PyObject *self, PyObject *unused)
{
    (void)unused;
    const KzContext *context = ((KzPyContext *)self)->context;
    return Py_BuildValue("iN", context->device_number, PyLong_FromVoidPtr(context->stream));
}
