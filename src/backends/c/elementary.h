/* The instances of runtime/elementary/ that generated code calls. A program carries only those,
 * since each is the whole text again. */
#pragma once

#include "backends/imp/imp.h"
#include "support/text.h"

/* For f32 and for f64, a set of sizes: 1 stands for numbers, and any other for vectors of that many
 * bytes. */
typedef struct {
    unsigned sizes[2];
} Instances;

void instances_add(Instances *instances, const Routine *routine);
void instances_print(Text *text, Instances instances);
