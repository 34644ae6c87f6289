/* Whole C files: generated code, the embedded runtime, and the glue between them. */
#pragma once

#include "backends/backend.h"
#include "ir/ir.h"

typedef enum { PRODUCT_EXECUTABLE, PRODUCT_SERVER, PRODUCT_LIBRARY } Product;

/* A C file that includes only the system's headers. */
typedef struct {
    const char *text;
    int cost;     /* in proportion to the time that it takes to compile */
    bool is_cold; /* its code is not worth optimising */
} TranslationUnit;

typedef VEC(TranslationUnit) TranslationUnits;

/* An executable or a server is these, compiled one by one and linked. The runtime is the same for
 * every program. `check` is as for backend_host_code. */
const char *assemble_runtime(Backend backend, Product product);
TranslationUnits assemble_executable(const Program *program, Backend backend, Product product,
                                     bool check);

/* The .c file needs neither the header nor any other file of ours. */
typedef struct {
    const char *source, *header, *manifest;
} Library;

/* Every name that the library exports or declares begins with `prefix`. */
Library assemble_library(const Program *program, Backend backend, const char *prefix, bool check);

/* "futhark_", and how every C file of ours begins. */
extern const char USUAL_PREFIX[], BANNER[];
