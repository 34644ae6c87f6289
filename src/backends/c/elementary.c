#include "backends/c/elementary.h"

#include "support/file.h"

#include <string.h>

/* Vectors call the instance for numbers on huge angles. */
static void note_instance(Term term, bool declared, void *context)
{
    Instances *instances = context;
    const char *function = term_elementary_function(term);
    ImpType type = term->type;
    (void)declared;
    if (!function)
        return;
    instances->sizes[type.prim == PRIM_F64] |= 1 | type.lanes * prim_bytes(type.prim);
    if (!strings_include(instances->functions, function))
        PUSH(instances->functions, function);
}

void instances_add(Instances *instances, const Routine *routine)
{
    imp_each_term(routine->body, note_instance, instances);
}

/* ---- The template ---- */

static Strings template_lines(const char *file)
{
    static const char INCLUDE[] = "#include \"";
    Strings lines = {0};
    EACH (line, string_split(embedded_file(format("src/runtime/elementary/%s", file)), "\n")) {
        if (string_starts_with(line, INCLUDE))
            APPEND(lines, template_lines(string_split(line + strlen(INCLUDE), "\"").at[0]));
        else
            PUSH(lines, line);
    }
    return lines;
}

/* The names that these lines write as F(name) or SCALAR(name). */
static Strings names_in(Strings lines)
{
    static const char *const MARKS[] = {"F(", "SCALAR("};
    Strings names = {0};
    EACH (line, lines) {
        for (int i = 0; i < COUNT_OF(MARKS); i++) {
            for (const char *at = line; (at = strstr(at, MARKS[i]));) {
                at += strlen(MARKS[i]);
                PUSH(names, string_copy(at, strcspn(at, ")")));
            }
        }
    }
    return names;
}

/* A function or table with its comment, or else a line between those. */
typedef struct {
    const char *function; /* or null */
    Strings lines;
} Passage;

typedef VEC(Passage) Passages;

/* A function's head begins with one of our qualifiers, and its last line with a closing brace,
 * unless it has only one. */
static Passage first_passage(Strings lines)
{
    int head = 0;
    while (head + 1 < lines.count &&
           (string_starts_with(lines.at[head], "/*") || string_starts_with(lines.at[head], " *")))
        head++;
    const char *line = lines.at[head], *params = strstr(line, ")(") ?: strstr(line, ")[");
    if (!string_starts_with(line, "KZ_") || !params)
        return (Passage){NULL, TAKE(lines, head + 1)};
    int last = head;
    while (!string_ends_with(line, "}") && *lines.at[last] != '}')
        last++;
    const char *name = params;
    while (name[-1] != '(')
        name--;
    return (Passage){string_copy(name, (size_t)(params - name)), TAKE(lines, last + 1)};
}

/* Without the functions that are never called. Each is defined before those that call it. */
static const char *template_for(Strings needed)
{
    Passages passages = {0};
    for (Strings lines = template_lines("elementary.h"); lines.count > 0;) {
        PUSH(passages, first_passage(lines));
        lines = DROP(lines, LAST(passages).lines.count);
        if (!LAST(passages).function)
            APPEND(needed, names_in(LAST(passages).lines));
    }
    for (int i = passages.count - 1; i >= 0; i--) {
        Passage *passage = &passages.at[i];
        if (passage->function && strings_include(needed, passage->function))
            APPEND(needed, names_in(passage->lines));
        else if (passage->function)
            passage->lines = (Strings){0};
    }
    Text text = {0};
    EACH (passage, passages)
        EACH (line, passage.lines)
            text_format(&text, "%s\n", line);
    return text_string(&text);
}

void instances_print(Text *text, Instances instances)
{
    const char *template = instances.functions.count > 0 ? template_for(instances.functions) : "";
    for (int i = 0; i < COUNT_OF(instances.sizes); i++)
        for (unsigned size = 1; size <= instances.sizes[i]; size *= 2)
            if (instances.sizes[i] & size)
                text_format(text, "#define KZ_REAL_BITS %d\n#define KZ_VECTOR_BYTES %u\n%s",
                            32 << i, size & ~1U, template);
}
