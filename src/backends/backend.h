/* The back ends: from IR with explicit memory to the text of a program. */
#pragma once

#include "ir/ir.h"

typedef enum { BACKEND_C, BACKEND_MULTICORE, BACKEND_OPENCL, BACKEND_CUDA } Backend;

bool backend_is_gpu(Backend backend);

typedef struct {
    const char *text;
    VEC(Strings) tuning_params; /* for each entry point, those that can affect it */
} HostCode;

/* C99 that follows runtime/generated.h, threads.h or launch.h, and includes nothing. All that it
 * defines is static. For the program's entry points, numbered from 0 in the order of its
 * functions, it defines the KzEntryFunctions `kz_entry_0`, `kz_entry_1` and so on, and lastly the
 * KzProgram `kz_program`. The program comes from the pipeline "seq" for a CPU, and otherwise
 * from "gpu". */
HostCode backend_host_code(const Program *program, Backend backend);

/* For reading: the same code, without the runtime's headers and tables. */
typedef struct {
    const char *host;
    const char *kernels; /* null for a CPU */
} GeneratedCode;

GeneratedCode backend_generated_code(const Program *program, Backend backend);
