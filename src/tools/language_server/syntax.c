/* Finding things in a file by their position. */
#include "frontend/syntax/parser.h"
#include "tools/language_server/server.h"

/* ---- Tokens ---- */

TokenList source_tokens(const Source *source)
{
    TokenList tokens = {lex(source)};
    for (Bools open = LIST(Bools, false); tokens.at[tokens.count].kind != TOKEN_END;
         tokens.count++) {
        const Token *token = &tokens.at[tokens.count];
        PUSH(tokens.in_braces, LAST(open));
        if (nesting_change(token) > 0)
            PUSH(open, token_is(token, "{"));
        else if (nesting_change(token) < 0 && open.count > 1)
            TRUNCATE(open, open.count - 1);
    }
    return tokens;
}

const Token *token_at(TokenList tokens, Location location)
{
    int low = 0, high = tokens.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (location_compare(location_end(tokens.at[middle].location), location) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return &tokens.at[low];
}

int nesting_change(const Token *token)
{
    return token_is(token, "(") + token_is(token, "[") + token_is(token, "#[") +
           token_is(token, "{") - token_is(token, ")") - token_is(token, "]") -
           token_is(token, "}");
}

/* Whether the name is both the label of a field and its value or pattern. */
static bool is_pun(TokenList tokens, const Token *name)
{
    return tokens.in_braces.at[name - tokens.at] &&
           (token_is(name - 1, "{") || token_is(name - 1, ",")) &&
           (token_is(name + 1, ",") || token_is(name + 1, "}") || token_is(name + 1, ":"));
}

TextEdit renaming_edit(TokenList tokens, Location name, const char *new_name)
{
    const Token *token = token_at(tokens, name);
    bool keeps_label = token->kind == TOKEN_NAME && is_pun(tokens, token);
    return (TextEdit){name, keeps_label ? format("%s = %s", token->text, new_name) : new_name};
}

/* ---- Trees ---- */

static void list_pattern(DefinitionNodes *nodes, Pattern *pattern)
{
    PUSH(nodes->patterns, pattern);
    EACH (part, pattern->parts)
        list_pattern(nodes, part);
}

static void list_function(DefinitionNodes *nodes, Definition *function);

static void list_term(DefinitionNodes *nodes, AstTerm *term)
{
    PUSH(nodes->terms, term);
    EACH (pattern, term_patterns(term))
        list_pattern(nodes, pattern);
    if (term->kind == TERM_LAMBDA || term->kind == TERM_LET_FUNCTION)
        list_function(nodes, term->function);
    EACH (part, term->parts)
        list_term(nodes, part);
}

static void list_function(DefinitionNodes *nodes, Definition *function)
{
    PUSH(nodes->functions, function);
    EACH (pattern, function->patterns)
        list_pattern(nodes, pattern);
    list_term(nodes, function->body);
}

Patterns term_patterns(const AstTerm *term)
{
    switch (term->kind) {
    case TERM_MATCH:
        return term->cases;
    case TERM_LET:
        return LIST(Patterns, term->let.pattern);
    case TERM_LOOP:
        return TAKE(LIST(Patterns, term->loop.state, term->loop.element),
                    term->loop.element ? 2 : 1);
    default:
        return (Patterns){0};
    }
}

DefinitionNodes declared_nodes(const Declared *declared)
{
    DefinitionNodes nodes = {0};
    const Symbol *symbol = declared ? declared->symbol : NULL;
    if (symbol && symbol->kind == SYMBOL_GLOBAL && symbol->definition)
        list_function(&nodes, symbol->definition);
    return nodes;
}

bool declared_has_sizes(const Declared *declared)
{
    return !declared->symbol || !declared->symbol->deferred;
}

/* ---- The index ---- */

const Declared *declared_at(const Checked *checked, Location location)
{
    const Declared *latest = NULL;
    EACH (declared, checked->index->declared) {
        Location extent = declared->declaration->extent;
        if (location_compare(extent, location) <= 0 &&
            (!latest || location_compare(latest->declaration->extent, extent) <= 0))
            latest = declared;
    }
    return latest;
}

/* Between two, as in `x|+y`, the one that starts there wins. */
const NameOccurrence *occurrence_at(const Checked *checked, Location location)
{
    const NameOccurrence *found = NULL;
    EACH (occurrence, checked->index->occurrences)
        if (location_contains(occurrence->location, location) &&
            (!found || location_compare(found->location, occurrence->location) < 0))
            found = occurrence;
    return found;
}
