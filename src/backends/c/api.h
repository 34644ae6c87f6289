/* The part of a library's C API that depends on the program, and its manifest. */
#pragma once

#include "backends/c/api_types.h"

typedef struct {
    const char *header;      /* declarations, with the source's names and comments */
    const char *definitions; /* follow runtime/stored.h and the API's tables */
    const char *manifest;
} ApiText;

/* `raw_type` is the C type of an array's memory. */
ApiText api_text(const Api *api, const char *backend, const char *raw_type);
