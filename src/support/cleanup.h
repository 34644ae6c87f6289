/* What must not outlive the process: temporary files, and the programs that it has started. They
 * go when it exits, for whatever reason, and when it is interrupted. */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* The file or directory need not exist yet, nor still. Gives `path`. */
const char *cleanup_add_path(const char *path);

/* Goes only if it is empty once all that was added later has gone. */
void cleanup_add_empty_directory(const char *path);

/* The child is stopped unless it has been waited for. */
void cleanup_add_child(pid_t id);
void cleanup_remove_child(pid_t id);

/* In a copy of the process: what the original has added is left to the original. */
void cleanup_disown(void);

/* From now on Ctrl-C only sets this flag, and breaks off a wait for input. */
void interrupts_catch(volatile sig_atomic_t *flag);

/* A path in a private directory under TMPDIR. */
const char *scratch_path(const char *name);
