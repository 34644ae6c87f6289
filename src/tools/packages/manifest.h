/* The file futhark.pkg. Its comments survive being read and written again. */
#pragma once

#include "support/diagnostic.h"
#include "tools/packages/version.h"

/* The lines above a line, and the one at its end or null. */
typedef struct {
    Strings above;
    const char *beside;
} Comments;

typedef struct {
    const char *path;
    SemanticVersion version; /* the oldest that will do */
    const char *commit;      /* that the version must have, or null */
    Comments comments;
} Requirement;

typedef VEC(Requirement) Requirements;

typedef struct {
    const char *path; /* of the package that it defines, or null */
    Requirements requirements;
    Comments at_package, at_require, at_close, at_end;
} Manifest;

/* A malformed one is a user error. */
Manifest manifest_parse(const Source *source);
const char *manifest_text(const Manifest *manifest);

/* Null if there is none for this path. */
Requirement *requirement_of(Requirements requirements, const char *path);
