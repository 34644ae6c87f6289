/* Completion. The word at the cursor is replaced by a hole, and the file is checked again, which
 * tells what is in scope there and with what types. If the definition still does not parse, it is
 * cut off at the hole and whatever is open there is closed:
 *
 *     def f p = let y = g (p.|      =>     def f p = let y = g (???) in ???
 */
#include "frontend/syntax/parser.h"
#include "frontend/types/describe.h"
#include "frontend/types/steps.h"
#include "tools/language_server/server.h"

#include <string.h>

/* ---- Repairs ---- */

/* A token that ends the innermost `awaited` may leave something else to wait for. */
static const struct {
    const char *token, *ends, *awaits;
} CONSTRUCTS[] = {
    {"(", NULL, ")"},
    {"[", NULL, "]"},
    {"#[", NULL, "]"},
    {"{", NULL, "}"},
    {")", ")"},
    {"]", "]"},
    {"}", "}"},
    {"let", NULL, " in ???"},
    {"in", " in ???"},
    {"if", NULL, " then ??? else ???"},
    {"then", " then ??? else ???", " else ???"},
    {"else", " else ???"},
    {"for", NULL, " do ???"},
    {"while", NULL, " do ???"},
    {"do", " do ???"},
    {"match", NULL, " case _ -> ???"},
    {"case", " case _ -> ???"},
};

static const char *closing_text(const Token *first, const Token *end)
{
    Strings open = {0}, closing = {0};
    for (const Token *token = first; token < end; token++) {
        const char *innermost = open.count ? LAST(open) : "";
        if (token_is(token, "let") && string_equal(innermost, " in ???") &&
            !token_is(token - 1, "="))
            continue; /* the two share an `in` */
        for (int i = 0; i < COUNT_OF(CONSTRUCTS); i++) {
            if (!token_is(token, CONSTRUCTS[i].token))
                continue;
            if (CONSTRUCTS[i].ends && string_equal(innermost, CONSTRUCTS[i].ends))
                TRUNCATE(open, open.count - 1);
            if (CONSTRUCTS[i].awaits)
                PUSH(open, CONSTRUCTS[i].awaits);
        }
    }
    while (open.count > 0)
        PUSH(closing, POP(open));
    return string_join(closing, "");
}

/* Null if the checker does not reach the hole. */
static const Scope *scope_after_edit(EditorRequest request, TextEdit edit)
{
    const Checked *checked = check_edited(request.server, request.checked, LIST(TextEdits, edit));
    EACH (term, declared_nodes(declared_at(checked, edit.location)).terms)
        if (term->kind == TERM_HOLE && location_compare(term->location, edit.location) == 0)
            return lexical_scope(term->lexical);
    return NULL;
}

static const Scope *scope_at(EditorRequest request, TokenList tokens, Location word)
{
    const Declared *declared = declared_at(request.checked, word);
    if (!declared)
        return request.checked->scope;
    Location extent = declared->declaration->extent;
    Location rest = location_compare(location_end(extent), location_end(word)) > 0
                        ? location_span(word, extent)
                        : word;
    const char *closing = closing_text(token_at(tokens, extent) + 1, token_at(tokens, word));
    return scope_after_edit(request, (TextEdit){word, "???"}) ?: scope_after_edit(request, (TextEdit){rest, format("???%s", closing)}) ?: declared->scope;
}

/* ---- Items ---- */

enum {
    ITEM_FUNCTION = 3,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_INTERFACE = 8,
    ITEM_MODULE = 9,
    ITEM_KEYWORD = 14,
    ITEM_STRUCT = 22
};

/* They sort in the order in which they are offered. */
static void offer(json_t *items, const char *label, int kind, const char *detail)
{
    json_array_append_new(items, json_pack("{ss si so ss}", "label", label, "kind", kind, "detail",
                                           json_text(detail), "sortText",
                                           format("%05zu", json_array_size(items))));
}

static int item_kind(const Binding *binding)
{
    Ty *ty = binding->value ? symbol_known_scheme(binding->value).ty : NULL;
    if (ty && !binding->location.source)
        return ITEM_FIELD;
    return binding->module                             ? ITEM_MODULE
           : binding->signature                        ? ITEM_INTERFACE
           : binding->type                             ? ITEM_STRUCT
           : ty && ty_resolve(ty)->kind == TY_FUNCTION ? ITEM_FUNCTION
                                                       : ITEM_VARIABLE;
}

/* ---- The cursor ---- */

/* The names and dots that lead up to the cursor, and the rest of the name that it is in. */
static Location word_at(Location cursor)
{
    const char *line = source_line(cursor.source, cursor.line) - 1;
    Location word = cursor;
    while (word.column > 1 &&
           (continues_name(line[word.column - 1]) ||
            (line[word.column - 1] == '.' && (word.column == 2 || line[word.column - 2] != '.') &&
             line[word.column] != '.')))
        word.column--;
    while (continues_name(line[word.end_column]))
        word.end_column++;
    return word;
}

static bool is_in_text(TokenList tokens, Location cursor)
{
    const Token *next = token_at(tokens, cursor);
    if (next->kind != TOKEN_END && location_compare(next->location, cursor) < 0)
        return next->kind == TOKEN_STRING || next->kind == TOKEN_INVALID;
    Location gap = cursor;
    gap.column = next != tokens.at && next[-1].location.line == cursor.line
                     ? next[-1].location.end_column
                     : 1;
    return strstr(location_quote(gap), "--") != NULL;
}

json_t *answer_completion(EditorRequest request)
{
    json_t *items = json_array();
    TokenList tokens = source_tokens(request.checked->source);
    Location cursor = location_start(request.cursor), word = word_at(cursor);
    if (is_in_text(tokens, cursor))
        return items;
    const char *typed = location_quote(location_span(word, cursor)), *dot = strrchr(typed, '.');
    const Scope *scope = scope_at(request, tokens, word);
    Strings path = string_split(string_copy(typed, dot ? (size_t)(dot - typed) : 0), ".");
    EACH (binding, *typed == '.' ? (Bindings){0} : bindings_after_path(scope, path))
        offer(items, binding->name, item_kind(binding), binding_text(binding));
    if (!dot)
        EACH (keyword, lexer_keywords())
            offer(items, keyword, ITEM_KEYWORD, "keyword");
    return items;
}
