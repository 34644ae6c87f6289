/* From a program to its own C: lowers it on a back end's machines, and prints the routines and the
 * tables that describe them to the runtime. */
#pragma once

#include "backends/backend.h"
#include "backends/c/api_types.h"

typedef struct {
    const char *text;
    StringLists tuning_params; /* for each entry point, those that can affect it */
} HostCode;

/* C99 that follows runtime/generated.h, threads.h or launch.h, and includes nothing. All that it
 * defines is static. For the program's entry points, numbered from 0 in the order of its
 * functions, it defines the KzEntryFunctions `kz_entry_0`, `kz_entry_1` and so on, and lastly the
 * KzProgram `kz_program`. The program comes from the pipeline "seq" for a CPU, and otherwise
 * from "gpu". With `check`, each routine goes through imp's checker. */
HostCode backend_host_code(const Program *program, Backend backend, bool check);

/* For reading: the same code, without the runtime's headers and tables. It is always checked. */
typedef struct {
    const char *host;
    const char *kernels; /* null for a CPU */
} GeneratedCode;

GeneratedCode backend_generated_code(const Program *program, Backend backend);
