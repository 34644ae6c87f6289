/* The back ends: from IR with explicit memory to the text of a program. From the bottom up:
 *
 *     imp/          a small imperative IR, and the lowering to it that all machines share
 *     c/            prints imp, and a library's C API
 *     python/       describes a program to a module for Python
 *     cpu/, gpu/    the machines
 *     backend.c     a row for each back end, which names its machine, dialect and runtime
 *     units.c       names routines by their code, and groups them for the C compiler
 *     generate.c    a program's own C
 *     assemble.c    whole files, with the runtime
 *
 * Calls run one way, between these and between the files of each folder. */
#pragma once

#include "ir/ir.h"

/* A program that has been through the pipeline "seq" for a CPU, and otherwise "gpu": once, or for a
 * CPU perhaps once for each InstructionSet. */
typedef VEC(const Program *) Clones;

typedef enum { BACKEND_C, BACKEND_MULTICORE, BACKEND_OPENCL, BACKEND_CUDA, BACKEND_HIP } Backend;

typedef enum { PRODUCT_EXECUTABLE, PRODUCT_SERVER, PRODUCT_LIBRARY, PRODUCT_PYTHON } Product;

/* Of the C API and the server's protocol. In the older, a tuple of results is several results. */
typedef enum { API_0_27, API_0_25 } ApiVersion;

/* What a program is made into. */
typedef struct {
    Backend backend;
    Product product;
    ApiVersion api;
    const char *prefix; /* of every name that a library exports or declares */
    const char *module; /* the name that Python imports */
    bool is_portable;   /* it may leave this machine, and so cannot know its processor */
    bool check;         /* each routine, by imp's checker */
} Artifact;

/* Paths are relative to src/runtime. */
typedef struct {
    const char *name;           /* of its command, and in a manifest */
    const struct Machine *host; /* on which entry points run */
    const char *host_header;    /* what generated host code is written with */
    const char *driver_files;   /* its part of the runtime, separated by spaces */
    const char *api_header;     /* its part of a library's header */
    const char *raw_type;       /* of an array's memory, in the C API */
    /* For a GPU: */
    const struct Dialect *dialect;
    const char *device_headers; /* what kernels are written with, separated by spaces */
    void (*use_target)(void);   /* null if its devices promise no more than OpenCL's */
} BackendInfo;

extern const BackendInfo BACKENDS[];

const char *backend_name(Backend backend);

/* Gives false if there is none of that name. */
bool backend_find(const char *name, Backend *backend);
bool backend_is_gpu(Backend backend);

/* Describes its machine in `current_target`. To be called before the passes run. */
void backend_use_target(Backend backend);
