#include "options.h"

#include "data.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

KZ_API bool kz_take_flag(void *target, const char *argument)
{
    (void)argument;
    *(bool *)target = true;
    return true;
}

KZ_API bool kz_take_text(void *target, const char *argument)
{
    *(const char **)target = argument;
    return true;
}

KZ_API bool kz_take_count(void *target, const char *argument)
{
    char *end;
    errno = 0;
    int64_t count = strtoll(argument, &end, 10);
    *(int64_t *)target = count;
    return errno == 0 && end != argument && *end == 0 && count >= 0;
}

KZ_API bool kz_take_binary(void *target, const char *argument)
{
    (void)argument;
    *(KzFormat *)target = KZ_BINARY;
    return true;
}

KZ_API bool kz_take_npy(void *target, const char *argument)
{
    (void)argument;
    *(KzFormat *)target = KZ_NPY;
    return true;
}

static int argument_kind(const KzOption *option)
{
    return !option->argument          ? no_argument
           : *option->argument == '[' ? optional_argument
                                      : required_argument;
}

static void print_option(const KzOption *option)
{
    enum { HELP_COLUMN = 30 };
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s", option->name);
    if (option->argument)
        width +=
            printf("%s%s", argument_kind(option) == required_argument ? "=" : "", option->argument);
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static const KzOption HELP_OPTION = {'h', "help", NULL, NULL, NULL, "Print this help"};

static void print_help(const KzUsage *usage)
{
    printf("Usage: %s [OPTION]... %s\n%s.\n\n", usage->name, usage->operands, usage->summary);
    for (const KzOption *const *table = usage->tables; *table; table++)
        for (const KzOption *option = *table; option->name; option++)
            if (option->help)
                print_option(option);
    print_option(&HELP_OPTION);
    printf("\nExample:\n  %s\n", usage->example);
}

/* The options in the forms that getopt_long takes. One without a letter has a code above them. */
enum { MOST_OPTIONS = 64, FIRST_CODE = 256 };

typedef struct {
    int count;
    const KzOption *options[MOST_OPTIONS];
    struct option names[MOST_OPTIONS + 1];
    char letters[3 * MOST_OPTIONS + 1];
} Syntax;

static void add_option(Syntax *syntax, const KzOption *option)
{
    int code = option->letter ? option->letter : FIRST_CODE + syntax->count;
    int kind = argument_kind(option);
    if (syntax->count == MOST_OPTIONS)
        abort();
    syntax->options[syntax->count] = option;
    syntax->names[syntax->count++] = (struct option){option->name, kind, NULL, code};
    if (option->letter)
        sprintf(strchr(syntax->letters, 0), "%c%s", option->letter,
                kind == optional_argument   ? "::"
                : kind == required_argument ? ":"
                                            : "");
}

static const KzOption *option_of_code(const Syntax *syntax, int code)
{
    for (int i = 0; i < syntax->count; i++)
        if (syntax->names[i].val == code)
            return syntax->options[i];
    return NULL;
}

KZ_API int kz_parse_options(const KzUsage *usage, int argc, char **argv)
{
    Syntax syntax = {0};
    add_option(&syntax, &HELP_OPTION);
    for (const KzOption *const *table = usage->tables; *table; table++)
        for (const KzOption *option = *table; option->name; option++)
            add_option(&syntax, option);

    argv[0] = (char *)usage->name; /* for getopt's own complaints */
    for (int code; (code = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) != -1;) {
        const KzOption *option = option_of_code(&syntax, code);
        if (option == &HELP_OPTION) {
            print_help(usage);
            exit(0);
        }
        if (option && option->take(option->target, optarg))
            continue;
        if (option)
            fprintf(stderr, "%s: '%s' will not do for --%s=%s\n", usage->name, optarg, option->name,
                    option->argument);
        fprintf(stderr, "Try '%s --help'.\n", usage->name);
        exit(1);
    }
    return optind;
}
