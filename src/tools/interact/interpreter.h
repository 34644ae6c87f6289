/* Declarations and expressions, one after another, as `kenaz repl` and `kenaz eval` take them.
 *
 * An expression starts in the evaluator, which costs nothing to start. If it has not finished
 * within a fixed amount of work, it is compiled and run instead. A constant is evaluated when it is
 * first needed, and only once. */
#pragma once

#include "frontend/expression.h"
#include "tools/interact/computation.h"

typedef struct {
    const TermSite *site;
    int calls; /* how many calls of the evaluator lie inside it */
} StackFrame;

/* An evaluation that has stopped. */
typedef struct {
    const char *reason;
    const Evaluator *evaluator;
    VEC(StackFrame) frames; /* the innermost first */
    int chosen;             /* the one whose names expressions see */
} Pause;

typedef struct Interpreter {
    Workspace *workspace;
    Backend backend;
    bool abridges; /* large arrays */
    volatile sig_atomic_t interrupted;
    /* Unless this is null, it is called at each breakpoint, and evaluation goes on when it returns.
     */
    void (*on_pause)(struct Interpreter *interpreter);
    bool pauses_at_nans;
    StringMap skipped; /* breakpoints, by location_text */
    /* Its own: */
    const Scope *scope;
    IdMap known, unpinned; /* constants, by symbol */
    Pause *pause;          /* null unless an evaluation has stopped */
} Interpreter;

/* Starts afresh at the end of a file, or with the prelude alone if the path is null. */
void interpreter_load(Interpreter *interpreter, const char *path);

/* Evaluates the constants among them. If anything fails, nothing is declared. */
void interpreter_declare(Interpreter *interpreter, ParsedFile declarations);

/* As the body of a constant. */
const Definition *interpreter_check(Interpreter *interpreter, const Source *expression);

/* Gives its value as text. */
const char *interpreter_evaluate(Interpreter *interpreter, const Source *expression);

/* The names that an expression sees. */
const Scope *interpreter_scope(const Interpreter *interpreter);
