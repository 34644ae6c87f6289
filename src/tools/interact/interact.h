/* `kenaz repl` and `kenaz eval`. */
#pragma once

#include "backends/backend.h"
#include "driver/workspace.h"

typedef struct {
    WorkspaceOptions workspace;
    Backend backend;  /* for what is too heavy to evaluate */
    const char *path; /* of the file to load first, or null */
} InteractOptions;

/* Reads, evaluates and prints until standard input ends. */
void interact_repl(InteractOptions options);

/* Prints the value of each expression. */
void interact_evaluate(InteractOptions options, Strings expressions);
