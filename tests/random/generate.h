/* Well-typed Futhark programs, with inputs. */
#pragma once

#include "choices.h"

/* Small inputs have sizes up to 5. Large ones have some either side of a warp or a block. */
typedef enum { SCALE_SMALL, SCALE_LARGE, SCALE_COUNT } Scale;

/* Only a risky program can fail. A smooth one is a function of f64s, with an assertion that its
 * derivative is the same forwards, in reverse, and by finite differences. A portable one
 * means the same to other implementations. */
typedef enum { FLAVOUR_PLAIN, FLAVOUR_RISKY, FLAVOUR_SMOOTH, FLAVOUR_PORTABLE } Flavour;

typedef struct {
    Strings params;                 /* as `(name: type)` */
    Strings arguments[SCALE_COUNT]; /* in the text format */
    Strings results;                /* the names that `binding` binds */
    Ints reordered;                 /* for each of them, whether it need only be close */
    const char *binding;
    Strings declarations;
    Flavour flavour;
} Sample;

typedef VEC(Sample) Samples;

typedef struct {
    Flavour flavour;
    int fuel;             /* a program's size grows with it */
    bool is_scheduled;    /* it is mostly nests, and has random schedules (schedules.h) */
    const char *favoured; /* rows that hold this text are tried first half the time; or null */
} SampleOptions;

/* The names of its parameters and results end in `suffix`. */
Sample sample_generate(Choices *choices, const char *suffix, SampleOptions options);

/* One `main` that takes all their parameters and gives all their results, since to start a C
 * compiler or a device costs far more than a sample does. */
const char *samples_program(Samples samples);
const char *samples_input(Samples samples, Scale scale);
