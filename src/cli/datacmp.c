#include "cli/command.h"
#include "driver/values.h"

static bool print_difference(void *differs, const char *difference)
{
    *(bool *)differs = true;
    return puts(difference) != EOF;
}

static int datacmp(Strings operands)
{
    enum { STATUS_DIFFERENT = 2 };
    if (operands.count != 2)
        fatal_error("expected two files of values, but got %d; try --help", operands.count);
    bool differs = false;
    Dataset first = dataset_load(operands.at[0]), second = dataset_load(operands.at[1]);
    dataset_compare(first, second, (ValueComparison){"value", print_difference, &differs});
    return differs ? STATUS_DIFFERENT : STATUS_OK;
}

const Command command_datacmp = {
    "datacmp",
    {"kenaz datacmp", "FILE EXPECTED", "List every difference between two files of values",
     "./dot < small.in > got && kenaz datacmp got small.out", (const KzOption *const[]){NULL}},
    datacmp,
};
