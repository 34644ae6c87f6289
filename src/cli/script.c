#include "cli/command.h"
#include "cli/server_options.h"
#include "support/file.h"
#include "tools/script/batch.h"

static ScriptSources scripts;
static KzFormat output_format;

static bool take_expression(void *target, const char *text)
{
    PUSH(*(ScriptSources *)target, NEW(Source, "<expression>", text));
    return true;
}

static bool take_file(void *target, const char *path)
{
    PUSH(*(ScriptSources *)target, source_require(path));
    return true;
}

static bool take_logging(void *option, const char *argument)
{
    (void)argument;
    PUSH(suite.recipe.program_options, option);
    suite.recipe.verbose = true;
    return true;
}

static const KzOption OPTIONS[] = {
    {'e', "expression", "SCRIPT", take_expression, &scripts, "Evaluate this"},
    {'f', "file", "FILE", take_file, &scripts, "Evaluate the script in this file"},
    {'b', "binary", NULL, kz_take_binary, &output_format, "Print the binary format"},
    {0, "npy", NULL, kz_take_npy, &output_format, "Print NumPy's format"},
    {'L', "log", NULL, take_logging, "-L", "Show what the program logs"},
    {'D', "debug", NULL, take_logging, "-D", "Likewise, and have it wait for every kernel"},
    {0},
};

static int script(Strings operands)
{
    if (operands.count < 1 || operands.count > 2)
        fatal_error("expected a program, and an expression as one quoted word; try --help");
    if (operands.count == 2)
        take_expression(&scripts, operands.at[1]);
    batch_run(&suite.recipe, operands.at[0], scripts, output_format);
    return STATUS_OK;
}

const Command command_script = {
    "script",
    {"kenaz script", "FILE [SCRIPT]",
     "Call a compiled program's functions from FutharkScript, and print the result",
     "kenaz script dot.fut 'main [1, 2] [3, 4]'",
     OPTION_TABLES(OPTIONS, SCRIPTING_OPTIONS, RECIPE_OPTIONS)},
    script,
};
