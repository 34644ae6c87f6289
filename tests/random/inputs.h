/* Random arguments, in the text format. */
#pragma once

#include "support/vec.h"

#include <stdint.h>

typedef struct {
    uint64_t state;
    bool distinct; /* no r64 is zero or equals another, so no derivative is taken at a tie */
} ValueSource;

const char *random_value(Ints shape, const char *element, ValueSource *source);
