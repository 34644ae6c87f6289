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
    struct Cleanup *_Atomic next;
} Cleanup;

static Cleanup *_Atomic cleanups;
static bool is_arranged;
static const char *scratch_directory;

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

/* A signal that the parent has us ignore, as nohup does, stays ignored, and one that has a handler
 * keeps it. */
static void arrange_sweeping(void)
{
    is_arranged = true;
    atexit(sweep);
    EACH (number, LIST(Ints, SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ)) {
        struct sigaction before, action = {.sa_handler = sweep_and_die};
        if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(number, &action, NULL);
    }
}

static void add(Cleanup cleanup)
{
    if (!is_arranged)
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

void cleanup_remove_child(pid_t id)
{
    Cleanup *_Atomic *link = &cleanups;
    while (*link && (*link)->child != id)
        link = &(*link)->next;
    if (*link)
        *link = (*link)->next;
}

void cleanup_disown(void)
{
    cleanups = NULL;
    scratch_directory = NULL;
    EACH (number, LIST(Ints, SIGINT, SIGTERM))
        sigaction(number, &(struct sigaction){.sa_handler = sweep_and_die}, NULL);
}

static volatile sig_atomic_t *interrupt_flag;

static void note_interrupt(int number)
{
    (void)number;
    *interrupt_flag = true;
}

void interrupts_catch(volatile sig_atomic_t *flag)
{
    interrupt_flag = flag;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, NULL);
}

const char *scratch_path(const char *name)
{
    if (!scratch_directory) {
        const char *parent = getenv("TMPDIR");
        parent = parent && *parent ? parent : "/tmp";
        char *made = mkdtemp((char *)format("%s/kenaz-XXXXXX", parent));
        if (!made)
            fatal_error("cannot make a directory in %s: %s; set TMPDIR", parent, strerror(errno));
        scratch_directory = cleanup_add_path(made);
    }
    return format("%s/%s", scratch_directory, name);
}
