/* Whole files, and the files that are built into the compiler. */
#pragma once

#include "support/diagnostic.h"

#include <sys/types.h>

/* The file's bytes, or false with errno set. */
bool file_read(const char *path, Text *contents);

/* The contents of a text file, without a byte-order mark and with a line feed in every line end. */
const Source *source_of(const char *path, Text contents);

/* Likewise from the file, or null with errno set. */
const Source *source_read(const char *path);

/* Likewise, but that it cannot be read is a fatal error. */
const Source *source_require(const char *path);

/* Replaces the file in one step, so that a failure leaves the old contents whole. */
void file_write(const char *path, const char *bytes, size_t length);

/* Its two halves, for files that must change together or have other permissions. */
typedef struct {
    const char *path;
    const char *temporary; /* null for a device or a pipe, which is written at once */
} PendingFile;

PendingFile draft_write(const char *path, const char *bytes, size_t length, mode_t mode);
void draft_commit(PendingFile draft);

/* Makes the directory and its parents. */
void directory_make(const char *path);

/* The names in it, in order, without `.` and `..`. */
Strings directory_list(const char *path);

/* The files with this ending at any depth, but for hidden ones and those behind links. */
Strings files_under(const char *directory, const char *ending);

/* What a command's operand stands for: the `.fut` files under a directory or a link to one, or else
 * the path itself. */
Strings programs_at(const char *path);

/* A link to a directory is not one. */
bool is_directory(const char *path);

/* The path of `name` as the file at `path` means it: from its own directory, unless absolute. */
const char *path_beside(const char *path, const char *name);

/* Without `.`, and without `..` except at the start. */
const char *normal_path(const char *path);

const char *path_without_extension(const char *path);

/* The text of a file of the prelude or the runtime, by its path in the source tree, or null. */
const char *embedded_file(const char *path);
