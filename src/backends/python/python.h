/* A program's interface in Python's terms. The module itself is in runtime/python. In order of use:
 *
 *     names.c       identifiers and doc strings
 *     stub.c        types, for editors and checkers
 *     describe.c    structure, for the module */
#pragma once

#include "ir/ir.h"

bool python_is_identifier(const char *name);

/* Identifiers that differ from each other, and only where they must from the source's. */
Strings python_entry_names(Functions entries);
Strings python_param_names(const Entry *entry);

/* Its type, with sizes, and its doc comment. */
const char *python_doc(const Entry *entry);

/* The text of a .pyi file, which begins with the banner. */
const char *python_stub(const Program *program);
extern const char PYTHON_BANNER[];

/* JSON. */
const char *python_description(const Program *program, const char *backend);
