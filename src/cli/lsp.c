#include "cli/command.h"
#include "tools/language_server/language_server.h"

static bool uses_stdio;

static const KzOption OPTIONS[] = {{0, "stdio", NULL, kz_take_flag, &uses_stdio,
                                    "Use standard input and output, as it always does"},
                                   {0}};

static int lsp(Strings operands)
{
    if (operands.count > 0)
        fatal_error("the language server takes no operands; try --help");
    return language_server_run();
}

const Command command_lsp = {
    "lsp",
    {"kenaz lsp", "", "Serve an editor, by the Language Server Protocol", "kenaz lsp --stdio",
     OPTION_TABLES(OPTIONS, VERSION_OPTIONS)},
    lsp,
};
