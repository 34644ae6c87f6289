#include "cli/command.h"

#include "frontend/frontend.h"
#include "ir/check.h"
#include "ir/text.h"
#include "support/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Strings command_options;
bool check_ir;

static bool hide_warnings, warnings_are_errors;
static LowerOptions lowering;

void print_version(void)
{
    puts("kenaz " KENAZ_VERSION ", for Futhark 0.27.1");
}

static bool take_version(void *target, const char *argument)
{
    (void)target;
    (void)argument;
    print_version();
    exit(STATUS_OK);
}

const KzOption VERSION_OPTIONS[] = {
    {'V', "version", NULL, take_version, NULL, "Print the version"},
    {0},
};

const KzOption WARNING_OPTIONS[] = {
    {'w', "no-warnings", NULL, kz_take_flag, &hide_warnings, "Print no warnings"},
    {'W', "no-warning", NULL, kz_take_flag, &hide_warnings},
    {0, "Werror", NULL, kz_take_flag, &warnings_are_errors, "Treat warnings as errors"},
    {0},
};

const KzOption LOWERING_OPTIONS[] = {
    {0, "safe", NULL, kz_take_flag, &lowering.safe, "Keep the checks that #[unsafe] would drop"},
    {0, "fast-math", NULL, kz_take_flag, &lowering.fast_math,
     "Allow multiply-adds, approximations and TF32"},
    {0, "entry-point", "NAME", take_strings, &lowering.entry_points,
     "Treat this top-level function as an entry point too"},
    {0, "check-ir", NULL, kz_take_flag, &check_ir, "Check the IR after every step"},
    {0},
};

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

bool looks_like_source(const char *path)
{
    EACH (extension, LIST(Strings, ".fut", ".kir", ".c", ".h"))
        if (string_ends_with(path, extension))
            return true;
    return false;
}

bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void require_writable(const char *path)
{
    if (looks_like_source(path))
        fatal_error("%s looks like a program, and will not be overwritten", path);
    if (access(path, W_OK) != 0 && access(path_beside(path, "."), W_OK) != 0 &&
        !string_equal(path, "-"))
        fatal_error("cannot write %s: %s", path, strerror(errno));
}

void output_check(const char *path, Strings inputs)
{
    if (!path)
        return;
    require_writable(path);
    EACH (input, inputs)
        if (input && is_same_file(path, input))
            fatal_error("%s is an input, and will not be overwritten", path);
}

void output_write(const char *path, const char *text)
{
    require_writable(path);
    if (string_equal(path, "-"))
        fputs(text, stdout);
    else
        file_write(path, text, strlen(text));
}

Strings entry_points_for(const char *name)
{
    return string_equal(name, "main") ? (Strings){0} : LIST(Strings, name);
}

const char *sole_operand(Strings operands)
{
    if (operands.count != 1)
        fatal_error("expected one program, but got %d; try --help", operands.count);
    return operands.at[0];
}

static const Program *load_ir(const char *path)
{
    const Program *program = program_parse(source_require(path), vocabulary_standard());
    program_check(program);
    return program;
}

static const Checked *check_source(const char *path)
{
    warning_policy = warnings_are_errors ? WARNINGS_FATAL
                     : hide_warnings     ? WARNINGS_HIDDEN
                                         : WARNINGS_SHOWN;
    return frontend_check(path);
}

static void require_entry(const Program *program, const char *path, const char *name)
{
    EACH (function, program->functions)
        if (function->entry && string_equal(function->entry->name, name))
            return;
    fatal_error("%s defines no `%s` to make an entry point of", path, name);
}

const Program *program_load(const char *path, Strings entry_points)
{
    if (string_ends_with(path, ".kir"))
        return load_ir(path);
    LowerOptions options = lowering;
    APPEND(options.entry_points, entry_points);
    const Program *program = frontend_lower(check_source(path), options);
    EACH (name, lowering.entry_points)
        require_entry(program, path, name);
    return program;
}

void program_validate(const char *path)
{
    if (string_ends_with(path, ".kir"))
        load_ir(path);
    else
        check_source(path);
}
