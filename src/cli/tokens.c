#include "tools/format/tokens.h"
#include "cli/command.h"
#include "frontend/files.h"

#include <stdio.h>

static int tokens(Strings operands)
{
    fputs(source_token_list(source_imported(sole_operand(operands), (Location){0})), stdout);
    return STATUS_OK;
}

const Command command_tokens = {
    "tokens",
    {"kenaz tokens", "FILE", "List the tokens and comments of one file", "kenaz tokens dot.fut",
     OPTION_TABLES(VERSION_OPTIONS)},
    tokens,
};
