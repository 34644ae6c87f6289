#include "tools/testing/block.h"

#include "frontend/syntax/comments.h"
#include "support/map.h"
#include "tools/script/syntax.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

/* Reads one block, in a copy where spaces replace each line's `--`, so that columns stay true. */
typedef struct {
    KzReader reader;
    const Source *source;
    int first_line;
    Strings entries;
    TestSpec *spec;
    StringMap *names; /* that cases have taken */
    int cases;        /* so far for these entries */
} BlockParser;

bool pattern_matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        fatal_error("`%s` is not a regular expression", pattern);
    bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

/* ---- Tokens ---- */

static Location here(BlockParser *p)
{
    int line, column;
    kz_reader_position(&p->reader, &line, &column);
    line += p->first_line - 1;
    return (Location){p->source, line, column, line, column + 1};
}

static _Noreturn void expected(BlockParser *p, const char *what)
{
    if (!kz_reader_has_more(&p->reader))
        p->reader.at--;
    user_error(here(p), "expected %s in this test block", what);
}

static const char *take_span(BlockParser *p, size_t length)
{
    p->reader.at += length;
    return string_copy(p->reader.at - length, length);
}

static size_t word_length(BlockParser *p)
{
    kz_reader_has_more(&p->reader);
    const char *c = p->reader.at;
    while (isalnum((unsigned char)*c) || *c == '_' || *c == '-')
        c++;
    return (size_t)(c - p->reader.at);
}

/* A token that ends in a letter must be a whole word. */
static bool accept(BlockParser *p, const char *token)
{
    size_t length = strlen(token), word = word_length(p);
    bool present = string_starts_with(p->reader.at, token) &&
                   (word == length || !isalpha((unsigned char)token[length - 1]));
    p->reader.at += present ? length : 0;
    return present;
}

static void expect(BlockParser *p, const char *token)
{
    if (!accept(p, token))
        expected(p, format("`%s`", token));
}

static const char *rest_of_line(BlockParser *p)
{
    p->reader.at += strspn(p->reader.at, " \t");
    size_t length = strcspn(p->reader.at, "\n");
    while (length > 0 && isspace((unsigned char)p->reader.at[length - 1]))
        length--;
    return take_span(p, length);
}

/* Passes over `{ ... }` in a language of its own, and gives what is between the braces. */
static const char *take_braces(BlockParser *p)
{
    expect(p, "{");
    const char *start = p->reader.at;
    for (int depth = 1; depth > 0; p->reader.at += script_token_length(p->reader.at)) {
        if (!kz_reader_has_more(&p->reader))
            expected(p, "`}`");
        depth += (*p->reader.at == '{') - (*p->reader.at == '}');
    }
    return string_copy(start, (size_t)(p->reader.at - 1 - start));
}

static const Source *parse_script(BlockParser *p)
{
    kz_reader_has_more(&p->reader);
    Location brace = here(p);
    Text text = {0};
    for (int line = 1; line < brace.line; line++)
        text_put(&text, "\n");
    text_format(&text, "%*s%s", brace.column, "", take_braces(p));
    return NEW(Source, p->source->path, text_string(&text));
}

/* ---- Cases ---- */

static const KzData *parse_value(BlockParser *p, bool random)
{
    KzReader *reader = &p->reader;
    if (!kz_reader_has_more(reader))
        expected(p, "`}`");
    const KzData *value = random ? data_read_generator(reader) : data_read(reader);
    if (!value)
        user_error(here(p), "%s", reader->complaint);
    return value;
}

/* data ::= "{" value* "}" | "@" file */
static TestData parse_data(BlockParser *p, Strings tags)
{
    TestData data = {0};
    if (accept(p, "@")) {
        if (!kz_reader_has_more(&p->reader))
            expected(p, "a file name");
        data.path = take_span(p, strcspn(p->reader.at, " \t\r\n"));
    } else if (strings_include(tags, "script")) {
        data.script = parse_script(p);
    } else {
        expect(p, "{");
        while (!accept(p, "}"))
            PUSH(data.values, parse_value(p, strings_include(tags, "random")));
    }
    return data;
}

/* expectation ::= "output" data | "auto" "output" | "error:" pattern | nothing */
static void parse_expectation(BlockParser *p, TestCase *test)
{
    if (accept(p, "output")) {
        test->expectation = EXPECT_OUTPUT;
        test->output = parse_data(p, (Strings){0});
    } else if (accept(p, "auto")) {
        test->expectation = EXPECT_ORACLE;
        expect(p, "output");
    } else if (accept(p, "error:")) {
        test->expectation = EXPECT_ERROR;
        test->error = rest_of_line(p);
    }
}

static const char *on_one_line(const char *text)
{
    return string_join(string_split(text, " \t\r\n"), " ");
}

/* These are the reference's names, so that the JSON files of two compilers can be compared. */
static const char *input_name(const BlockParser *p, const TestCase *test)
{
    enum { LONGEST = 50 };
    if (test->input.path || test->input.script)
        return test->input.path ?: on_one_line(test->input.script->text);
    Text text = {0};
    EACH (value, test->input.values) {
        Text spelt = value->bytes ? dataset_encode(LIST(Dataset, value), KZ_TEXT) : (Text){0};
        text_format(&text, "%s ", spelt.bytes ?: data_type_text(value));
    }
    const char *name = on_one_line(text_string(&text));
    if (strings_include(test->tags, "random"))
        return name;
    return format("#%d (\"%.*s%s\")", p->cases, LONGEST, name, strlen(name) > LONGEST ? "..." : "");
}

static const char *unique_name(BlockParser *p, const char *entry, const char *name)
{
    const char *key = format("%s %s", entry, name);
    int *uses = string_map_get(p->names, key) ?: NEW(int, 0);
    string_map_put(p->names, key, uses);
    return ++*uses == 1 ? name : format("%s (%d)", name, *uses);
}

/* case ::= ('"' name '"')? tag* "input" data expectation */
static void parse_case(BlockParser *p)
{
    TestCase test = {here(p), .position = p->cases};
    if (accept(p, "\"")) {
        test.name = take_span(p, strcspn(p->reader.at, "\"\n"));
        expect(p, "\"");
    }
    while (!accept(p, "input")) {
        if (word_length(p) == 0)
            user_error(test.location, "expected a case, such as `input { 1 } output { 2 }`");
        PUSH(test.tags, take_span(p, word_length(p)));
    }
    test.input = parse_data(p, test.tags);
    parse_expectation(p, &test);
    const char *name = test.name ?: input_name(p, &test);
    EACH (entry, p->entries) {
        test.entry = entry;
        test.name = unique_name(p, entry, name);
        PUSH(p->spec->cases, test);
    }
    p->cases++;
}

/* ---- Blocks ---- */

static Strings parse_names(BlockParser *p)
{
    Location location = here(p);
    Strings names = string_split(rest_of_line(p), " \t");
    if (names.count == 0)
        user_error(location, "expected the name of an entry point");
    Location rest = location_span(location, location_start(here(p)));
    EACH (name, names) {
        PUSH(p->spec->mentions, name_within(rest, name));
        rest = location_span(location_end(LAST(p->spec->mentions).location), rest);
    }
    return names;
}

/* tags ::= "tags" "{" tag* "}" */
static void parse_tags(BlockParser *p)
{
    expect(p, "{");
    while (word_length(p) > 0)
        PUSH(p->spec->tags, take_span(p, word_length(p)));
    expect(p, "}");
}

/* A `structure` clause counts nodes of another compiler's IR, and means nothing here. */
static void parse_clause(BlockParser *p)
{
    if (accept(p, "tags")) {
        parse_tags(p);
    } else if (accept(p, "entry:")) {
        p->entries = parse_names(p);
        p->cases = 0;
    } else if (accept(p, "property:")) {
        APPEND(p->spec->properties, parse_names(p));
    } else if (accept(p, "error:")) {
        p->spec->error = rest_of_line(p);
    } else if (accept(p, "warning:")) {
        PUSH(p->spec->warnings, rest_of_line(p));
    } else if (accept(p, "structure")) {
        take_span(p, word_length(p));
        take_braces(p);
    } else {
        parse_case(p);
    }
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static void parse_block(BlockParser *p, const char *line, const char *margin)
{
    Text block = {0};
    int width = (int)strlen(margin);
    for (; *line && string_starts_with(line, margin) && !opens_test_block(line, margin);
         line = next_line(line))
        text_format(&block, "%*s%.*s\n", width, "", (int)strcspn(line + width, "\n"), line + width);
    p->reader = kz_reader(text_string(&block), block.length);
    p->reader.wraps = true;
    while (kz_reader_has_more(&p->reader))
        parse_clause(p);
}

TestSpec test_spec_parse(const Source *source, const char *margin)
{
    TestSpec spec = {0};
    StringMap names = {0};
    int number = 1;
    for (const char *line = source->text; *line; line = next_line(line), number++)
        if (opens_test_block(line, margin))
            parse_block(
                &(BlockParser){{0}, source, number + 1, LIST(Strings, "main"), &spec, &names},
                next_line(line), margin);
    return spec;
}
