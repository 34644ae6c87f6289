#include "cli/command.h"

static int check(Strings operands)
{
    workspace_validate(workspace_new(chosen_options()), sole_operand(operands));
    return STATUS_OK;
}

const Command command_check = {
    "check",
    {"kenaz check", "FILE", "Check a program without compiling it", "kenaz check --Werror dot.fut",
     OPTION_TABLES(WARNING_OPTIONS, VERSION_OPTIONS)},
    check,
};
