/* Passes, and the driver that runs them. It checks the IR, and shows each step to observers
 * (debug/debug.h), so that no pass has any code for dumps, timing or validation. */
#pragma once

#include "ir/lore.h"

typedef struct {
    const char *name;
    /* Lores as lore_name spells them. A null `takes` is any lore, and a null `gives` the same one.
     * Derived tables are no part of either. */
    const char *takes, *gives;
    const Program *(*run)(const Program *program);
} Pass;

typedef VEC(const Pass *) Pipeline;

extern const Pass pass_inline, pass_simplify, pass_remove_checks, pass_hoist_checks, pass_fuse;
extern const Pass pass_keep_assertions, pass_guard_work, pass_differentiate, pass_check_nans;
extern const Pass pass_approximate, pass_confine_approximations;
extern const Pass pass_form_multiply_adds, pass_find_summands;
extern const Pass pass_interchange_folds, pass_accumulate_rows, pass_extract_cpu, pass_extract_gpu;
extern const Pass pass_scalarise_folds, pass_scalarise, pass_tabulate_invariants;
extern const Pass pass_order_repeatable, pass_split_scans, pass_guard_neutral;
extern const Pass pass_split_edges, pass_lay_out, pass_keep_on_device, pass_hold_rows,
    pass_stage_blocks, pass_fit_blocks;
extern const Pass pass_time_tile, pass_split_contractions, pass_collapse, pass_unflatten,
    pass_sink_folds, pass_online_fold, pass_schedule_cpu, pass_vectorise, pass_divide_by_invariants;
extern const Pass pass_perfect_stencils, pass_time_tile_gpu, pass_expose_transposes,
    pass_schedule_gpu, pass_stage_reads, pass_group_accesses, pass_narrow;
extern const Pass pass_allocate_host, pass_allocate_device, pass_double_buffer, pass_privatise,
    pass_expand;

/* "seq" or "gpu". Any other name is a fatal error. */
Pipeline pipeline_named(const char *name);
Strings pipeline_names(void);

/* Null if no pipeline has it. */
const Pass *pass_named(const char *name);

/* From a comma-separated list of pass names, which may be empty. */
Pipeline pipeline_of_passes(const char *names);

/* What is left of a pipeline for a program that is part of the way through it: the passes from
 * where its lore is reached. */
Pipeline pipeline_from(Pipeline pipeline, const Program *program);

/* For each pass, the label of its step. */
Strings pipeline_labels(Pipeline pipeline);

/* One pass over the program. Step 0 has no pass and no `before`: it gives the input. */
typedef struct {
    int number;
    const Pass *pass;
    const char *label; /* "input", "fuse", or for a pass that runs more than once, "simplify:2" */
    const Program *before, *after;
    int64_t rewrites_before; /* how many rules had been applied (rules.h) */
} PassRun;

/* The pass's name, or "input". */
const char *step_name(const PassRun *step);

/* Either hook may be null. An observer is usually the first member of a larger struct. */
typedef struct Observer {
    void (*before)(struct Observer *observer, const PassRun *step);
    void (*after)(struct Observer *observer, const PassRun *step); /* and before the checker */
} Observer;

typedef struct {
    bool check;                /* run the checker on the input and after every pass */
    VEC(Observer *) observers; /* the first is nearest to the pass, on both sides */
} PassOptions;

const Program *pipeline_run(Pipeline pipeline, const Program *program, PassOptions options);

/* The checker, with the rules of consumption. */
void pipeline_check(const Program *program);

/* The program with exactly these derived tables, and that as text. */
const Program *program_annotated(const Program *program, Tables annotations);
const char *pipeline_dump(const Program *program, Tables annotations);
