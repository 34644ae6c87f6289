#include "cli/command.h"
#include "tools/testing/lookup.h"

static int dataget(Strings operands)
{
    if (operands.count != 2)
        fatal_error("expected a program and the name of a case; try --help");
    EACH (value, case_input_named(operands.at[0], operands.at[1]))
        kz_data_write(stdout, value, KZ_BINARY);
    return STATUS_OK;
}

const Command command_dataget = {
    "dataget",
    {"kenaz dataget", "FILE CASE", "Write the input of a test case, in the binary format",
     "kenaz dataget dot.fut '#0' | ./dot", (const KzOption *const[]){NULL}},
    dataget,
};
