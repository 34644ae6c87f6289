/* Values as a program would write them, without the suffixes of numbers. */
#pragma once

#include "frontend/types/ty.h"
#include "ir/value.h"

#include <signal.h>

/* The type has no names or variables. If the value `is_abridged`, an array of more than a thousand
 * elements shows only its ends. */
const char *display_text(const Ty *ty, Values leaves, bool is_abridged,
                         const volatile sig_atomic_t *interrupted);
