/* The files that a command writes, which must not be the user's sources. */
#pragma once

#include "support/text.h"

bool looks_like_source(const char *path);
bool is_same_file(const char *path, const char *other);

/* Refuses, before any work is done for it, a path that is one of the inputs or will not do
 * otherwise. Any of the paths may be null. */
void output_check(const char *path, Strings inputs);

/* Writes a file, or to standard output if the path is "-". */
void output_write(const char *path, const char *text);
