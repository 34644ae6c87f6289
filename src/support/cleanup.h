/* What must not outlive the process: temporary files, and the programs that it has started. They
 * go when it exits, for whatever reason, and when it is interrupted. */
#pragma once

#include <sys/types.h>

/* The file or directory need not exist yet, nor still. Gives `path`. */
const char *cleanup_add_path(const char *path);

/* Goes only if it is empty once all that was added later has gone. */
void cleanup_add_empty_directory(const char *path);

/* The child is stopped unless it has been waited for. */
void cleanup_add_child(pid_t id);

/* A path in a private directory under TMPDIR. */
const char *scratch_path(const char *name);
