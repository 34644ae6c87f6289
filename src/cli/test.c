/* `kenaz test` finds the programs, and gives each to a copy of itself, several at a time. */
#include "cli/command.h"
#include "cli/suite/trial.h"

#include <time.h>
#include <unistd.h>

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

typedef struct {
    Pool workers;
    int total, passed, failed, skipped;
    double shown; /* when progress last was */
} TestProgress;

/* On a terminal, one line that the next output replaces. */
static void show_progress(TestProgress *p)
{
    const char *line = format("%d passed, %d failed, %d to go", p->passed, p->failed,
                              p->total - p->passed - p->failed - p->skipped);
    if (!plain_output) {
        printf("\r\033[K%s", line);
    } else if (clock_seconds() > p->shown + 60) {
        printf("(%s)\n", line);
        p->shown = clock_seconds();
    }
    fflush(stdout);
}

static void finish_worker(TestProgress *p)
{
    show_progress(p);
    const Process *worker = pool_wait(&p->workers);
    printf("%s%s%s", plain_output ? "" : "\r\033[K", text_string(&worker->output),
           text_string(&worker->errors));
    if (worker->status == VERDICT_PASSED) {
        p->passed++;
    } else if (worker->status == VERDICT_SKIPPED) {
        p->skipped++;
    } else {
        p->failed++;
        if (worker->output.length == 0)
            printf("FAIL %s: testing ended with status %d\n", worker->task, worker->status);
    }
}

static int test(Strings operands)
{
    PUSH(suite.excluded, "notest");
    options.seed = options.seed < 0 ? time(NULL) : options.seed;
    if (worker_program)
        return (int)trial_run(worker_program, options);
    plain_output |= !isatty(STDOUT_FILENO);
    Strings programs = suite_programs(operands);
    TestProgress p = {.total = programs.count, .shown = clock_seconds()};
    EACH (program, programs) {
        if (p.workers.count == suite_concurrency())
            finish_worker(&p);
        Strings command = LIST(Strings, process_own_path(), "test", "--worker", program);
        pool_start(&p.workers, CONCAT(command, command_options), (Text){0}, program);
    }
    while (p.workers.count > 0)
        finish_worker(&p);
    printf("%d passed, %d failed", p.passed, p.failed);
    printf(p.skipped ? ", %d skipped\n" : "\n", p.skipped);
    return p.failed > 0;
}

const Command command_test = {
    "test",
    {"kenaz test", "FILE|DIRECTORY...", "Hold programs to their test blocks",
     "kenaz test --backend=opencl tests/", OPTION_TABLES(OPTIONS, SUITE_OPTIONS)},
    test,
};
