/* A file that has been through the checker. If it passed, everything else in the program is
 * reached through the symbols in its definitions' bodies and types; see types/ty.h.
 *
 * Then every term and pattern has its type, with all sizes. A literal's type is primitive,
 * defaulted if nothing chose it, and holds the literal. No TERM_OPEN is left. A function is never
 * in an array, a branch's result or a loop's state. Every match is exhaustive, and every other
 * pattern is irrefutable. */
#pragma once

#include "frontend/frontend.h"
#include "frontend/types/ty.h"

struct Checked {
    const Source *source;
    Declarations declarations;
    CheckedFiles imports;          /* with the prelude, unless it is part of that */
    Diagnostics diagnostics;       /* its own warnings, and then its own errors */
    bool passed;                   /* and so did all that it imports */
    const struct Scope *scope;     /* at its end; the module of this is the file's */
    const struct NameIndex *index; /* null unless the loader makes them */
    /* Of a program's own file: the values that it defines outside any module, in order. Those
     * declared with `entry` or named `main` have `entry` set, and are first-order and free of type
     * parameters. */
    Definitions definitions;
};

/* That of the declaration whose name is here, in the file or one that it imports; or null. */
const char *checked_doc_comment(const Checked *checked, Location name);
