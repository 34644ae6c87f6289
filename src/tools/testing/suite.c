#include "tools/testing/suite.h"

#include "support/file.h"
#include "support/process.h"

#include <sched.h>
#include <unistd.h>

Strings suite_programs(Strings paths)
{
    Strings programs = {0};
    EACH (path, paths)
        APPEND(programs, programs_at(path));
    if (programs.count == 0)
        fatal_error("expected programs, or directories with .fut files; try --help");
    return programs;
}

TestSpec suite_spec(const Suite *suite, const char *program)
{
    return test_spec_parse(source_require(suite->spec_file ?: program),
                           suite->spec_file ? "" : "--");
}

bool suite_excludes(const Suite *suite, Strings tags)
{
    EACH (tag, tags)
        if (string_equal(tag, "disable") ||
            string_equal(tag, format("no_%s", suite->recipe.backend)) ||
            strings_include(suite->excluded, tag))
            return true;
    return false;
}

TestCases suite_cases(const Suite *suite, TestSpec spec)
{
    TestCases chosen = {0};
    EACH (test, spec.cases)
        if (!suite_excludes(suite, spec.tags) && !suite_excludes(suite, test.tags) &&
            string_equal(suite->only_entry ?: test.entry, test.entry) &&
            string_equal(suite->only_dataset ?: test.name, test.name))
            PUSH(chosen, test);
    return chosen;
}

TestCases suite_benchmarks(const Suite *suite, const char *program)
{
    TestSpec spec = suite_spec(suite, program);
    TestCases chosen = {0};
    EACH (test, suite_cases(suite, spec))
        if (!spec.error && test.expectation != EXPECT_ERROR &&
            !strings_include(CONCAT(spec.tags, test.tags), "nobench"))
            PUSH(chosen, test);
    return chosen;
}

int suite_concurrency(const Suite *suite)
{
    if (suite->concurrency > 0)
        return suite->concurrency < CPU_SETSIZE ? (int)suite->concurrency : CPU_SETSIZE;
    return cores_available();
}

const char *suite_tuning_file(const Suite *suite, const char *program)
{
    const char *path = format("%s.%s", program, suite->tuning_extension ?: "");
    return suite->tuning_extension && access(path, F_OK) == 0 ? path : NULL;
}
