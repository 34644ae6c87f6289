#include "support/process.h"

#include "runtime/quota.h"
#include "support/cleanup.h"
#include "support/diagnostic.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

const char *process_own_path(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    if (length < 0)
        fatal_error("cannot read /proc/self/exe: %s", strerror(errno));
    return string_copy(path, (size_t)length);
}

/* The standard streams are files in memory, which unlike pipes never fill up and block. */
static int memory_file(Text contents)
{
    int file = memfd_create("kenaz", MFD_CLOEXEC);
    for (size_t done = 0; file >= 0 && done < contents.length;) {
        ssize_t written = pwrite(file, contents.bytes + done, contents.length - done, (off_t)done);
        file = written < 0 ? -1 : file;
        done += (size_t)written;
    }
    if (file < 0)
        fatal_error("cannot make a temporary file: %s", strerror(errno));
    return file;
}

static Text drain(int file)
{
    Text text = {0};
    char block[1 << 16];
    for (ssize_t n; (n = pread(file, block, sizeof block, (off_t)text.length)) > 0;)
        text_write(&text, block, (size_t)n);
    close(file);
    return text;
}

/* Gives an error number. Signals wait until the child is listed for cleanup, or an interrupt could
 * leave it running. */
static int spawn_with_cleanup(pid_t *id, Strings arguments,
                              const posix_spawn_file_actions_t *actions)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &usual);
    PUSH(arguments, NULL);
    int error = posix_spawnp(id, arguments.at[0], actions, &attributes, (char *const *)arguments.at,
                             environ);
    posix_spawnattr_destroy(&attributes);
    if (!error)
        cleanup_add_child(*id);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return error;
}

/* Closes `input`. */
static Process *spawn(Strings arguments, int input, int output)
{
    int streams[] = {input, output, memory_file((Text){0})};
    Process *process = NEW(Process, arguments.at[0], .output_file = -1, .errors_file = streams[2]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < COUNT_OF(streams); i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    int error = spawn_with_cleanup(&process->id, arguments, &actions);
    posix_spawn_file_actions_destroy(&actions);
    close(input);
    if (error)
        fatal_error("cannot run %s: %s", process->name, strerror(error));
    return process;
}

static Process *process_start(Strings arguments, Text input)
{
    int output = memory_file((Text){0});
    Process *process = spawn(arguments, memory_file(input), output);
    process->output_file = output;
    return process;
}

static void collect(Process *process, int status)
{
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    cleanup_remove_child(process->id);
    process->errors = drain(process->errors_file);
    if (process->output_file >= 0)
        process->output = drain(process->output_file);
}

static int process_wait_any(Process *const *processes, int count)
{
    for (;;) {
        int status;
        pid_t id = waitpid(count == 1 ? processes[0]->id : -1, &status, 0);
        if (id < 0 && errno != EINTR)
            fatal_error("cannot wait for %s: %s", processes[0]->name, strerror(errno));
        for (int i = 0; i < count; i++) {
            if (processes[i]->id == id) {
                collect(processes[i], status);
                return i;
            }
        }
    }
}

static volatile sig_atomic_t overdue_process;

static void kill_overdue(int number)
{
    (void)number;
    kill(overdue_process, SIGKILL);
}

Process *process_run(Strings arguments, Text input, int seconds)
{
    Process *process = process_start(arguments, input);
    overdue_process = process->id;
    signal(SIGALRM, kill_overdue);
    alarm((unsigned)seconds);
    process_wait_any(&process, 1);
    if (alarm(0) == 0 && seconds > 0 && process->status == 128 + SIGKILL)
        text_format(&process->errors, "killed after %d seconds\n", seconds);
    return process;
}

int cores_available(void)
{
    return (int)kz_usable_cpus();
}

void pool_start(Pool *pool, Strings arguments, Text input, const char *task)
{
    PUSH(*pool, process_start(arguments, input));
    LAST(*pool)->task = task;
}

Process *pool_wait(Pool *pool)
{
    int position = process_wait_any(pool->at, pool->count);
    Process *finished = pool->at[position];
    pool->at[position] = LAST(*pool);
    TRUNCATE(*pool, pool->count - 1);
    return finished;
}

/* ---- Copies ---- */

static _Noreturn void work_as_copy(const Process *self, void (*work)(void *), void *argument)
{
    cleanup_disown();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(memory_file((Text){0}), STDIN_FILENO);
    dup2(self->output_file, STDOUT_FILENO);
    dup2(self->errors_file, STDERR_FILENO);
    Failure failure = attempt(work, argument);
    fputs(failure.message, stderr);
    exit((int)failure.status);
}

Process *process_fork(void (*work)(void *), void *argument)
{
    int ends[2];
    Process *process = NEW(Process, "kenaz", .output_file = memory_file((Text){0}),
                           .errors_file = memory_file((Text){0}));
    fflush(NULL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (process->id = fork()) < 0)
        fatal_error("cannot start a process: %s", strerror(errno));
    if (process->id == 0)
        work_as_copy(process, work, argument);
    cleanup_add_child(process->id);
    close(ends[1]);
    process->socket = ends[0];
    return process;
}

void process_stop(Process *process)
{
    kill(process->id, SIGTERM);
    process_close(process);
}

/* ---- Conversations ---- */

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Unlike a pipe, a socket can be written to without the risk of SIGPIPE. */
Process *process_open(Strings arguments)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fatal_error("cannot run %s: %s", arguments.at[0], strerror(errno));
    Process *process = spawn(arguments, ends[1], ends[1]);
    process->socket = ends[0];
    return process;
}

void process_send(Process *process, const char *text)
{
    for (ssize_t sent = 0; sent >= 0 && *(text += sent);)
        sent = send(process->socket, text, strlen(text), MSG_NOSIGNAL);
}

static bool speaks_before(const Process *process, double deadline)
{
    for (double left; (left = deadline - clock_seconds()) > 0;)
        if (poll(&(struct pollfd){process->socket, POLLIN}, 1, 1 + 1000 * fmin(left, 3600)) > 0)
            return true;
    return false;
}

const char *process_receive(Process *process, double deadline)
{
    Text *unread = &process->unread;
    const char *end;
    while (!(end = memchr(text_string(unread), '\n', unread->length))) {
        if (!speaks_before(process, deadline)) {
            kill(process->id, SIGKILL);
            return NULL;
        }
        char block[1 << 16];
        ssize_t length = read(process->socket, block, sizeof block);
        if (length <= 0)
            return NULL;
        text_write(unread, block, (size_t)length);
    }
    size_t taken = (size_t)(end + 1 - unread->bytes);
    const char *line = string_copy(unread->bytes, taken - 1);
    *unread = (Text){unread->bytes + taken, unread->length - taken, unread->capacity - taken};
    return line;
}

void process_close(Process *process)
{
    shutdown(process->socket, SHUT_WR);
    process_wait_any(&process, 1);
    close(process->socket);
}
