#include "driver/options.h"

#include "support/text.h"

bool take_strings(void *target, const char *argument)
{
    PUSH(*(Strings *)target, argument);
    return true;
}

bool take_list(void *target, const char *argument)
{
    APPEND(*(Strings *)target, string_split(argument, ", "));
    return true;
}
