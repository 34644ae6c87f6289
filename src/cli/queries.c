/* The commands that only parse a program, for build systems and editors. */
#include "cli/command.h"
#include "frontend/files.h"

#include <stdio.h>

static int check_syntax(Strings operands)
{
    parse_file(source_imported(sole_operand(operands), (Location){0}));
    return STATUS_OK;
}

static int imports(Strings operands)
{
    EACH (file, files_parse(sole_operand(operands)))
        puts(file.source->path);
    return STATUS_OK;
}

static void print_definitions(ParsedFile file)
{
    EACH (definition, file_definitions(file))
        printf("%s %s %s-%d\n", definition->kind == DECLARE_TYPE ? "type" : "value",
               definition->name, location_text(definition->location),
               definition->location.end_column);
}

static int defs(Strings operands)
{
    EACH (file, files_parse(sole_operand(operands)))
        print_definitions(file);
    return STATUS_OK;
}

static int hash(Strings operands)
{
    puts(files_hash(files_parse(sole_operand(operands))));
    return STATUS_OK;
}

static const KzOption *const TABLES[] = {VERSION_OPTIONS, NULL};

const Command command_check_syntax = {
    "check-syntax",
    {"kenaz check-syntax", "FILE", "Check only the syntax of one file",
     "kenaz check-syntax dot.fut", TABLES},
    check_syntax,
};

const Command command_imports = {
    "imports",
    {"kenaz imports", "FILE", "List a program's files, each after those that it imports",
     "kenaz imports dot.fut | xargs wc -l", TABLES},
    imports,
};

const Command command_defs = {
    "defs",
    {"kenaz defs", "FILE", "List the values and types that a program defines, and where",
     "kenaz defs dot.fut", TABLES},
    defs,
};

const Command command_hash = {
    "hash",
    {"kenaz hash", "FILE", "Print a hash of a program that ignores comments and layout",
     "kenaz hash dot.fut", TABLES},
    hash,
};
