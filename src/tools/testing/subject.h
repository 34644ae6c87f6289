/* A program that is compiled to a server and run on its cases. Whatever goes wrong is a fatal
 * error, after which the next case can still be tried. */
#pragma once

#include "tools/testing/suite.h"

typedef struct Subject {
    const Suite *suite;
    const char *path;
    Server *server;
    struct Subject *oracle; /* null until an `auto output` needs it */
} Subject;

/* For the suite's back end, runner and options. */
Subject *subject_new(const Suite *suite, const char *path);

/* The same executable, as another server with further options. */
Subject *subject_with(const Subject *subject, Strings options);

void require_status(const Process *process, int status, const char *what);

void subject_stop(Subject *subject);

/* A case's input or output, unless it is a script. */
Text case_bytes(const char *program, TestData data);

/* An entry point with a case's arguments, which can be run again and again. */
typedef struct {
    Server *server;
    const char *entry;
    Prototype prototype;
    Remotes arguments;
    const char *copy; /* a file with the arguments that it consumes, if it is to run again */
    Remotes result;   /* of the latest run: one or none */
    bool has_run;
} Invocation;

/* Drops whatever earlier cases left in the server, and starts the suite's timeout. */
Invocation *invocation_new(Subject *subject, const TestCase *test, bool repeats);

typedef struct {
    const char *error; /* if the program failed */
    int64_t microseconds;
    Strings log;
} RunOutcome;

/* Readies it for another run, as running does itself if need be. */
void invocation_reset(Invocation *invocation);

RunOutcome invocation_try(Invocation *invocation);

/* Likewise, and it must succeed. */
RunOutcome invocation_run(Invocation *invocation);

/* What the case must give: its `output`, or what the c back end gives. */
Dataset subject_expectation(Subject *subject, const TestCase *test);

void require_results(Dataset results, Dataset expected);

/* Holds the latest result to the case, if that expects any. */
void subject_check(Subject *subject, const TestCase *test, const Invocation *invocation);
