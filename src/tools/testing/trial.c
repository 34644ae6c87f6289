#include "tools/testing/trial.h"

typedef struct {
    const Suite *suite;
    const char *path;
    TrialOptions options;
    Subject *subject;
    const TestCase *test; /* under way: this, */
    const char *property; /* or this */
    Verdict verdict;
} Trial;

static void require_message(const char *message, const char *pattern)
{
    if (!pattern_matches(pattern, message))
        fatal_error("expected a message that matches `%s`, but got:\n%s", pattern,
                    *message ? message : "no message");
}

static Process *run(const Trial *trial, Strings command, Text input)
{
    return process_run(command, input, trial->suite->timeout > 0 ? (int)trial->suite->timeout : 0);
}

/* Another compiler would not know the option. */
static Strings checking_options(const Trial *trial)
{
    return trial->suite->recipe.compiler ? (Strings){0} : LIST(Strings, "--check-ir");
}

/* ---- Cases ---- */

static Process *run_evaluator(const Trial *trial, Strings options)
{
    Strings arguments = LIST(Strings, "run", "-w", "-b", "-e", trial->test->entry);
    APPEND(arguments, CONCAT(checking_options(trial), options));
    return run(trial, recipe_compiler(&trial->suite->recipe, arguments, trial->path),
               case_bytes(trial->path, trial->test->input));
}

static Dataset results_of(const Process *evaluator)
{
    require_status(evaluator, 0, "the evaluator");
    return dataset_decode(evaluator->output, "the output of the evaluator");
}

static bool can_be_evaluated(Strings tags)
{
    return !strings_include(tags, "compiled") && !strings_include(tags, "script");
}

/* The compiler's options are for the back end under test, and the evaluator may not know them. */
static Dataset expectation(const Trial *trial)
{
    if (trial->test->expectation == EXPECT_ORACLE && can_be_evaluated(trial->test->tags) &&
        string_equal(trial->options.oracle, "evaluator"))
        return results_of(run_evaluator(trial, (Strings){0}));
    return subject_expectation(trial->subject, trial->test);
}

static void try_evaluated(void *argument)
{
    const Trial *trial = argument;
    const Process *evaluator = run_evaluator(trial, trial->suite->recipe.compiler_options);
    if (trial->test->expectation == EXPECT_ERROR) {
        require_status(evaluator, 1, "the evaluator");
        require_message(text_string(&evaluator->errors), trial->test->error);
        return;
    }
    Dataset results = results_of(evaluator);
    if (trial->test->expectation != EXPECT_SUCCESS)
        require_results(results, expectation(trial));
}

static void try_compiled(void *argument)
{
    const Trial *trial = argument;
    Invocation *invocation = invocation_new(trial->subject, trial->test, false);
    if (trial->test->expectation == EXPECT_ERROR) {
        const char *error = invocation_try(invocation).error;
        if (!error)
            fatal_error("expected an error, but the program succeeded");
        require_message(error, trial->test->error);
        return;
    }
    invocation_run(invocation);
    if (trial->test->expectation != EXPECT_SUCCESS) {
        Dataset results = server_fetch(invocation->server, invocation->result);
        require_results(results, expectation(trial));
    }
}

static void try_property(void *argument)
{
    const Trial *trial = argument;
    property_test(trial->subject, trial->property, (uint64_t)trial->options.seed);
}

static void judge(Trial *trial, void (*action)(void *), const char *subject)
{
    const char *complaint = attempt_quietly(action, trial);
    if (complaint) {
        printf("FAIL %s: %s\n", subject, complaint);
        trial->verdict = VERDICT_FAILED;
    }
}

static void try_cases(Trial *trial, TestSpec spec)
{
    bool compiled = trial->options.mode == TRIAL_COMPILED;
    EACH_SLOT (test, suite_cases(trial->suite, spec)) {
        trial->test = test;
        if (compiled || can_be_evaluated(test->tags))
            judge(trial, compiled ? try_compiled : try_evaluated,
                  format("%s:%d (%s)", trial->path, test->location.line, test->entry));
    }
    EACH (property, spec.properties) {
        trial->property = property;
        if (compiled && !trial->suite->only_dataset &&
            string_equal(trial->suite->only_entry ?: property, property))
            judge(trial, try_property, format("%s (%s)", trial->path, property));
    }
    subject_stop(trial->subject);
}

/* ---- Programs ---- */

static Strings build_command(const Trial *trial, TrialMode mode)
{
    if (mode == TRIAL_COMPILED || mode == TRIAL_COMPILE)
        return recipe_build(&trial->suite->recipe, checking_options(trial), trial->path);
    return recipe_compiler(&trial->suite->recipe,
                           LIST(Strings, mode == TRIAL_LOWER ? "dev" : "check"), trial->path);
}

/* A `structure` clause counts the nodes of another compiler's IR. */
static void try_program(void *argument)
{
    Trial *trial = argument;
    TrialMode mode = trial->options.mode;
    TestSpec spec = suite_spec(trial->suite, trial->path);
    if (suite_excludes(trial->suite, spec.tags) || mode == TRIAL_STRUCTURE ||
        (mode == TRIAL_EVALUATED && !can_be_evaluated(spec.tags))) {
        trial->verdict = VERDICT_SKIPPED;
        return;
    }
    trial->subject = subject_new(trial->suite, trial->path);
    const Process *compiler =
        run(trial, build_command(trial, spec.error ? TRIAL_CHECK : mode), (Text){0});
    require_status(compiler, spec.error ? STATUS_BAD_PROGRAM : STATUS_OK, "the compiler");
    EACH (pattern, spec.error ? LIST(Strings, spec.error) : spec.warnings)
        require_message(text_string(&compiler->errors), pattern);
    if (!spec.error && (mode == TRIAL_COMPILED || mode == TRIAL_EVALUATED))
        try_cases(trial, spec);
}

Verdict trial_run(const Suite *suite, const char *path, TrialOptions options)
{
    Trial trial = {suite, path, options};
    heap_start_collecting();
    judge(&trial, try_program, path);
    return trial.verdict;
}
