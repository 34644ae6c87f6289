/* `kenaz repl` and `kenaz eval`. */
#include "cli/command.h"
#include "tools/interact/interact.h"

static InteractOptions options = {.backend = BACKEND_MULTICORE};

static const KzOption OPTIONS[] = {
    {0, "backend", "NAME", take_backend, &options.backend,
     "Compile heavy expressions for this; multicore if unset"},
    {0},
};

static const KzOption EVAL_OPTIONS[] = {
    {'f', "file", "FILE", kz_take_text, &options.path, "Load this file first"},
    {0},
};

static int repl(Strings operands)
{
    options.workspace = chosen_options();
    options.path = operands.count > 0 ? sole_operand(operands) : NULL;
    interact_repl(options);
    return STATUS_OK;
}

static int eval(Strings operands)
{
    if (operands.count == 0)
        fatal_error("expected an expression; try --help");
    options.workspace = chosen_options();
    interact_evaluate(options, operands);
    return STATUS_OK;
}

const Command command_repl = {
    "repl",
    {"kenaz repl", "[FILE]", "Evaluate expressions and declarations at a prompt",
     "kenaz repl dot.fut",
     OPTION_TABLES(OPTIONS, LOWERING_OPTIONS, WARNING_OPTIONS, VERSION_OPTIONS)},
    repl,
};

const Command command_eval = {
    "eval",
    {"kenaz eval", "EXPRESSION...", "Print the values of expressions",
     "kenaz eval -f dot.fut 'main [1, 2] [3, 4]'",
     OPTION_TABLES(EVAL_OPTIONS, OPTIONS, LOWERING_OPTIONS, WARNING_OPTIONS, VERSION_OPTIONS)},
    eval,
};
