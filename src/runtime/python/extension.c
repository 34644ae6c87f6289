/* Runs the Python files in one scope, and has the last of them fill in the module. */
#include "objects.h"

static const KzExtension *defined_extension;

KZ_API const KzExtension *kz_extension(void)
{
    return defined_extension;
}

static PyObject *make_context_type(void)
{
    static PyMemberDef members[] = {
        {"callers", T_INT, offsetof(KzPyContext, callers), READONLY, NULL},
        {0},
    };
    static PyMethodDef methods[] = {
        {"call", kz_py_call, METH_VARARGS, NULL},
        {"upload", kz_py_upload, METH_VARARGS, NULL},
        {"store", kz_py_store, METH_VARARGS, NULL},
        {"restore", kz_py_restore, METH_VARARGS, NULL},
        {"import_tensor", kz_py_import_tensor, METH_O, NULL},
        {"place", kz_py_place, METH_NOARGS, NULL},
        {"report", kz_py_report, METH_NOARGS, NULL},
        {"clear_caches", kz_py_clear_caches, METH_NOARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, kz_py_context_new},
        {Py_tp_dealloc, kz_py_context_free},
        {Py_tp_members, members},
        {Py_tp_methods, methods},
        {0},
    };
    static PyType_Spec spec = {"kenaz.Context", sizeof(KzPyContext), 0, Py_TPFLAGS_DEFAULT, slots};
    return PyType_FromSpec(&spec);
}

static bool run_script(PyObject *scope, const char *name, const char *text)
{
    PyObject *code = Py_CompileString(text, name, Py_file_input);
    PyObject *outcome = code ? PyEval_EvalCode(code, scope, scope) : NULL;
    Py_XDECREF(code);
    Py_XDECREF(outcome);
    return outcome;
}

static PyObject *make_scope(void)
{
    PyObject *scope =
        Py_BuildValue("{sssOsOsN}", "__name__", "kenaz", "__builtins__", PyEval_GetBuiltins(),
                      "Buffer", kz_py_buffer_type(), "Context", make_context_type());
    for (const char *const *script = defined_extension->scripts; scope && *script; script += 2)
        if (!run_script(scope, script[0], script[1]))
            Py_CLEAR(scope);
    return scope;
}

static int fill_module(PyObject *module)
{
    static PyObject *scope; /* shared by all instances, as the types are */
    if (!scope && !(scope = make_scope()))
        return -1;
    PyObject *outcome = PyObject_CallFunction(PyDict_GetItemString(scope, "populate"), "Os", module,
                                              defined_extension->description);
    Py_XDECREF(outcome);
    return outcome ? 0 : -1;
}

KZ_API void *kz_extension_define(const KzExtension *extension)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill_module}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_slots = slots};
    defined_extension = extension;
    definition.m_name = extension->name;
    return PyModuleDef_Init(&definition);
}
