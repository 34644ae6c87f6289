#include "cli/command.h"
#include "tools/document/document.h"

static DocOptions options;

static const KzOption OPTIONS[] = {
    {'o', "output", "DIRECTORY", kz_take_text, &options.output, "write the pages here"},
    {'v', "verbose", NULL, kz_take_flag, &options.verbose,
     "name each file that is read or written"},
    {0},
};

static int doc(Strings operands)
{
    if (!options.output || !*options.output)
        fatal_error("say where the pages go, with -o DIRECTORY");
    if (operands.count == 0)
        fatal_error("name the files or directories to document, or /prelude");
    document_paths(operands, options);
    return STATUS_OK;
}

const Command command_doc = {
    "doc",
    {"kenaz doc", "(FILE | DIRECTORY | /prelude)...",
     "Write linked, searchable HTML from doc comments", "kenaz doc -o html lib",
     OPTION_TABLES(OPTIONS, VERSION_OPTIONS)},
    doc,
};
