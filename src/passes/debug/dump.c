#include "passes/debug/compare.h"
#include "passes/debug/debug.h"
#include "passes/fusion/fusion.h"
#include "support/file.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Observer observer;
    DumpOptions view;
    Strings before, after;
    const char *path;
    void (*write)(const char *path, const char *text);
} Dumper;

/* The instances of a definition f are f, f_1, f_2 and so on. */
bool function_has_name(const Function *function, const char *name)
{
    if (function->entry)
        return string_equal(function->entry->name, name) || string_equal(function->name, name);
    if (!string_starts_with(function->name, name))
        return false;
    const char *rest = function->name + strlen(name);
    return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

const Program *program_viewed(const Program *program, DumpOptions view)
{
    program = program_annotated(program, view.annotations);
    if (!view.function)
        return program;
    Program *part = NEW(Program, program->lore, program->constants);
    EACH (function, program->functions)
        if (function_has_name(function, view.function))
            PUSH(part->functions, function);
    return part;
}

bool step_is_chosen(Strings choices, const char *label)
{
    EACH (choice, choices)
        if (string_equal(choice, "all") || string_equal(choice, label) ||
            string_equal(choice, format("%s:1", label)) ||
            string_starts_with(label, format("%s:", choice)))
            return true;
    return false;
}

void require_steps(Strings choices, Pipeline pipeline)
{
    Strings labels = CONCAT(LIST(Strings, "input"), pipeline_labels(pipeline));
    EACH (choice, choices) {
        bool found = false;
        EACH (label, labels)
            found = found || step_is_chosen(LIST(Strings, choice), label);
        if (!found)
            fatal_error("there is no step `%s`; the steps are %s", choice,
                        string_join(labels, ", "));
    }
}

/* ---- Whole programs ---- */

/* The heading is a comment, so that a single dump can be read back. */
static void print_dump(const Dumper *d, const char *when, const PassRun *step,
                       const Program *program)
{
    printf("-- %s %s\n%s\n", when, step->label, program_text(program_viewed(program, d->view)));
    fflush(stdout);
}

static void dump_before(Observer *observer, const PassRun *step)
{
    const Dumper *d = (Dumper *)observer;
    if (step_is_chosen(d->before, step->label))
        print_dump(d, "before", step, step->before);
}

static void dump_after(Observer *observer, const PassRun *step)
{
    const Dumper *d = (Dumper *)observer;
    if (step_is_chosen(d->after, step->label))
        print_dump(d, "after", step, step->after);
}

Observer *observe_dumps(DumpOptions view, Strings before, Strings after)
{
    return &NEW(Dumper, {dump_before, dump_after}, view, before, after)->observer;
}

static void write_dump(Observer *observer, const PassRun *step)
{
    const Dumper *d = (Dumper *)observer;
    const char *text = program_text(program_viewed(step->after, d->view));
    directory_make(d->path);
    file_write(format("%s/%02d-%s.kir", d->path, step->number, step_name(step)), text,
               strlen(text));
}

Observer *observe_dump_files(DumpOptions view, const char *directory)
{
    return &NEW(Dumper, {NULL, write_dump}, view, .path = directory)->observer;
}

/* ---- Differences ---- */

static void print_difference(Observer *observer, const PassRun *step)
{
    const Dumper *d = (Dumper *)observer;
    if (!step->pass || !step_is_chosen(d->after, step->label))
        return;
    Listing before = program_listing(program_viewed(step->before, d->view), (Tables){0});
    Listing after = program_listing(program_viewed(step->after, d->view), (Tables){0});
    ListingDiff comparison = listing_compare(before, after);
    if (comparison.added + comparison.removed == 0)
        printf("-- %s: no change\n", step->label);
    else
        printf("-- %s: -%d +%d\n%s\n", step->label, comparison.removed, comparison.added,
               comparison_text(comparison, before, after));
    fflush(stdout);
}

Observer *observe_differences(DumpOptions view, Strings steps)
{
    return &NEW(Dumper, {NULL, print_difference}, view, .after = steps)->observer;
}

/* ---- The fusion graph ---- */

static void write_graph(Observer *observer, const PassRun *step)
{
    if (step->pass != &pass_fuse)
        return;
    const Dumper *d = (Dumper *)observer;
    d->write(d->path, fusion_graph(step->before, step->after));
    observer->after = NULL;
}

Observer *observe_fusion_graph(const char *path, void (*write)(const char *path, const char *text))
{
    return &NEW(Dumper, {NULL, write_graph}, .path = path, write)->observer;
}
