/* The subcommands of `kenaz`, and what several of them share. */
#pragma once

#include "ir/ir.h"
#include "runtime/options.h"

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

/* The options of the command that is running, as they were typed. */
extern Strings command_options;

#define OPTION_TABLES(...) ((const KzOption *const[]){__VA_ARGS__, NULL})

/* An option that may be repeated, into a Strings. */
bool take_strings(void *target, const char *argument);

/* Likewise, and each may be a list with commas. */
bool take_list(void *target, const char *argument);

bool looks_like_source(const char *path);
bool is_same_file(const char *path, const char *other);

/* Refuses, before any work is done for it, a path that is one of the inputs or will not do
 * otherwise. Any of the paths may be null. */
void output_check(const char *path, Strings inputs);

/* Writes a file, or to standard output if the path is "-". */
void output_write(const char *path, const char *text);

/* The path of the program, which must be the only operand. */
const char *sole_operand(Strings operands);

void print_version(void);
extern const KzOption VERSION_OPTIONS[];

/* These govern program_load. */
extern const KzOption WARNING_OPTIONS[], LOWERING_OPTIONS[];

/* Set by one of the latter. */
extern bool check_ir;

/* Lowers a Futhark program, or parses and checks a `.kir` file. `entry_points` adds to those of
 * the command line. */
const Program *program_load(const char *path, Strings entry_points);

/* Those that make it possible to run the function of this name. */
Strings entry_points_for(const char *name);

/* Checks a program of either kind without lowering it. */
void program_validate(const char *path);
