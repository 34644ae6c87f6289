/* `kenaz dev`: each option that looks at the passes adds an observer to the driver. */
#include "backends/generate.h"
#include "cli/command.h"
#include "driver/evaluation.h"
#include "driver/passes.h"
#include "ir/target.h"
#include "ir/text.h"
#include "passes/rules.h"
#include "support/ambient.h"
#include "support/remarks.h"
#include "tools/profile/profile.h"

#include <stdio.h>

static const char *pipeline_name, *pass_names, *dump_dir, *html_path, *graph_path, *input_path;
static const char *entry_name = "main", *profile_path;
static Backend target = BACKEND_OPENCL;
static Strings annotations, dumps_before, dumps_after;
static DumpOptions view;
static int64_t fuel = INT64_MAX;
static bool list_passes, differences, trace_rules;

static bool take_gpu_backend(void *backend, const char *name)
{
    return backend_find(name, backend) && backend_is_gpu(*(Backend *)backend);
}

static const KzOption OPTIONS[] = {
    {0, "pipeline", "seq|gpu", kz_take_text, &pipeline_name,
     "Run the passes of `kenaz c`, or of `kenaz opencl`"},
    {0, "target", "BACKEND", take_gpu_backend, &target, "Run them for `opencl`, `cuda` or `hip`"},
    {0, "passes", "A,B,C", kz_take_text, &pass_names, "Run these passes, after any pipeline"},
    {0, "list-passes", NULL, kz_take_flag, &list_passes, "List the pipelines and rewrite rules"},
    {0, "annotate", "A,B", take_list, &annotations,
     "Show these analyses: access, aliases, ranges, wise"},
    {0, "function", "NAME", kz_take_text, &view.function, "Show this function alone"},
    {0, "dump-before", "PASS[:N]", take_list, &dumps_before,
     "Print the IR before a pass, its Nth run, or `all`"},
    {0, "dump-after", "PASS[:N]", take_list, &dumps_after, "Likewise after it"},
    {0, "diff", NULL, kz_take_flag, &differences, "Print only what those passes, or all, changed"},
    {0, "dump-dir", "DIR", kz_take_text, &dump_dir, "Write NN-pass.kir after each pass"},
    {0, "html", "FILE", kz_take_text, &html_path, "Write a page with a column for each pass"},
    {0, "profile", "FILE", kz_take_text, &profile_path, "Show this profile's times on that page"},
    {0, "fusion-graph", "FILE", kz_take_text, &graph_path,
     "Write the nests before and after fusion, for Graphviz"},
    {0, "trace-rules", NULL, kz_take_flag, &trace_rules, "Print every rewrite"},
    {0, "fuel", "N", kz_take_count, &fuel, "Make only the first N rewrites"},
    {0, "validate", "INPUT", kz_take_text, &input_path,
     "Name the rewrite that changes the result for this input"},
    {'e', "entry", "NAME", kz_take_text, &entry_name, "Validate this function instead of main"},
    {0},
};

static int print_passes(void)
{
    EACH (name, pipeline_name ? LIST(Strings, pipeline_name) : pipeline_names()) {
        Pipeline pipeline = pipeline_named(name);
        Strings labels = pipeline_labels(pipeline);
        printf("Pipeline %s:\n", name);
        EACH_INDEX (i, pipeline) {
            const Pass *pass = pipeline.at[i];
            printf("  %02d %-20s %s%s%s\n", i + 1, labels.at[i], pass->takes ?: "any lore",
                   pass->gives ? " -> " : "", pass->gives ?: "");
        }
    }
    printf("Rules:\n  %s\n", string_join(rule_names(), "\n  "));
    return STATUS_OK;
}

static Tables tables_named(Strings names)
{
    Tables tables = {0};
    EACH (name, names) {
        const Table *table = vocabulary_table(vocabulary_standard(), name);
        if (!table)
            fatal_error("there is no analysis `%s`; try `kenaz dev --help`", name);
        if (table->derived) /* the others are shown wherever a program has them */
            PUSH(tables, table);
    }
    return tables;
}

static void require_function(const Program *program, const char *name)
{
    Text known = {0};
    EACH (function, program->functions) {
        if (function_has_name(function, name))
            return;
        text_format(&known, " %s", function->name);
    }
    fatal_error("there is no function `%s`; the program has:%s", name, text_string(&known));
}

/* ---- Observers ---- */

static Observer *page;
static const char *program_path;
static const Profile *profile;
static Compilation compilation;

static void print_application(Application application)
{
    printf("[%s] %s", activity.pass, application_text(application));
}

/* Whether something takes the place of the final IR. */
static bool shows_steps(void)
{
    return dumps_before.count > 0 || dumps_after.count > 0 || differences || dump_dir ||
           html_path || graph_path || trace_rules || input_path ||
           passes_report(chosen_options().passes);
}

static void add_observers(Compilation *c)
{
    Strings chosen = CONCAT(dumps_before, dumps_after);
    require_steps(chosen, c->pipeline);
    if (differences)
        PUSH(c->options.observers,
             observe_differences(view, chosen.count > 0 ? chosen : LIST(Strings, "all")));
    else
        PUSH(c->options.observers, observe_dumps(view, dumps_before, dumps_after));
    if (dump_dir)
        PUSH(c->options.observers, observe_dump_files(view, dump_dir));
    if (input_path) {
        PUSH(c->options.observers, observe_validity(judge_by_results(entry_name, input_path)));
        PUSH(c->pass_arguments, format("--validate=%s", input_path));
        if (!string_equal(entry_name, "main"))
            PUSH(c->pass_arguments, format("--entry=%s", entry_name));
    }
    if (graph_path) {
        require_steps(LIST(Strings, pass_fuse.name), c->pipeline);
        PUSH(c->options.observers, observe_fusion_graph(graph_path, output_write));
    }
    if (html_path)
        PUSH(c->options.observers, page = observe_page(view.function));
    if (profile)
        profile_annotate(profile, page);
    rule_control.watch = trace_rules ? print_application : NULL;
}

/* Passes may choose differently for another target, so they run again, unobserved. */
static const char *cuda_kernels(void)
{
    const Target target = current_target;
    const struct RuleControl control = rule_control;
    const bool remarking = ambient->remarks_wanted;
    target_use_cuda();
    rule_control.applied = 0;
    rule_control.watch = NULL;
    ambient->remarks_wanted = false;
    const Program *program =
        pipeline_run(compilation.pipeline, compilation.input, (PassOptions){0});
    const char *kernels = backend_generated_code(program, BACKEND_CUDA).kernels;
    current_target = target;
    rule_control = control;
    ambient->remarks_wanted = remarking;
    return kernels;
}

static void write_page(const Program *program)
{
    if (pipeline_name && !pass_names) {
        bool on_cpu = string_equal(pipeline_name, "seq");
        GeneratedCode code = backend_generated_code(program, on_cpu ? BACKEND_C : target);
        if (code.kernels)
            page_add_code(page, target == BACKEND_OPENCL ? "OpenCL" : "Kernels", code.kernels);
        if (code.kernels && target == BACKEND_OPENCL)
            page_add_code(page, "CUDA", cuda_kernels());
        page_add_code(page, "C", code.host);
    }
    output_write(html_path, page_text(page, program_path));
}

static void finish(void *context, const Program *program)
{
    (void)context;
    if (html_path)
        write_page(program);
    if (input_path)
        puts("No pass changes the result.");
    if (!shows_steps())
        fputs(program_text(program_viewed(program, view)), stdout);
}

static int dev(Strings operands)
{
    if (list_passes)
        return print_passes();
    program_path = sole_operand(operands);
    if (profile_path && !html_path)
        fatal_error("--profile needs --html=FILE, where its times are shown");
    profile = profile_path ? profile_of_program(profile_path, program_path) : NULL;
    if (!pipeline_name && !pass_names && shows_steps())
        pipeline_name = profile && profile_is_of_cpu(profile) ? "seq" : "gpu";
    Workspace *workspace = workspace_new(chosen_options());
    passes_check_outputs(workspace->options.passes, program_path);
    output_check(html_path, LIST(Strings, program_path, input_path, profile_path));
    output_check(graph_path, LIST(Strings, program_path, input_path));
    view.annotations = tables_named(annotations);
    Backend backend = string_equal(pipeline_name ?: "", "seq") ? BACKEND_C : target;
    passes_begin(workspace, backend, PORTABLE_VECTOR_BYTES);
    rule_control.fuel = fuel;
    Compilation c = passes_prepare(
        workspace, workspace_load(workspace, program_path, entry_points_for(entry_name)),
        pipeline_name ? pipeline_named(pipeline_name) : (Pipeline){0},
        pipeline_of_passes(pass_names ?: ""));
    if (view.function)
        require_function(c.input, view.function);
    c.options.check = true;
    c.finish = finish;
    c.finish_command = LIST(Strings, "kenaz", backend_name(backend));
    if (target != BACKEND_OPENCL)
        PUSH(c.pass_arguments, format("--target=%s", backend_name(target)));
    add_observers(&c);
    compilation = c;
    passes_run(workspace, c);
    return STATUS_OK;
}

const Command command_dev = {
    "dev",
    {"kenaz dev", "FILE", "Run passes, checking the IR after each, and show what they do",
     "kenaz dev --pipeline=gpu --diff --dump-after=fuse heat.fut",
     OPTION_TABLES(OPTIONS, PASS_OPTIONS, LOWERING_OPTIONS, WARNING_OPTIONS)},
    dev,
};
