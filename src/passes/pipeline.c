#include "ir/check.h"
#include "ir/copy.h"
#include "ir/tables/aliases.h"
#include "ir/text.h"
#include "passes/pass.h"
#include "passes/rules.h"

/* clang-format off */
static const Pass *const SEQ_PIPELINE[] = {
    &pass_inline, &pass_keep_assertions, &pass_form_multiply_adds, &pass_order_repeatable,
    &pass_simplify, &pass_remove_checks, &pass_simplify, &pass_hoist_checks,
    &pass_unflatten, &pass_differentiate, &pass_check_nans,
    &pass_scalarise_folds, &pass_accumulate_rows,
    &pass_find_summands, &pass_fuse, &pass_sink_folds, &pass_online_fold, &pass_split_contractions,
    &pass_guard_work, &pass_split_scans, &pass_guard_neutral,
    &pass_time_tile, &pass_split_edges, &pass_extract_cpu, &pass_simplify, &pass_collapse,
    &pass_schedule_cpu, &pass_scalarise, &pass_tabulate_invariants, &pass_vectorise,
    &pass_allocate_host, &pass_double_buffer, &pass_privatise,
    &pass_divide_by_invariants, &pass_simplify,
    NULL,
};

static const Pass *const GPU_PIPELINE[] = {
    &pass_inline, &pass_keep_assertions,
    &pass_approximate, &pass_form_multiply_adds, &pass_order_repeatable,
    &pass_simplify, &pass_remove_checks, &pass_simplify, &pass_hoist_checks,
    &pass_unflatten, &pass_differentiate, &pass_check_nans,
    &pass_interchange_folds, &pass_accumulate_rows,
    &pass_find_summands, &pass_fuse, &pass_sink_folds, &pass_online_fold, &pass_split_contractions,
    &pass_guard_work, &pass_split_scans, &pass_guard_neutral,
    &pass_perfect_stencils, &pass_extract_gpu, &pass_simplify, &pass_keep_on_device,
    &pass_split_edges, &pass_time_tile_gpu, &pass_schedule_gpu,
    &pass_lay_out, &pass_expose_transposes, &pass_stage_reads, &pass_simplify,
    &pass_confine_approximations, &pass_hold_rows, &pass_stage_blocks,
    &pass_allocate_device, &pass_double_buffer, &pass_privatise,
    &pass_fit_blocks, &pass_expand, &pass_simplify, &pass_group_accesses, &pass_narrow,
    NULL,
};
/* clang-format on */

static const struct {
    const char *name;
    const Pass *const *passes;
} PIPELINES[] = {{"seq", SEQ_PIPELINE}, {"gpu", GPU_PIPELINE}};

Pipeline pipeline_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(PIPELINES); i++) {
        if (!string_equal(name, PIPELINES[i].name))
            continue;
        Pipeline pipeline = {0};
        for (const Pass *const *pass = PIPELINES[i].passes; *pass; pass++)
            PUSH(pipeline, *pass);
        return pipeline;
    }
    fatal_error("there is no pipeline `%s`; choose seq or gpu", name);
}

Strings pipeline_names(void)
{
    Strings names = {0};
    for (int i = 0; i < COUNT_OF(PIPELINES); i++)
        PUSH(names, PIPELINES[i].name);
    return names;
}

const Pass *pass_named(const char *name)
{
    EACH (pipeline, pipeline_names())
        EACH (pass, pipeline_named(pipeline))
            if (string_equal(name, pass->name))
                return pass;
    return NULL;
}

Pipeline pipeline_of_passes(const char *names)
{
    Pipeline pipeline = {0};
    EACH (name, string_split(names, ", ")) {
        PUSH(pipeline, pass_named(name));
        if (!LAST(pipeline))
            fatal_error("there is no pass `%s`; try `kenaz dev --list-passes`", name);
    }
    return pipeline;
}

static const char *stage_of(const Program *program)
{
    return lore_name(lore_without_derived(program->lore));
}

Pipeline pipeline_from(Pipeline pipeline, const Program *program)
{
    EACH_INDEX (i, pipeline)
        if (pipeline.at[i]->gives && string_equal(pipeline.at[i]->gives, stage_of(program)))
            return DROP(pipeline, i + 1);
    return pipeline;
}

static int count_runs(Pipeline pipeline, const Pass *wanted)
{
    int runs = 0;
    EACH (pass, pipeline)
        runs += pass == wanted;
    return runs;
}

Strings pipeline_labels(Pipeline pipeline)
{
    Strings labels = {0};
    EACH (pass, pipeline) {
        int run = count_runs(TAKE(pipeline, labels.count + 1), pass);
        PUSH(labels,
             count_runs(pipeline, pass) > 1 ? format("%s:%d", pass->name, run) : pass->name);
    }
    return labels;
}

/* ---- Looking at programs ---- */

const Program *program_annotated(const Program *program, Tables annotations)
{
    const Lore *lore = lore_without_derived(program->lore);
    EACH (table, annotations)
        lore = lore_with(lore, table);
    bool ready = string_equal(lore_name(lore), lore_name(program->lore));
    return ready ? program : program_in_lore(program, lore);
}

const char *pipeline_dump(const Program *program, Tables annotations)
{
    return program_text(program_annotated(program, annotations));
}

/* Renaming would hide a variable that is bound twice, so the program is first checked as it is. */
void pipeline_check(const Program *program)
{
    const Lore *lore = lore_with(lore_without_derived(program->lore), &table_aliases);
    program_check(program);
    program_check(program_in_lore(program, lore));
}

/* ---- Running ---- */

const char *step_name(const PassRun *step)
{
    return step->pass ? step->pass->name : "input";
}

static const Program *run_pass(const Pass *pass, const Program *program)
{
    const char *takes = stage_of(program), *gives = pass->gives ? pass->gives : takes;
    if (pass->takes && !string_equal(pass->takes, takes))
        fatal_error("the pass %s takes the lore %s, not %s", pass->name, pass->takes, takes);
    program = pass->run(program);
    if (!string_equal(gives, stage_of(program)))
        internal_error("the pass gave the lore %s, not %s", stage_of(program), gives);
    return program;
}

static const Program *take_step(PassRun step, PassOptions options)
{
    activity = (struct Activity){step.label};
    step.rewrites_before = rule_control.applied;
    if (step.pass) {
        for (int i = options.observers.count - 1; i >= 0; i--)
            if (options.observers.at[i]->before)
                options.observers.at[i]->before(options.observers.at[i], &step);
        step.after = run_pass(step.pass, step.before);
    }
    EACH (observer, options.observers)
        if (observer->after)
            observer->after(observer, &step);
    if (options.check)
        pipeline_check(step.after);
    activity = (struct Activity){0};
    return step.after;
}

const Program *pipeline_run(Pipeline pipeline, const Program *program, PassOptions options)
{
    Strings labels = pipeline_labels(pipeline);
    take_step((PassRun){.label = "input", .after = program}, options);
    EACH_INDEX (i, pipeline)
        program = take_step((PassRun){i + 1, pipeline.at[i], labels.at[i], program}, options);
    return program;
}
