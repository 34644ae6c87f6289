#include "cli/command.h"
#include "cli/server_options.h"
#include "tools/testing/runner.h"
#include "tools/testing/trial.h"

#include <time.h>

static TrialOptions options = {.oracle = "c", .seed = -1};
static bool plain_output;
static const char *worker_program;

static bool take_mode(void *mode, const char *argument)
{
    (void)argument;
    options.mode = *(TrialMode *)mode;
    return true;
}

static bool take_oracle(void *target, const char *name)
{
    return kz_take_text(target, name) &&
           (string_equal(name, "c") || string_equal(name, "evaluator"));
}

#define MODE(mode)                \
    NULL, take_mode, &(TrialMode) \
    {                             \
        mode                      \
    }

static const KzOption OPTIONS[] = {
    {'c', "compiled", MODE(TRIAL_COMPILED), "Run compiled code, as by default"},
    {'i', "interpreted", MODE(TRIAL_EVALUATED), "Use the evaluator instead"},
    {'t', "typecheck", MODE(TRIAL_CHECK), "Only check the programs"},
    {'I', "internalise", MODE(TRIAL_LOWER), "Only check and lower them"},
    {'C', "compile", MODE(TRIAL_COMPILE), "Only compile them"},
    {'s', "structure", MODE(TRIAL_STRUCTURE)},
    {0, "oracle", "c|evaluator", take_oracle, &options.oracle,
     "Take `auto output` from this; c if unset"},
    {0, "seed", "INT", kz_take_count, &options.seed, "Choose the candidates for properties"},
    {0, "no-terminal", NULL, kz_take_flag, &plain_output, "Show progress only once a minute"},
    {0, "worker", "FILE", kz_take_text, &worker_program},
    {0},
};

static int test(Strings operands)
{
    PUSH(suite.excluded, "notest");
    options.seed = options.seed < 0 ? time(NULL) : options.seed;
    if (worker_program)
        return (int)trial_run(&suite, worker_program, options);
    return runner_run(&suite, operands, command_options, plain_output);
}

const Command command_test = {
    "test",
    {"kenaz test", "FILE|DIRECTORY...", "Hold programs to their test blocks",
     "kenaz test --backend=opencl tests/", OPTION_TABLES(OPTIONS, RECIPE_OPTIONS, SUITE_OPTIONS)},
    test,
};
