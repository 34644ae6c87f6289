/* From a program to its own C: lowers it on a back end's machines, and prints the routines and the
 * tables that describe them to the runtime. */
#pragma once

#include "backends/backend.h"
#include "backends/c/api_types.h"
#include "backends/units.h"

typedef struct {
    Routines routines; /* for print_routines, after runtime/generated.h, threads.h or launch.h */
    /* C99 that follows runtime/program.h and clones/choice.h. It declares the entry points, and
     * defines the routines' links and the KzProgram `kz_program`. */
    const char *tables;
    bool has_clones;
    /* For each entry point, in the order of the program's functions: */
    Strings entry_names;       /* of its KzEntryFunction */
    StringLists tuning_params; /* those that can affect it */
} HostCode;

HostCode backend_host_code(Clones clones, Artifact artifact);

/* For reading: the same code, without the runtime's headers and tables. It is always checked. */
typedef struct {
    const char *host;
    const char *kernels; /* null for a CPU */
} GeneratedCode;

GeneratedCode backend_generated_code(const Program *program, Backend backend);
