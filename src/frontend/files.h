/* The files of a program, and what can be said of them without checking types. */
#pragma once

#include "frontend/syntax/ast.h"

bool path_in_prelude(const char *path);

/* The file that a MODULE_IMPORT names. */
const char *import_path(const ModuleTerm *import);

/* A file, or one of the prelude. Null, with errno set, if there is none. */
const Source *source_find(const char *path);

/* That it cannot be read is a user error at the importer, or without one a fatal error. */
const Source *source_imported(const char *path, Location importer);

typedef struct {
    const Source *source;
    Declarations declarations;
} ParsedFile;

typedef VEC(ParsedFile) ParsedFiles;

/* The file and all that it imports, but for the prelude. Each comes after its own imports. */
ParsedFiles files_parse(const char *path);

/* Of values and types, at the top level and in modules. */
Declarations file_definitions(ParsedFile file);

/* Its terms of the kind MODULE_IMPORT. */
typedef VEC(const ModuleTerm *) Imports;
Imports file_imports(ParsedFile file);

/* An MD5 of their tokens, which comments and layout do not change. */
const char *files_hash(ParsedFiles files);
