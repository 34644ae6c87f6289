/* Semantic versions, and the package paths that they belong to. */
#pragma once

#include "support/text.h"

#include <stdint.h>

/* MAJOR.MINOR.PATCH, then perhaps -PRERELEASE and +BUILD. */
typedef struct {
    const char *text; /* null if there is no version */
    int64_t numbers[3];
    const char *prerelease, *build; /* or "" */
} SemanticVersion;

/* Gives no version if the text is not one. */
SemanticVersion version_parse(const char *text);

/* As strcmp does, by the precedence of semver.org. */
int version_compare(SemanticVersion a, SemanticVersion b);

/* The commit that 0.0.0-TIMESTAMP+COMMIT names, or null for a version that a tag names. */
const char *version_commit(SemanticVersion version);

bool is_commit_id(const char *text);

/* What is wrong with a path such as example.com/user/name or example.com/user/name@2, or null. A
 * good one cannot lead out of lib/, nor be taken for an option. */
const char *package_path_complaint(const char *path);

/* Without its major version. */
const char *package_path_stem(const char *path);

/* The path under which this version of the package goes: from 2 on, it has the major version. */
const char *package_path_for(const char *path, SemanticVersion version);

bool package_path_admits(const char *path, SemanticVersion version);
