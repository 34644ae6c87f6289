#include "cli/command.h"
#include "driver/evaluation.h"

static const char *entry_name = "main";
static KzFormat result_format;

static const KzOption OPTIONS[] = {
    {'e', "entry", "NAME", kz_take_text, &entry_name, "Run this function instead of main"},
    {'b', "binary-output", NULL, kz_take_binary, &result_format,
     "Print the result in the binary format"},
    {0, "npy", NULL, kz_take_npy, &result_format, "Print it in NumPy's format"},
    {0},
};

static int run(Strings operands)
{
    Workspace *workspace = workspace_new(chosen_options());
    const Program *program =
        workspace_load(workspace, sole_operand(operands), entry_points_for(entry_name));
    pipeline_run((Pipeline){0}, program,
                 (PassOptions){.check = workspace->options.passes.check_ir});
    const Function *function = entry_named(program, entry_name);
    EACH (result, entry_evaluate(program, function, arguments_read(function, "-")))
        kz_data_write(stdout, result, result_format);
    return STATUS_OK;
}

const Command command_run = {
    "run",
    {"kenaz run", "FILE", "Evaluate a program on the arguments in standard input",
     "echo '[1, 2] [3, 4]' | kenaz run dot.fut",
     OPTION_TABLES(OPTIONS, LOWERING_OPTIONS, WARNING_OPTIONS)},
    run,
};
