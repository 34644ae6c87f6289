/* A program as an extension module of CPython. The C files of this folder call entry points on flat
 * lists of leaves, as native.pyi describes. The Python files, which the module carries as text,
 * turn users' values into those lists and back. */
#ifndef KZ_EXTENSION_H
#define KZ_EXTENSION_H

#include "../entry.h"

typedef struct {
    const char *name;
    const KzEntry *entries;
    const char *description;    /* JSON, for module.py */
    const char *const *scripts; /* the name and the text of each Python file, and then a null */
} KzExtension;

/* What the module's PyInit function gives. */
KZ_API void *kz_extension_define(const KzExtension *extension);

#endif
