/* From a program to the files of an executable, a server, a library or a module for Python. */
#pragma once

#include "driver/passes.h"

typedef struct {
    Artifact artifact;
    const char *input;
    const char *output;  /* without the extensions of a library's or a module's files */
    const char *depfile; /* lists the sources for make or ninja; may be null */
} BuildRequest;

/* Refuses, before any work is done, to overwrite what an earlier build did not write. */
void build_file(Workspace *workspace, BuildRequest request);

/* For a program that has been lowered already. It overwrites whatever is there. */
void build_program(Workspace *workspace, const Program *program, Artifact artifact,
                   const char *output);
