/* A computation: a program without entry points, whose constants give some results from the values
 * of its free variables. It can be evaluated, or compiled and run. */
#pragma once

#include "backends/backend.h"
#include "driver/workspace.h"
#include "ir/evaluate.h"

#include <signal.h>

typedef struct {
    const Program *program;
    Vars free;
    Values arguments;
    Operands results;
} Computation;

/* The variables that it uses and does not bind, each after those that its type mentions. */
Vars computation_free_vars(const Program *program, Operands results);

/* Evaluated `as_it_is`, it keeps its variables, and may have no derivatives. Otherwise those are
 * expanded, and #[debug_nans] gets its checks. */
Values computation_evaluate(Computation computation, Watcher *watcher, bool as_it_is);

/* Gives false, with the reason on standard error, if it cannot be compiled. It fails as soon as it
 * is `interrupted`. */
bool computation_run_compiled(Computation computation, Workspace *workspace, Backend backend,
                              const volatile sig_atomic_t *interrupted, Values *results);
