#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const Command *const COMMANDS[] = {
    &command_c,       &command_multicore,    &command_opencl,   &command_cuda,
    &command_hip,     &command_python,       &command_check,    &command_run,
    &command_repl,    &command_eval,         &command_script,   &command_literate,
    &command_fmt,     &command_doc,          &command_lsp,      &command_test,
    &command_bench,   &command_benchcmp,     &command_autotune, &command_profile,
    &command_dataset, &command_dataget,      &command_datacmp,  &command_pkg,
    &command_imports, &command_defs,         &command_query,    &command_tokens,
    &command_hash,    &command_check_syntax, &command_thanks,   &command_dev,
};

static void print_commands(FILE *file)
{
    fputs("Usage: kenaz COMMAND [OPTION]... FILE\n"
          "An optimising compiler for the Futhark array language.\n\n",
          file);
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(file, "  %-14s%s\n", COMMANDS[i]->name,
                string_split(COMMANDS[i]->usage.summary, ".").at[0]);
    fputs("\nEach command has --help.\n\nExample:\n"
          "  kenaz opencl dot.fut && echo '[1, 2] [3, 4]' | ./dot\n",
          file);
}

static void report_crash(int signal)
{
    internal_error("%s", strsignal(signal));
}

/* A crash is reported as any other internal error is, unless a sanitizer can say more. */
static void catch_crashes(void)
{
#ifdef KENAZ_NO_COLLECTOR
    return;
#endif
    struct sigaction action = {.sa_handler = report_crash, .sa_flags = SA_NODEFER};
    EACH (signal, LIST(Ints, SIGSEGV, SIGBUS, SIGFPE, SIGILL))
        sigaction(signal, &action, NULL);
}

static int run_command(const Command *command, int argc, char **argv)
{
    catch_crashes();
    int first = kz_parse_options(&command->usage, argc, argv);
    Strings arguments = {(const char **)argv, argc, 0};
    command_options = SLICE(arguments, 1, first);
    int status = command->run(DROP(arguments, first));
    if (fflush(stdout) != 0 || ferror(stdout))
        fatal_error("cannot write to standard output: %s", strerror(errno));
    return status;
}

static bool is_either(const char *word, const char *brief, const char *full)
{
    return string_equal(word, brief) || string_equal(word, full);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_commands(stderr);
        return STATUS_FAULT;
    }
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        if (string_equal(argv[1], COMMANDS[i]->name))
            return run_command(COMMANDS[i], argc - 1, argv + 1);
    if (is_either(argv[1], "-h", "--help"))
        print_commands(stdout);
    else if (is_either(argv[1], "-V", "--version"))
        print_version();
    else
        fatal_error("there is no command `%s`; try `kenaz --help`", argv[1]);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    return run_with_heap(dispatch, argc, argv);
}
