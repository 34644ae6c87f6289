/* The user's C compiler. */
#pragma once

#include "backends/assemble.h"

typedef struct Toolchain Toolchain;

/* Starts to ask the C compiler what it is, which goes on while the passes run. */
Toolchain *toolchain_open(Artifact artifact);

/* Compiles on all cores those units that are not in the cache, and links them with the back end's
 * runtime. The output appears whole or not at all. */
void toolchain_build(Toolchain *toolchain, TranslationUnits units, const char *output);

/* The width of vector that suits an executable: this processor's, if it is built for that. */
int toolchain_vector_bytes(void);
