#include "cli/command.h"
#include "tools/packages/actions.h"

static Repositories store;

static int pkg(Strings operands)
{
    package_action_run(&store, operands);
    return STATUS_OK;
}

static const KzOption OPTIONS[] = {
    {'v', "verbose", NULL, kz_take_flag, &store.verbose, "Show each git command"},
    {0},
};

const Command command_pkg = {
    "pkg",
    {"kenaz pkg", "ACTION",
     "Keep the list of packages in futhark.pkg, and fetch them with git.\n\n"
     "  add PATH [X.Y.Z]  Require this version or a later one; by default, the newest\n"
     "  remove PATH       Require it no longer\n"
     "  upgrade           Require the newest of each, within its major version\n"
     "  sync              Fill lib/ with what is required, and delete all else there\n"
     "  init PATH         Start a package, whose own files go in lib/PATH\n"
     "  check             See that all that is required can be had\n"
     "  versions PATH     List a package's versions\n"
     "  fmt               Tidy futhark.pkg",
     "kenaz pkg add github.com/diku-dk/sorts && kenaz pkg sync", OPTION_TABLES(OPTIONS)},
    pkg,
};
