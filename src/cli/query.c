#include "cli/command.h"
#include "tools/language_server/language_server.h"

#include <limits.h>
#include <stdio.h>

static int query(Strings operands)
{
    int64_t line, column;
    if (operands.count != 3 || !kz_take_count(&line, operands.at[1]) ||
        !kz_take_count(&column, operands.at[2]) || line > INT_MAX || column > INT_MAX)
        fatal_error("expected a program, a line and a column; try --help");
    fputs(query_text(operands.at[0], (int)line, (int)column), stdout);
    return STATUS_OK;
}

const Command command_query = {
    "query",
    {"kenaz query", "FILE LINE COLUMN",
     "Print the type of what stands at a position, and where it is defined",
     "kenaz query dot.fut 1 5", OPTION_TABLES(VERSION_OPTIONS)},
    query,
};
