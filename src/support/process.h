/* Other programs. They start from an argument vector, never through a shell. */
#pragma once

#include "support/text.h"

#include <sys/types.h>

typedef struct {
    const char *name;
    const char *task; /* what it is doing, in a pool */
    pid_t id;
    int output_file, errors_file;
    int socket; /* of a conversation */
    Text unread;
    /* Once it has finished: */
    int status; /* its exit status, or 128 plus the signal that ended it */
    Text output, errors;
} Process;

/* The path of this very program. */
const char *process_own_path(void);

/* Runs a program, found through PATH, to its end. Unless `seconds` is 0, it is killed after that
 * long. That it cannot be started is a fatal error. */
Process *process_run(Strings arguments, Text input, int seconds);

/* ---- Several at once ---- */

typedef VEC(Process *) Pool;

/* How many processes this one's affinity and control group let it keep busy. */
int cores_available(void);

void pool_start(Pool *pool, Strings arguments, Text input, const char *task);

/* Takes out whichever finishes first. No child outside the pool may be running. */
Process *pool_wait(Pool *pool);

/* ---- Copies of this process ---- */

/* Runs `work` in a copy, which reads nothing, and whose failure ends it. Its `socket` becomes
 * readable when it has ended. Collect it with process_close, or stop it with process_stop. */
Process *process_fork(void (*work)(void *), void *argument);
void process_stop(Process *process);

/* ---- Conversations, a line at a time ---- */

/* Seconds since some fixed moment. */
double clock_seconds(void);

Process *process_open(Strings arguments);

/* To a program that has ended, this does nothing. */
void process_send(Process *process, const char *text);

/* The next line, without its end. It is null if the program has ended, or has been killed because
 * the clock passed the deadline, which may be infinite. */
const char *process_receive(Process *process, double deadline);

/* Ends its input, and waits for it. */
void process_close(Process *process);
