/* Packages as git has them. Each is cloned once, without a work tree, so nothing of its own is ever
 * run. Whatever goes wrong is a fatal error. */
#pragma once

#include "cli/packages/manifest.h"

typedef VEC(SemanticVersion) SemanticVersions;

/* Whether to show each git command on standard error. */
extern bool repository_verbose;

/* A path in a hidden directory of lib/, which goes when the process ends. */
const char *staging_path(const char *name);

/* The tagged versions that the path admits, oldest first. */
SemanticVersions package_versions(const char *path);

/* The newest release, or else the newest prerelease, or else a version for the latest commit. */
SemanticVersion package_newest(const char *path);

/* The full hash of the version's commit, which must be the one that the requirement names. */
const char *package_commit(Requirement requirement);

Manifest package_manifest(Requirement requirement);

/* Writes the files of the package directory into `directory`. */
void package_extract(Requirement requirement, const char *directory);
