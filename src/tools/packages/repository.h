/* Packages as git has them. Each is cloned once, without a work tree, so nothing of its own is ever
 * run. Whatever goes wrong is a fatal error. */
#pragma once

#include "support/map.h"
#include "tools/packages/manifest.h"

typedef VEC(SemanticVersion) SemanticVersions;

/* The clones so far. A zeroed one has none. */
typedef struct {
    bool verbose;        /* show each git command on standard error */
    const char *staging; /* the directory, once it is made */
    StringMap clones;    /* their paths, by URL */
} Repositories;

/* A path in a hidden directory of lib/, which goes when the process ends. */
const char *staging_path(Repositories *store, const char *name);

/* The tagged versions that the path admits, oldest first. */
SemanticVersions package_versions(Repositories *store, const char *path);

/* The newest release, or else the newest prerelease, or else a version for the latest commit. */
SemanticVersion package_newest(Repositories *store, const char *path);

/* The full hash of the version's commit, which must be the one that the requirement names. */
const char *package_commit(Repositories *store, Requirement requirement);

Manifest package_manifest(Repositories *store, Requirement requirement);

/* Writes the files of the package directory into `directory`. */
void package_extract(Repositories *store, Requirement requirement, const char *directory);
