/* `kenaz profile` turns the reports of profiled runs into tables and a page. */
#include "tools/profile/profile.h"

#include "cli/command.h"

static int profile(Strings operands)
{
    if (operands.count == 0)
        fatal_error("expected the JSON file of `kenaz bench --profile --json=FILE`; try --help");
    EACH (path, operands)
        profiles_write(path);
    return STATUS_OK;
}

const Command command_profile = {
    "profile",
    {"kenaz profile", "FILE.json...",
     "Show where profiled runs spent their time, by kernel and line",
     "kenaz bench --profile --json=times.json dot.fut && kenaz profile times.json",
     (const KzOption *const[]){NULL}},
    profile,
};
