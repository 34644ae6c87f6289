#include "tools/testing/subject.h"

#include "support/cleanup.h"
#include "support/file.h"
#include "tools/script/script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Subject *subject_new(const Suite *suite, const char *path)
{
    const char *tuning = suite_tuning_file(suite, path);
    Strings command = string_split(suite->runner, " ");
    PUSH(command, recipe_executable(&suite->recipe, path));
    if (tuning)
        APPEND(command, LIST(Strings, "--tuning", tuning));
    if (suite->cache_extension)
        APPEND(command,
               LIST(Strings, "--cache-file", format("%s.%s", path, suite->cache_extension)));
    return NEW(Subject, suite, path, server_new(CONCAT(command, suite->recipe.program_options)));
}

Subject *subject_with(const Subject *subject, Strings options)
{
    Server *server = server_new(CONCAT(subject->server->command, options));
    return NEW(Subject, subject->suite, subject->path, server);
}

void require_status(const Process *process, int status, const char *what)
{
    if (process->status != status)
        fatal_error("%s ended with status %d, not %d\n%s", what, process->status, status,
                    text_string(&process->errors));
}

void subject_stop(Subject *subject)
{
    if (subject->oracle)
        server_stop(subject->oracle->server);
    server_stop(subject->server);
}

/* ---- Invocations ---- */

Text case_bytes(const char *program, TestData data)
{
    if (data.path)
        return data_file_bytes(path_beside(program, data.path));
    Random random = random_seeded(DEFAULT_SEED);
    Dataset values = {0};
    EACH (value, data.values)
        PUSH(values, data_randomise(value, (Bounds){0}, &random));
    return dataset_encode(values, KZ_BINARY);
}

static Remotes load_arguments(const Subject *subject, const TestCase *test, Prototype prototype)
{
    Strings types = prototype.params;
    const char *file = test->input.path ? path_beside(subject->path, test->input.path) : NULL;
    if (strings_include(test->tags, "script"))
        return script_arguments((Script){subject->server, subject->path},
                                file ? source_require(file) : test->input.script, prototype);
    if (file)
        return server_restore(subject->server, file, types);
    return server_restore_bytes(subject->server, case_bytes(subject->path, test->input), types);
}

static Remotes consumed_arguments(const Invocation *invocation)
{
    Remotes consumed = {0};
    EACH_INDEX (i, invocation->arguments)
        if (invocation->prototype.consumed.at[i])
            PUSH(consumed, invocation->arguments.at[i]);
    return consumed;
}

Invocation *invocation_new(Subject *subject, const TestCase *test, bool repeats)
{
    Server *server = subject->server;
    server_allow(server, (double)subject->suite->timeout);
    server_forget(server);
    Invocation *invocation =
        NEW(Invocation, server, test->entry, server_prototype(server, test->entry));
    invocation->arguments = load_arguments(subject, test, invocation->prototype);
    Strings consumed = remote_names(consumed_arguments(invocation));
    if (repeats && consumed.count > 0) {
        invocation->copy = scratch_path("consumed");
        server_ask(server, CONCAT(LIST(Strings, "store", invocation->copy), consumed));
    }
    return invocation;
}

/* The last run's result goes first, so that this run can have its memory. */
void invocation_reset(Invocation *invocation)
{
    invocation->has_run = false;
    Remotes consumed = consumed_arguments(invocation);
    server_free(invocation->server, CONCAT(consumed, invocation->result));
    invocation->result = (Remotes){0};
    Strings words = LIST(Strings, "restore", invocation->copy);
    EACH (argument, consumed)
        APPEND(words, LIST(Strings, server_own(invocation->server, argument).name, argument.type));
    if (consumed.count > 0)
        server_ask(invocation->server, words);
}

RunOutcome invocation_try(Invocation *invocation)
{
    static const char RUNTIME[] = "runtime: ";
    if (invocation->has_run)
        invocation_reset(invocation);
    invocation->has_run = true;
    Remote result = server_name(invocation->server, invocation->prototype.result);
    Strings words = LIST(Strings, "call", invocation->entry, result.name);
    Reply reply =
        server_try(invocation->server, CONCAT(words, remote_names(invocation->arguments)));
    RunOutcome outcome = {reply.refusal};
    EACH (line, reply.lines)
        if (string_starts_with(line, RUNTIME))
            outcome.microseconds = strtoll(line + strlen(RUNTIME), NULL, 10);
        else
            PUSH(outcome.log, line);
    if (!outcome.error)
        PUSH(invocation->result, server_own(invocation->server, result));
    return outcome;
}

RunOutcome invocation_run(Invocation *invocation)
{
    RunOutcome outcome = invocation_try(invocation);
    if (outcome.error)
        fatal_error("the program failed\n%s", outcome.error);
    return outcome;
}

/* ---- Results ---- */

static Subject *oracle_of(Subject *subject)
{
    if (subject->oracle)
        return subject->oracle;
    ServerRecipe recipe = subject->suite->recipe;
    recipe.precompiled &= string_equal(recipe.backend, "c");
    recipe.backend = "c";
    const char *path = subject->path, *executable = recipe_executable(&recipe, path);
    if (access(executable, X_OK) != 0)
        require_status(process_run(recipe_build(&recipe, (Strings){0}, path), (Text){0}, 0), 0,
                       "compiling for `auto output`");
    Server *server = server_new(LIST(Strings, executable));
    return subject->oracle = NEW(Subject, subject->suite, path, server);
}

Dataset subject_expectation(Subject *subject, const TestCase *test)
{
    if (test->expectation == EXPECT_OUTPUT)
        return test->output.path ? dataset_load(path_beside(subject->path, test->output.path))
                                 : test->output.values;
    Invocation *invocation = invocation_new(oracle_of(subject), test, false);
    const char *error = invocation_try(invocation).error;
    if (error)
        fatal_error("there is no `auto output`, since the program fails on the c back end\n%s",
                    error);
    Dataset results = server_fetch(invocation->server, invocation->result);
    server_forget(invocation->server);
    return results;
}

void require_results(Dataset results, Dataset expected)
{
    const char *difference = dataset_difference(results, expected);
    if (difference)
        fatal_error("%s", difference);
}

void subject_check(Subject *subject, const TestCase *test, const Invocation *invocation)
{
    if (test->expectation == EXPECT_SUCCESS)
        return;
    Dataset results = server_fetch(subject->server, invocation->result);
    require_results(results, subject_expectation(subject, test));
}
