/* The front end: from Futhark source to the `soacs` lore. A wrong program is a user error. */
#pragma once

#include "ir/ir.h"

typedef struct Checked Checked;

/* Parses and type-checks a file and what it imports. */
const Checked *frontend_check(const char *path);

typedef struct {
    bool safe;            /* ignore #[unsafe] */
    bool fast_math;       /* as if #[fast_math] stood on everything */
    Strings entry_points; /* top-level functions to treat as entry points too */
} LowerOptions;

const Program *frontend_lower(const Checked *checked, LowerOptions options);
