/* What the compiler adds to the tables of runtime/options.h. */
#pragma once

#include "runtime/options.h"

#include <stddef.h>

#define OPTION_TABLES(...) ((const KzOption *const[]){__VA_ARGS__, NULL})

/* An option that may be repeated, into a Strings. */
bool take_strings(void *target, const char *argument);

/* Likewise, and each may be a list with commas. */
bool take_list(void *target, const char *argument);
