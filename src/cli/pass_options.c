#include "cli/pass_options.h"

#include "cli/command.h"
#include "ir/vector.h"
#include "passes/report.h"
#include "passes/rules.h"

#include <stdio.h>
#include <string.h>

static bool show_remarks, show_times;
static const char *json_path, *fault_path;
static Strings disabled;
static Observer *times;

static int64_t vector_bits;

static bool take_vector_bits(void *slot, const char *text)
{
    return kz_take_count(slot, text) &&
           (vector_bits == 128 || vector_bits == 256 || vector_bits == 512);
}

static bool take_verbose(void *slot, const char *path)
{
    show_times = true;
    return kz_take_text(slot, path);
}

const KzOption PASS_OPTIONS[] = {
    {0, "remarks", NULL, kz_take_flag, &show_remarks,
     "Say by line what was fused, launched, copied and checked"},
    {0, "remarks-json", "FILE", kz_take_text, &json_path,
     "Write the same as JSON; - is standard output"},
    {0, "time-passes", NULL, kz_take_flag, &show_times,
     "Print each step's time, allocation and operation counts"},
    {'v', "verbose", "[=FILE]", take_verbose, &fault_path,
     "Likewise, and after an internal error save the IR here"},
    {0, "disable", "PASS|RULE", take_list, &disabled, "Leave out these passes or rewrite rules"},
    {0, "vector-bits", "128|256|512", take_vector_bits, &vector_bits,
     "Make a CPU's vectors for registers this wide"},
    {0},
};

bool pass_options_report(void)
{
    return show_remarks || show_times || json_path;
}

static bool is_rule(const char *name)
{
    EACH (rule, rule_names())
        if (string_equal(name, rule))
            return true;
    return false;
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

Compilation passes_prepare(const char *path, Strings entry_points, Pipeline standard,
                           Pipeline extra)
{
    output_check(json_path, LIST(Strings, path));
    output_check(fault_path, LIST(Strings, path));
    Compilation c = {.options.check = check_ir, .fault_path = fault_path};
    if (show_times)
        PUSH(c.options.observers, times = observe_times());
    remarks_wanted = show_remarks || json_path;
    if (vector_bits)
        target_use_vectors((int)vector_bits / 8);
    if (current_target.vector_bytes != PORTABLE_VECTOR_BYTES)
        PUSH(c.pass_arguments, width_option());
    Strings passes = {0};
    EACH (name, disabled) {
        if (is_rule(name)) {
            string_map_put(&rule_control.disabled, name, name);
            PUSH(c.pass_arguments, format("--disable=%s", name));
        } else {
            PUSH(passes, name);
        }
    }
    c.input = program_load(path, entry_points);
    c.pipeline = without_disabled(CONCAT(pipeline_from(standard, c.input), extra), passes);
    return c;
}

void passes_time_phase(const char *label)
{
    if (times)
        times_add(times, label);
}

Clones passes_run_wider(Compilation compilation)
{
    Clones clones = {0};
    if (vector_bits)
        return clones;
    Target given = current_target;
    bool was_wanted = remarks_wanted;
    remarks_wanted = false;
    passes_time_phase("front end");
    for (InstructionSet set = ISA_AVX2; set < ISA_COUNT; set++) {
        target_use_vectors(instruction_set_vector_bytes(set));
        Compilation wider = compilation;
        wider.options = (PassOptions){.check = check_ir};
        wider.pass_arguments = CONCAT(wider.pass_arguments, LIST(Strings, width_option()));
        PUSH(clones, compilation_run(wider));
    }
    passes_time_phase("wider clones");
    remarks_wanted = was_wanted;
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

void passes_run(Compilation compilation)
{
    CheckWatcher *watcher = NEW(CheckWatcher, {note_before_lanes});
    PUSH(compilation.options.observers, &watcher->observer);
    const Program *result = compilation_run(compilation);
    if (times)
        times_finish(times);
    if (remarks_wanted)
        remark_checks(watcher->without_lanes ?: result);
    if (show_remarks)
        fputs(remarks_text(), stderr);
    if (json_path)
        output_write(json_path, remarks_json());
}
