#include "cli/command.h"

#include <stdio.h>

static int thanks(Strings operands)
{
    (void)operands;
    puts("Thank you for using Kenaz. Our own thanks go to all who designed Futhark, wrote it down "
         "so\n"
         "carefully, and gave it away.");
    return STATUS_OK;
}

const Command command_thanks = {
    "thanks",
    {"kenaz thanks", "", "Give thanks", "kenaz thanks  # after a long day",
     (const KzOption *const[]){NULL}},
    thanks,
};
