#include "frontend/syntax/ast.h"

#include <stdlib.h>
#include <string.h>

const char *const PRIMITIVE_NAMES[PRIMITIVE_COUNT] = {"bool", "i8",  "i16", "i32", "i64", "u8",
                                                      "u16",  "u32", "u64", "f16", "f32", "f64"};

int64_t numeral_integer(AstNumeral numeral)
{
    return (int64_t)(numeral.negative ? 0 - numeral.magnitude : numeral.magnitude);
}

Symbols pattern_symbols(const Pattern *pattern)
{
    Symbols symbols = {0};
    if (pattern->kind == PATTERN_NAME)
        PUSH(symbols, pattern->symbol);
    EACH (part, pattern->parts)
        APPEND(symbols, pattern_symbols(part));
    return symbols;
}

Symbol *pattern_name(const Pattern *pattern)
{
    while (pattern->kind == PATTERN_ASCRIBE)
        pattern = pattern->parts.at[0];
    return pattern->kind == PATTERN_NAME ? pattern->symbol : NULL;
}

AstTerm *term_new(AstTermKind kind, Location location, AstTerms parts)
{
    return NEW(AstTerm, .kind = kind, .location = location, .parts = parts);
}

int term_evaluation_position(const AstTerm *term, int step)
{
    if (term->kind == TERM_APPLY ? term->infix
                                 : term->kind == TERM_UPDATE && update_is_in_place(term))
        return (step + 1) % 3;
    bool backwards = term->kind == TERM_APPLY || term->kind == TERM_SECTION;
    return backwards ? term->parts.count - 1 - step : step;
}

AstTerms term_evaluation_order(const AstTerm *term)
{
    AstTerms parts = {0};
    EACH_INDEX (i, term->parts)
        PUSH(parts, term->parts.at[term_evaluation_position(term, i)]);
    return parts;
}

bool term_is_binder(const AstTerm *term)
{
    return term->kind == TERM_MATCH || term->kind == TERM_LET || term->kind == TERM_LET_FUNCTION ||
           term->kind == TERM_LAMBDA || term->kind == TERM_LOOP;
}

bool term_binds_names(const AstTerm *term)
{
    EACH (part, term->parts)
        if (term_is_binder(term) || term_binds_names(part))
            return true;
    return term_is_binder(term);
}

bool update_is_in_place(const AstTerm *update)
{
    const AstTerm *step = update->parts.at[1];
    while (step->kind == TERM_PROJECT)
        step = step->parts.at[0];
    return step->kind == TERM_INDEX;
}

AstTerms path_steps(AstTerm *path)
{
    if (path->kind == TERM_OMITTED)
        return (AstTerms){0};
    AstTerms steps = path_steps(path->parts.at[0]);
    PUSH(steps, path);
    return steps;
}

AstTerm *path_root(AstTerm *path)
{
    return path->kind == TERM_OMITTED ? path : path_root(path->parts.at[0]);
}

Location value_location(const AstTerm *term)
{
    while (term->kind == TERM_LET || term->kind == TERM_LET_FUNCTION)
        term = LAST(term->parts);
    return term->location;
}

const char *callee_text(const AstTerm *head)
{
    return head->kind == TERM_NAME ? format("`%s`", head->name.text) : "the function";
}

const char *definition_text(const Definition *definition)
{
    return definition->name ? format("`%s`", definition->name) : "the lambda";
}

Strings tuple_labels(int count)
{
    static Strings labels;
    while (labels.count < count)
        PUSH(labels, format("%d", labels.count));
    return TAKE(labels, count);
}

int labels_find(Strings labels, const char *label)
{
    long guess = strtol(label, NULL, 10);
    bool is_there = guess < labels.count && string_equal(labels.at[guess], label);
    return is_there ? (int)guess : strings_find(labels, label);
}

bool location_in_prelude(Location location)
{
    return !location.source || string_starts_with(location.source->path, "/prelude/");
}

WrittenName name_within(Location span, const char *text)
{
    int length = (int)strlen(text);
    for (int line = span.line; span.source && line <= span.end_line; line++) {
        const char *start = source_line(span.source, line);
        const char *from = start + (line == span.line ? span.column - 1 : 0);
        const char *to = line == span.end_line ? start + span.end_column - 1 : strchr(start, '\n');
        const char *found = memmem(from, (size_t)(to - from), text, (size_t)length);
        if (found) {
            int column = (int)(found - start) + 1;
            return (WrittenName){text, {span.source, line, column, line, column + length}};
        }
    }
    return (WrittenName){text};
}

WrittenName projected_name(const AstTerm *term)
{
    Location location = location_end(term->location);
    location.column -= (int)strlen(term->text);
    return (WrittenName){term->text, location};
}

static const char *doc_in_signature(const Signature *signature, Location name)
{
    if (!signature)
        return NULL;
    return doc_comment_at(signature->members, name) ?: doc_in_signature(signature->base, name) ?: doc_in_signature(signature->result, name);
}

static const char *doc_in_module(const ModuleTerm *module, Location name)
{
    if (!module)
        return NULL;
    return doc_comment_at(module->members, name) ?: doc_in_signature(module->signature, name) ?: doc_in_module(module->body, name) ?: doc_in_module(module->argument, name);
}

const char *doc_comment_at(Declarations declarations, Location name)
{
    EACH (declaration, declarations) {
        if (location_compare(declaration->location, name) == 0)
            return declaration->doc;
        if (location_contains(declaration->extent, name))
            return doc_in_module(declaration->module, name)
                       ?: doc_in_signature(declaration->signature, name);
    }
    return NULL;
}
