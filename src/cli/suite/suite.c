#include "cli/suite/suite.h"

#include "backends/backend.h"
#include "cli/command.h"
#include "support/file.h"
#include "support/process.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

SuiteOptions suite = {.backend = "c", .runner = "", .tuning_extension = "tuning"};

static bool take_backend(void *target, const char *name)
{
    return kz_take_text(target, name) && backend_find(name, &(Backend){0});
}

static bool take_extension(void *target, const char *extension)
{
    return kz_take_text(target, extension + (*extension == '.')) && **(const char **)target &&
           !string_ends_with(format(".%s", extension), ".fut");
}

static bool take_nothing(void *target, const char *argument)
{
    (void)argument;
    return kz_take_text(target, NULL);
}

static bool take_timeout(void *target, const char *seconds)
{
    bool valid = kz_take_count(target, seconds + (*seconds == '-'));
    *(int64_t *)target *= *seconds == '-' ? -1 : 1;
    return valid;
}

static bool take_runs(void *target, const char *count)
{
    return kz_take_count(target, count) && *(int64_t *)target > 0;
}

const KzOption SUITE_OPTIONS[] = {
    {0, "backend", "NAME", take_backend, &suite.backend,
     "c, multicore, opencl, cuda or hip; c if unset"},
    {0, "entry-point", "NAME", kz_take_text, &suite.only_entry, "Run only this entry's cases"},
    {0, "dataset", "NAME", kz_take_text, &suite.only_dataset, "Run only the cases of this name"},
    {0, "exclude", "TAG", take_strings, &suite.excluded, "Skip what has this tag"},
    {0, "exclude-case", "TAG", take_strings, &suite.excluded},
    {0, "futhark", "PROGRAM", kz_take_text, &suite.compiler, "Compile with this instead"},
    {0, "pass-compiler-option", "OPTION", take_strings, &suite.compiler_options,
     "Pass to the compiler"},
    {0, "runner", "COMMAND", kz_take_text, &suite.runner, "Run compiled programs under this"},
    {'p', "pass-option", "OPTION", take_strings, &suite.program_options,
     "Pass to compiled programs"},
    {0, "tuning", "EXTENSION", take_extension, &suite.tuning_extension,
     "Tuning files are FILE.EXTENSION; FILE.tuning if unset"},
    {0, "no-tuning", NULL, take_nothing, &suite.tuning_extension, "Use no tuning files"},
    {0, "cache-extension", "EXTENSION", take_extension, &suite.cache_extension,
     "Keep compiled kernels in FILE.EXTENSION"},
    {0, "timeout", "SECONDS", take_timeout, &suite.timeout, "Fail a case that takes longer"},
    {0, "concurrency", "INT", kz_take_count, &suite.concurrency,
     "Take this many programs at once; one a core if unset"},
    {0},
};

const KzOption MEASURING_OPTIONS[] = {
    {'r', "runs", "INT", take_runs, &suite.runs, "Time at least this many runs; 10 if unset"},
    {0, "spec-file", "FILE", kz_take_text, &suite.spec_file,
     "Take the cases from here, written without `--`"},
    {0, "skip-compilation", NULL, kz_take_flag, &suite.precompiled,
     "Run the server that lies beside each program"},
    {'v', "verbose", NULL, kz_take_flag, &suite.verbose, "Say what is being done"},
    {0},
};

Strings suite_programs(Strings paths)
{
    Strings programs = {0};
    EACH (path, paths)
        APPEND(programs, *path && is_directory(format("%s/", path)) ? files_under(path, ".fut")
                                                                    : LIST(Strings, path));
    if (programs.count == 0)
        fatal_error("expected programs, or directories with .fut files; try --help");
    return programs;
}

TestSpec suite_spec(const char *program)
{
    return test_spec_parse(source_require(suite.spec_file ?: program), suite.spec_file ? "" : "--");
}

bool suite_excludes(Strings tags)
{
    EACH (tag, tags)
        if (string_equal(tag, "disable") || string_equal(tag, format("no_%s", suite.backend)) ||
            strings_include(suite.excluded, tag))
            return true;
    return false;
}

TestCases suite_cases(TestSpec spec)
{
    TestCases chosen = {0};
    EACH (test, spec.cases)
        if (!suite_excludes(spec.tags) && !suite_excludes(test.tags) &&
            string_equal(suite.only_entry ?: test.entry, test.entry) &&
            string_equal(suite.only_dataset ?: test.name, test.name))
            PUSH(chosen, test);
    return chosen;
}

TestCases suite_benchmarks(const char *program)
{
    TestSpec spec = suite_spec(program);
    TestCases chosen = {0};
    EACH (test, suite_cases(spec))
        if (!spec.error && test.expectation != EXPECT_ERROR &&
            !strings_include(CONCAT(spec.tags, test.tags), "nobench"))
            PUSH(chosen, test);
    return chosen;
}

int suite_concurrency(void)
{
    if (suite.concurrency > 0)
        return suite.concurrency < CPU_SETSIZE ? (int)suite.concurrency : CPU_SETSIZE;
    return cores_available();
}

/* Its servers are spoken to in the usual protocol, whatever other hosts want. */
Strings suite_compiler(Strings arguments, const char *program)
{
    unsetenv("KENAZ_API");
    Strings command = CONCAT(LIST(Strings, suite.compiler ?: process_own_path()), arguments);
    return CONCAT(command, LIST(Strings, "--", program));
}

const char *suite_tuning_file(const char *program)
{
    const char *path = format("%s.%s", program, suite.tuning_extension ?: "");
    return suite.tuning_extension && access(path, F_OK) == 0 ? path : NULL;
}
