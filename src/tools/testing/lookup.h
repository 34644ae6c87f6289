/* Finds the input of a test case, for use outside the test. */
#pragma once

#include "driver/values.h"

/* Of the case with this name or number, such as "#1", or else the one whose name holds this text.
 * `ENTRY:` before it chooses among entry points. That there is not just one is a fatal error. */
Dataset case_input_named(const char *program, const char *description);
