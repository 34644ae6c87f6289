/* The front end: from Futhark source to the `soacs` lore. A wrong program is a user error. */
#pragma once

#include "ir/ir.h"

typedef struct Checked Checked;
typedef VEC(const Checked *) CheckedFiles;

/* Finds the files of programs, and keeps those that pass for as long as neither their text nor what
 * they import has changed. */
typedef struct Loader Loader;

/* Whether it `indexes` their names: see types/index.h. */
Loader *loader_new(bool indexes);

/* From now on this is read in place of the file at its path. A null text takes that back. */
void loader_overlay(Loader *loader, const Source *source);

/* The overlay, the file of the prelude, or the file. That there is none is a fatal error. */
const Source *loader_read(Loader *loader, const char *path);

/* Parses and type-checks a program, whose errors are left in the result. */
const Checked *loader_check(Loader *loader, const Source *source);

/* The file and all that it imports, each after its own imports. */
CheckedFiles checked_files(const Checked *checked);

/* Leaves with all their errors, unless it has passed. */
const Checked *checked_require(const Checked *checked);

/* All of that, for one program that must pass. */
const Checked *frontend_check(const char *path);

typedef struct {
    bool safe;            /* ignore #[unsafe] */
    bool fast_math;       /* as if #[fast_math] stood on everything */
    bool debug_nans;      /* as if #[debug_nans] did */
    Strings entry_points; /* top-level functions to treat as entry points too */
} LowerOptions;

const Program *frontend_lower(const Checked *checked, LowerOptions options);
