#include "tools/testing/lookup.h"

#include "support/file.h"
#include "tools/testing/subject.h"

#include <string.h>

static bool is_named(TestCase test, const char *description)
{
    return string_equal(test.name, description) ||
           string_equal(format("#%d", test.position), description);
}

static bool is_described(TestCase test, const char *description)
{
    return strstr(test.name, description) != NULL;
}

/* A case that several entry points share counts once. */
static TestCases matching(TestCases cases, const char *description,
                          bool (*matches)(TestCase, const char *))
{
    TestCases found = {0};
    EACH (test, cases) {
        const char *entry = format("%s:", test.entry);
        size_t skipped = string_starts_with(description, entry) ? strlen(entry) : 0;
        if (matches(test, description + skipped) &&
            (found.count == 0 || location_compare(LAST(found).location, test.location) != 0))
            PUSH(found, test);
    }
    return found;
}

static const char *listing(TestCases cases)
{
    Text text = {0};
    EACH (test, cases)
        text_format(&text, "\n  %s:%s", test.entry, test.name);
    return text_string(&text);
}

Dataset case_input_named(const char *program, const char *description)
{
    TestCases cases = test_spec_parse(source_require(program), "--").cases;
    TestCases found = matching(cases, description, is_named);
    if (found.count == 0)
        found = matching(cases, description, is_described);
    if (found.count == 0)
        fatal_error("%s has no case `%s`; it has%s", program, description,
                    cases.count > 0 ? listing(cases) : " none");
    if (found.count > 1)
        fatal_error("`%s` could be any of%s", description, listing(found));
    TestCase test = found.at[0];
    if (strings_include(test.tags, "script"))
        fatal_error("%s: a script makes this input; run it with `kenaz script`",
                    location_text(test.location));
    return dataset_decode(case_bytes(program, test.input), test.input.path ?: program);
}
