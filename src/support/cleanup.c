#include "support/cleanup.h"

#include "support/diagnostic.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Cleanup {
    const char *tree, *empty_directory; /* one of these, or else a child */
    pid_t child;
    const struct Cleanup *next;
} Cleanup;

static const Cleanup *_Atomic cleanups;

/* Follows no links. It runs in a signal handler, and so cannot use opendir, which allocates. */
static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int directory = openat(parent, name, O_DIRECTORY | O_NOFOLLOW);
    if (directory < 0)
        return;
    _Alignas(struct dirent64) char block[2048];
    for (ssize_t length; (length = getdents64(directory, block, sizeof block)) > 0;) {
        for (const char *at = block; at < block + length;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_tree(directory, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

/* The children go first, since they may be writing the files. */
static void sweep(void)
{
    for (const Cleanup *cleanup = cleanups; cleanup; cleanup = cleanup->next)
        if (cleanup->child && waitpid(cleanup->child, NULL, WNOHANG) == 0) {
            kill(cleanup->child, SIGTERM);
            waitpid(cleanup->child, NULL, 0);
        }
    for (const Cleanup *cleanup = cleanups; cleanup; cleanup = cleanup->next)
        if (cleanup->tree)
            remove_tree(AT_FDCWD, cleanup->tree);
        else if (cleanup->empty_directory)
            rmdir(cleanup->empty_directory);
}

static void sweep_and_die(int number)
{
    sweep();
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that the parent has us ignore, as nohup does, stays ignored. */
static void arrange_sweeping(void)
{
    atexit(sweep);
    EACH (number, LIST(Ints, SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ)) {
        struct sigaction before, action = {.sa_handler = sweep_and_die};
        if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(number, &action, NULL);
    }
}

static void add(Cleanup cleanup)
{
    if (!cleanups)
        arrange_sweeping();
    cleanup.next = cleanups;
    cleanups = duplicate(&cleanup, sizeof cleanup);
}

const char *cleanup_add_path(const char *path)
{
    add((Cleanup){.tree = path});
    return path;
}

void cleanup_add_empty_directory(const char *path)
{
    add((Cleanup){.empty_directory = path});
}

void cleanup_add_child(pid_t id)
{
    add((Cleanup){.child = id});
}

const char *scratch_path(const char *name)
{
    static const char *directory;
    if (!directory) {
        const char *parent = getenv("TMPDIR");
        parent = parent && *parent ? parent : "/tmp";
        char *made = mkdtemp((char *)format("%s/kenaz-XXXXXX", parent));
        if (!made)
            fatal_error("cannot make a directory in %s: %s; set TMPDIR", parent, strerror(errno));
        directory = cleanup_add_path(made);
    }
    return format("%s/%s", directory, name);
}
