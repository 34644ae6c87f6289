/* A program's entry points, in the terms of the runtime. */
#pragma once

#include "ir/ir.h"
#include "runtime/leaf.h"

/* The functions that are entry points, numbered as backend_host_code numbers them. */
Functions program_entries(const Program *program);

/* The element type of a plain value. */
KzElement leaf_element(Interface leaf);

/* Whether it is a tuple, or an array of them. */
bool interface_is_tuple(Interface value);

/* The types of the values' leaves. A leaf is unique if anything that holds it is. */
KzLeafTypes leaf_types(Interfaces values);

/* Those types as a C initialiser of a KzLeafTypes. */
const char *leaf_types_text(Interfaces values);
