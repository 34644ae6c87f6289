#include "tools/testing/autotune.h"
#include "cli/command.h"
#include "cli/server_options.h"

static int autotune(Strings operands)
{
    autotune_program(suite, sole_operand(operands));
    return STATUS_OK;
}

const Command command_autotune = {
    "autotune",
    {"kenaz autotune", "FILE",
     "Find the thresholds and tile sizes that suit a program, for FILE.tuning",
     "kenaz autotune --backend=cuda rows.fut && kenaz bench --backend=cuda rows.fut",
     OPTION_TABLES(MEASURING_OPTIONS, RECIPE_OPTIONS, SUITE_OPTIONS)},
    autotune,
};
