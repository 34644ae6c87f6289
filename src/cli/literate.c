#include "tools/literate/literate.h"
#include "cli/command.h"
#include "cli/server_options.h"

static LiterateOptions options = {&suite.recipe};

static const KzOption OPTIONS[] = {
    {'o', "output", "FILE", kz_take_text, &options.output,
     "Write the page here, and its pictures beside it"},
    {0, "stop-on-error", NULL, kz_take_flag, &options.stops_on_error,
     "Write nothing if a directive fails"},
    {0, "force", NULL, kz_take_flag, &options.overwrites,
     "Overwrite files that this command did not write"},
    {0},
};

static int literate(Strings operands)
{
    literate_run(&options, sole_operand(operands));
    return STATUS_OK;
}

const Command command_literate = {
    "literate",
    {"kenaz literate", "FILE",
     "Make Markdown of a program, with the values, pictures and plots that it asks for",
     "kenaz literate --backend=multicore mandelbrot.fut",
     OPTION_TABLES(OPTIONS, SCRIPTING_OPTIONS, RECIPE_OPTIONS)},
    literate,
};
