/* Whole C files: generated code, the embedded runtime, and the glue between them. */
#pragma once

#include "backends/backend.h"

/* A C file that includes only the system's headers. */
typedef struct {
    const char *text;
    int cost;     /* in proportion to the time that it takes to compile */
    bool is_cold; /* its code is not worth optimising */
} TranslationUnit;

typedef VEC(TranslationUnit) TranslationUnits;

/* An executable, a server or a module for Python is these, compiled one by one and linked. The
 * runtime is the same for every program. */
const char *assemble_runtime(Artifact artifact);
TranslationUnits assemble_units(Clones clones, Artifact artifact);

/* The .c file needs neither the header nor any other file of ours. */
typedef struct {
    const char *source, *header, *manifest;
} Library;

Library assemble_library(Clones clones, Artifact artifact);

/* "futhark_", and how every C file of ours begins. */
extern const char USUAL_PREFIX[], BANNER[];
