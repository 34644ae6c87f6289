/* The user's C compiler. */
#pragma once

#include "backends/assemble.h"

/* Compiles the text of assemble_executable, and links it with the backend's runtime. The output
 * appears whole or not at all. */
void toolchain_build(Backend backend, Product product, const char *source, const char *output);

/* The width of vector that suits an executable: this processor's, if it is built for that. */
int toolchain_vector_bytes(void);
