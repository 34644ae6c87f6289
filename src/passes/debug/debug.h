/* The observers of the pass driver: ways to see what passes do, and to catch one that is wrong. */
#pragma once

#include "passes/pass.h"

/* ---- Dumps ---- */

/* What to show of a program. */
typedef struct {
    Tables annotations;   /* derived tables */
    const char *function; /* by its own name or its entry point's; null for all */
} DumpOptions;

bool function_has_name(const Function *function, const char *name);
const Program *program_viewed(const Program *program, DumpOptions view);

/* Steps are chosen by label ("simplify:2"), by pass ("simplify"), or as "all". */
bool step_is_chosen(Strings choices, const char *label);

/* A choice that fits no step of the pipeline is a fatal error. */
void require_steps(Strings choices, Pipeline pipeline);

/* These print to standard output: the program before or after the chosen steps, or what each
 * changed. */
Observer *observe_dumps(DumpOptions view, Strings before, Strings after);
Observer *observe_differences(DumpOptions view, Strings steps);

/* Writes NN-pass.kir for the input and every pass. */
Observer *observe_dump_files(DumpOptions view, const char *directory);

/* Writes the graph of the first run of `fuse`. */
Observer *observe_fusion_graph(const char *path, void (*write)(const char *path, const char *text));

/* ---- The page ---- */

/* Collects a column of IR for the input and every pass that changes it. */
Observer *observe_page(const char *function);

/* Adds a column of generated code. */
void page_add_code(Observer *page, const char *title, const char *code);

/* What a profile says of a line of source. */
typedef struct {
    int line;
    double share;                /* of the time, in percent */
    const char *label, *details; /* beside the line, and on hovering over that */
} LineNote;

typedef VEC(LineNote) LineNotes;

/* Has the page ask for the notes of each file that it shows. */
void page_annotate(Observer *page, LineNotes (*notes_of)(const void *context, const char *path),
                   const void *context);

/* One self-contained HTML file. */
const char *page_text(Observer *page, const char *title);

/* ---- Time ---- */

/* Prints a row to standard error for each step. The clock starts now, so that the first row is the
 * front end's. */
Observer *observe_times(void);

/* Adds a row for the time since the last, and then the total. */
void times_add(Observer *times, const char *label);
void times_finish(Observer *times);

/* ---- Faults ---- */

/* Says what is wrong with a program, or gives null. It may also fail, with the same meaning. */
typedef struct Judge {
    const char *(*complaint)(struct Judge *judge, const Program *program);
} Judge;

/* Checks and judges the program after every pass. The first that fails is an internal error, which
 * names the rewrite that is to blame. */
Observer *observe_validity(Judge *judge);

typedef struct {
    Pipeline pipeline;
    const Program *input;
    PassOptions options;
    void (*finish)(void *context, const Program *program); /* takes the result */
    void *context;
    /* For the command that reproduces a fault: the options that matter to a pass, and the command
     * that does what `finish` does. */
    Strings pass_arguments, finish_command;
    const char *fault_path; /* for the IR that shows a fault; if null, a temporary file */
} Compilation;

/* Runs the pipeline and finishes. An internal error is traced back to the first pass whose result
 * the checker rejects, if there is one. The input of the guilty step is saved as a `.kir` file, and
 * the error says how to reproduce it from there. */
const Program *compilation_run(Compilation compilation);
