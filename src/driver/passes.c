#include "driver/passes.h"

#include "driver/output.h"
#include "ir/vector.h"
#include "passes/report.h"
#include "passes/rules.h"
#include "support/progress.h"

#include <stdio.h>
#include <string.h>

bool passes_report(PassSettings settings)
{
    return settings.shows_remarks || settings.shows_times || settings.remarks_path;
}

void passes_check_outputs(PassSettings settings, const char *input)
{
    output_check(settings.remarks_path, LIST(Strings, input));
    output_check(settings.fault_path, LIST(Strings, input));
}

void passes_begin(Workspace *workspace, Backend backend, int vector_bytes)
{
    PassSettings settings = workspace->options.passes;
    workspace_enter(workspace);
    backend_use_target(backend);
    target_use_vectors(settings.vector_bits ? (int)settings.vector_bits / 8 : vector_bytes);
    rule_control = (struct RuleControl){.fuel = INT64_MAX};
    workspace->times = settings.shows_times ? observe_times() : NULL;
    ambient->remarks_wanted = settings.shows_remarks || settings.remarks_path;
    ambient->remarks = (RemarkLog){0};
}

Pipeline backend_pipeline(Backend backend)
{
    return pipeline_named(backend_is_gpu(backend) ? "gpu" : "seq");
}

/* Passes that take explicit memory are there to make the program correct. */
static Pipeline without_disabled(Pipeline pipeline, Strings passes)
{
    require_steps(passes, pipeline);
    Pipeline kept = {0};
    Strings labels = pipeline_labels(pipeline);
    EACH_INDEX (i, pipeline) {
        const Pass *pass = pipeline.at[i];
        if (!step_is_chosen(passes, labels.at[i]))
            PUSH(kept, pass);
        else if (pass->gives || (pass->takes && strstr(pass->takes, "memory(")))
            fatal_error("the pass %s cannot be left out: later steps rely on it", pass->name);
    }
    return kept;
}

static const char *width_option(void)
{
    return format("--vector-bits=%d", 8 * current_target.vector_bytes);
}

static void announce(Observer *observer, const PassRun *step)
{
    (void)observer;
    progress_say("optimising: %s", step->label);
}

Compilation passes_prepare(Workspace *workspace, const Program *program, Pipeline standard,
                           Pipeline extra)
{
    PassSettings settings = workspace->options.passes;
    Compilation c = {
        .input = program, .options.check = settings.check_ir, .fault_path = settings.fault_path};
    if (workspace->times)
        PUSH(c.options.observers, workspace->times);
    PUSH(c.options.observers, NEW(Observer, announce));
    if (current_target.vector_bytes != PORTABLE_VECTOR_BYTES)
        PUSH(c.pass_arguments, width_option());
    Strings passes = {0};
    EACH (name, settings.disabled) {
        if (strings_include(rule_names(), name)) {
            string_map_put(&rule_control.disabled, name, name);
            PUSH(c.pass_arguments, format("--disable=%s", name));
        } else {
            PUSH(passes, name);
        }
    }
    c.pipeline = without_disabled(CONCAT(pipeline_from(standard, program), extra), passes);
    return c;
}

void passes_time_phase(Workspace *workspace, const char *label)
{
    if (workspace->times)
        times_add(workspace->times, label);
}

Clones passes_run_wider(Workspace *workspace, Compilation compilation)
{
    Clones clones = {0};
    if (workspace->options.passes.vector_bits)
        return clones;
    Target given = current_target;
    bool was_wanted = ambient->remarks_wanted;
    ambient->remarks_wanted = false;
    passes_time_phase(workspace, "front end");
    for (InstructionSet set = ISA_AVX2; set < ISA_COUNT; set++) {
        target_use_vectors(instruction_set_vector_bytes(set));
        Compilation wider = compilation;
        wider.options = (PassOptions){compilation.options.check};
        PUSH(wider.options.observers, NEW(Observer, announce));
        wider.pass_arguments = CONCAT(wider.pass_arguments, LIST(Strings, width_option()));
        PUSH(clones, compilation_run(wider));
    }
    passes_time_phase(workspace, "wider clones");
    ambient->remarks_wanted = was_wanted;
    current_target = given;
    return clones;
}

/* Checks are reported from the last program that has them in the user's terms. */
typedef struct {
    Observer observer;
    const Program *without_lanes;
} CheckWatcher;

static void note_before_lanes(Observer *observer, const PassRun *step)
{
    if (step->pass == &pass_collapse)
        ((CheckWatcher *)observer)->without_lanes = step->before;
}

void passes_run(Workspace *workspace, Compilation compilation)
{
    PassSettings settings = workspace->options.passes;
    CheckWatcher *watcher = NEW(CheckWatcher, {note_before_lanes});
    PUSH(compilation.options.observers, &watcher->observer);
    const Program *result = compilation_run(compilation);
    progress_end();
    if (workspace->times)
        times_finish(workspace->times);
    if (ambient->remarks_wanted)
        remark_checks(watcher->without_lanes ?: result);
    if (settings.shows_remarks)
        fputs(remarks_text(), stderr);
    if (settings.remarks_path)
        output_write(settings.remarks_path, remarks_json());
}
