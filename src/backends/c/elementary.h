/* The part of runtime/elementary/ that generated code calls. It is a template, which the C compiler
 * reads again for each type, so a file carries only the functions and instances that it needs. */
#pragma once

#include "backends/imp/imp.h"
#include "support/text.h"

typedef struct {
    /* For f32 and for f64, a set of sizes: 1 stands for numbers, and any other for vectors of that
     * many bytes. */
    unsigned sizes[2];
    Strings functions; /* as the template names them */
} Instances;

void instances_add(Instances *instances, const Routine *routine);
void instances_print(Text *text, Instances instances);
