/* The subcommands of `kenaz`, and what several of them share. */
#pragma once

#include "driver/options.h"
#include "driver/output.h"
#include "driver/workspace.h"

typedef struct {
    const char *name;
    KzUsage usage;
    int (*run)(Strings operands); /* once the options are taken; gives the exit status */
} Command;

extern const Command command_c, command_multicore, command_opencl, command_cuda, command_hip;
extern const Command command_python, command_check, command_run, command_dev;
extern const Command command_check_syntax, command_imports, command_defs, command_hash;
extern const Command command_test, command_bench, command_autotune, command_profile;
extern const Command command_dataset, command_datacmp, command_pkg;
extern const Command command_repl, command_eval, command_script, command_literate;
extern const Command command_lsp, command_query, command_fmt, command_tokens, command_doc;
extern const Command command_benchcmp, command_dataget, command_thanks;

/* The options of the command that is running, as they were typed. */
extern Strings command_options;

/* The path of the program, which must be the only operand. */
const char *sole_operand(Strings operands);

void print_version(void);
extern const KzOption VERSION_OPTIONS[];

/* What these three tables have been given. */
extern const KzOption WARNING_OPTIONS[], LOWERING_OPTIONS[], PASS_OPTIONS[];
WorkspaceOptions chosen_options(void);

/* Into a Backend. */
bool take_backend(void *backend, const char *name);
