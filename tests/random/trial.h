/* Holding one program to what the evaluator gives before any pass has run. */
#pragma once

#include "generate.h"

typedef struct {
    Strings pipelines;    /* to check and evaluate after every pass, on the small input */
    Strings backends;     /* to compile for and run on both inputs */
    const char *runner;   /* what executables run under */
    const char *peer;     /* another implementation's command to run a file, or null */
    const char *compiler; /* the path of `kenaz` */
    const char *scratch;  /* a directory */
    int64_t seconds;      /* after which an executable counts as hanging */
    bool risky;           /* programs may fail */
    bool schedules;       /* they have random schedules, which `compiler` must follow */
} Examiners;

/* With a null stage, there is no fault. */
typedef struct {
    const char *stage; /* "front end", a pass, "compiler", a back end or "peer" */
    const char *message;
    Scale scale;
} Fault;

Fault samples_try(Samples samples, const Examiners *examiners);
