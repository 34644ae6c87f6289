/* The compiler as a library. A workspace has options, sources, the files that it has checked, its
 * warnings and its remarks. Any number can live side by side, on one thread. Nothing else points
 * into one, so the collector frees it with its last reference (support/alloc.h).
 *
 *     Workspace *w = workspace_new((WorkspaceOptions){WARNINGS_HIDDEN});
 *     const Checked *checked = workspace_check(w, "dot.fut");
 *     if (checked->passed)
 *         build_program(w, workspace_lower(w, checked, (Strings){0}), artifact, "dot");
 *
 * A wrong program gives diagnostics when it is checked. All else that goes wrong is a Failure. */
#pragma once

#include "frontend/frontend.h"
#include "support/ambient.h"

/* How the passes are controlled and watched. */
typedef struct {
    bool check_ir;
    bool shows_remarks, shows_times; /* on standard error */
    const char *remarks_path;        /* for them as JSON; or null */
    const char *fault_path;          /* see Compilation */
    Strings disabled;                /* passes and rules */
    int64_t vector_bits;             /* 0 for what suits the artifact */
} PassSettings;

typedef struct {
    WarningPolicy warnings;
    LowerOptions lowering;
    PassSettings passes;
    bool indexes; /* the names of its files, for frontend/types/index.h */
} WorkspaceOptions;

typedef struct {
    WorkspaceOptions options;
    Ambient ambient;
    Loader *loader;
    Strings paths;          /* of the user's files that the latest program was loaded from */
    struct Observer *times; /* null unless they are being shown */
} Workspace;

Workspace *workspace_new(WorkspaceOptions options);

/* Makes its state the ambient one, as every function that takes a workspace does. */
void workspace_enter(Workspace *workspace);

/* Checks a file, and those of its imports that have changed since the workspace last did. */
const Checked *workspace_check(Workspace *workspace, const char *path);

/* `entry_points` adds to those of the options. */
const Program *workspace_lower(Workspace *workspace, const Checked *checked, Strings entry_points);

/* Checks and lowers a Futhark program, or parses and checks a `.kir` file. */
const Program *workspace_load(Workspace *workspace, const char *path, Strings entry_points);

/* Likewise without lowering it. */
void workspace_validate(Workspace *workspace, const char *path);

/* Those that make it possible to run the function of this name. */
Strings entry_points_for(const char *name);
