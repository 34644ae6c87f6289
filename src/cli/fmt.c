#include "cli/command.h"
#include "tools/format/format.h"

static bool only_check;

static const KzOption OPTIONS[] = {
    {0, "check", NULL, kz_take_flag, &only_check,
     "change nothing, and fail if a file would change"},
    {0},
};

static int fmt(Strings operands)
{
    return format_paths(operands, only_check);
}

const Command command_fmt = {
    "fmt",
    {"kenaz fmt", "[FILE | DIRECTORY]...",
     "Format programs in place. With none, filter standard input", "kenaz fmt --check src",
     OPTION_TABLES(OPTIONS, VERSION_OPTIONS)},
    fmt,
};
