#include "cli/command.h"

#include "backends/backend.h"

#include <stdio.h>
#include <stdlib.h>

Strings command_options;

static bool hide_warnings, warnings_are_errors;
static WorkspaceOptions chosen;

void print_version(void)
{
    puts("kenaz " KENAZ_VERSION ", for Futhark 0.27.1");
}

static bool take_version(void *target, const char *argument)
{
    (void)target;
    (void)argument;
    print_version();
    exit(STATUS_OK);
}

const KzOption VERSION_OPTIONS[] = {
    {'V', "version", NULL, take_version, NULL, "Print the version"},
    {0},
};

const KzOption WARNING_OPTIONS[] = {
    {'w', "no-warnings", NULL, kz_take_flag, &hide_warnings, "Print no warnings"},
    {'W', "no-warning", NULL, kz_take_flag, &hide_warnings},
    {0, "Werror", NULL, kz_take_flag, &warnings_are_errors, "Treat warnings as errors"},
    {0},
};

const KzOption LOWERING_OPTIONS[] = {
    {0, "safe", NULL, kz_take_flag, &chosen.lowering.safe,
     "Keep the checks that #[unsafe] would drop"},
    {0, "fast-math", NULL, kz_take_flag, &chosen.lowering.fast_math,
     "Allow multiply-adds, approximations and TF32"},
    {0, "debug-nans", NULL, kz_take_flag, &chosen.lowering.debug_nans,
     "Stop where a NaN or an infinity is first made"},
    {0, "entry-point", "NAME", take_strings, &chosen.lowering.entry_points,
     "Treat this top-level function as an entry point too"},
    {0, "check-ir", NULL, kz_take_flag, &chosen.passes.check_ir, "Check the IR after every step"},
    {0},
};

static bool take_vector_bits(void *slot, const char *text)
{
    const int64_t *bits = slot;
    return kz_take_count(slot, text) && (*bits == 128 || *bits == 256 || *bits == 512);
}

static bool take_verbose(void *slot, const char *path)
{
    chosen.passes.shows_times = true;
    return kz_take_text(slot, path);
}

const KzOption PASS_OPTIONS[] = {
    {0, "remarks", NULL, kz_take_flag, &chosen.passes.shows_remarks,
     "Say by line what was fused, launched, copied and checked"},
    {0, "remarks-json", "FILE", kz_take_text, &chosen.passes.remarks_path,
     "Write the same as JSON; - is standard output"},
    {0, "time-passes", NULL, kz_take_flag, &chosen.passes.shows_times,
     "Print each step's time, allocation and operation counts"},
    {'v', "verbose", "[=FILE]", take_verbose, &chosen.passes.fault_path,
     "Likewise, and after an internal error save the IR here"},
    {0, "disable", "PASS|RULE", take_list, &chosen.passes.disabled,
     "Leave out these passes or rewrite rules"},
    {0, "vector-bits", "128|256|512", take_vector_bits, &chosen.passes.vector_bits,
     "Make a CPU's vectors for registers this wide"},
    {0},
};

bool take_backend(void *backend, const char *name)
{
    return backend_find(name, backend);
}

WorkspaceOptions chosen_options(void)
{
    chosen.warnings = warnings_are_errors ? WARNINGS_FATAL
                      : hide_warnings     ? WARNINGS_HIDDEN
                                          : WARNINGS_SHOWN;
    return chosen;
}

const char *sole_operand(Strings operands)
{
    if (operands.count != 1)
        fatal_error("expected one program, but got %d; try --help", operands.count);
    return operands.at[0];
}
