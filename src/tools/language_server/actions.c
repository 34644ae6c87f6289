/* Edits that the editor can offer: the fixes that come with diagnostics, types to write out, and
 * formatting. Each of the first two is offered only once the checker has tried it. */
#include "frontend/syntax/parser.h"
#include "frontend/types/describe.h"
#include "tools/format/format.h"
#include "tools/language_server/server.h"

#include <string.h>

/* ---- Fixes ---- */

/* A term's location leaves out the parentheses around it. */
static bool is_parenthesised(TokenList tokens, Location term)
{
    const Token *first = token_at(tokens, term), *next = token_at(tokens, location_end(term));
    return first != tokens.at && token_is(first - 1, "(") && token_is(next, ")");
}

static bool is_atom(TokenList tokens, Location term)
{
    const Token *first = token_at(tokens, term), *end = token_at(tokens, location_end(term));
    int depth = 0;
    for (const Token *token = first; token < end; depth += nesting_change(token++))
        if (depth == 0 && (token->kind == TOKEN_OPERATOR || (token != first && token->spaced)))
            return false;
    return true;
}

static TextEdit enclosing_edit(TokenList tokens, Location term, const char *text)
{
    const Token *first = token_at(tokens, term), *next = token_at(tokens, location_end(term));
    bool stands_alone =
        first != tokens.at && (token_is(first - 1, "=") || token_is(first - 1, "in")) &&
        (next->kind == TOKEN_END || (next->kind == TOKEN_FIXED && next->spaced &&
                                     continues_name(*next->text) && !token_is(next, "with")));
    return (TextEdit){term,
                      stands_alone || is_parenthesised(tokens, term) ? text : format("(%s)", text)};
}

typedef struct {
    const char *title;
    TextEdits edits;
} Proposal;

/* None if a comment would go with it. */
static Proposal space_removal(const Token *token)
{
    Location gap = location_span(location_end(token[-1].location), location_start(token->location));
    return token_comments(token).count > 0
               ? (Proposal){0}
               : (Proposal){"Remove the space", LIST(TextEdits, {gap, ""})};
}

static Proposal propose(TokenList tokens, Detail fix)
{
    const char *old = location_quote(fix.location);
    const char *operand = is_atom(tokens, fix.location) ? old : format("(%s)", old);
    switch (fix.kind) {
    case FIX_RENAME:
        return (Proposal){format("Change `%s` to `%s`", old, fix.text),
                          LIST(TextEdits, renaming_edit(tokens, fix.location, fix.text))};
    case FIX_APPLY:
        return (Proposal){format("Apply `%s`", fix.text),
                          LIST(TextEdits, enclosing_edit(tokens, fix.location,
                                                         format("%s %s", fix.text, operand)))};
    case FIX_COERCE:
        return (Proposal){format("Coerce to `%s`", fix.text),
                          LIST(TextEdits, enclosing_edit(tokens, fix.location,
                                                         format("%s :> %s", operand, fix.text)))};
    case FIX_ATTACH:
        return space_removal(token_at(tokens, fix.location));
    default:
        return (Proposal){0};
    }
}

static int syntax_error_count(const Source *source)
{
    Diagnostics errors = {0};
    parse_recovering(source, &errors);
    return errors.count;
}

/* A definition's next error may come to light, but not one of syntax, or in what the fix wrote. */
static bool puts_right(EditorRequest request, Diagnostic diagnostic, TextEdit edit)
{
    const Checked *after = check_edited(request.server, request.checked, LIST(TextEdits, edit));
    size_t begin = location_offset(edit.location), end = begin + strlen(edit.text);
    EACH (remaining, after->diagnostics) {
        if (remaining.location.source != after->source)
            continue;
        size_t start = location_offset(remaining.location);
        if ((!remaining.is_warning && begin <= start && start < end) ||
            (remaining.location.line == diagnostic.location.line &&
             string_equal(remaining.message, diagnostic.message)))
            return false;
    }
    return syntax_error_count(after->source) <= syntax_error_count(request.checked->source);
}

static json_t *action_json(EditorRequest request, const char *kind, Proposal proposal)
{
    return json_pack("{so ss so}", "title", json_text(proposal.title), "kind", kind, "edit",
                     workspace_edit(request.server, proposal.edits));
}

static void offer_fixes(json_t *actions, EditorRequest request, TokenList tokens,
                        Diagnostic diagnostic)
{
    EACH (detail, diagnostic.details) {
        detail.location = detail.location.source ? detail.location : diagnostic.location;
        Proposal fix = detail.location.source == request.checked->source ? propose(tokens, detail)
                                                                         : (Proposal){0};
        if (!fix.title || !puts_right(request, diagnostic, fix.edits.at[0]))
            continue;
        json_t *action = action_json(request, "quickfix", fix);
        json_object_set_new(action, "diagnostics",
                            json_pack("[o]", diagnostic_json(request.server, diagnostic)));
        json_array_append_new(actions, action);
    }
}

/* ---- Annotations ---- */

static bool has_word(const char *text, const char *word)
{
    return strings_include(string_split(text, " []()*,:{}|?."), word);
}

/* The parameters that the checker inferred, and that the type mentions. */
static AstParameters parameters_needed(const Definition *function, const char *type)
{
    AstParameters needed = {0};
    EACH (parameter, function ? function->parameters : (AstParameters){0})
        if (has_word(type, parameter.text) &&
            !name_within(parameter.location, parameter.text).location.source)
            PUSH(needed, parameter);
    return needed;
}

static Proposal annotation(TokenList tokens, Inference inference, const char *type)
{
    const char *written = format("%s: %s", location_quote(inference.subject), type);
    bool encloses = inference.needs_parentheses && !is_parenthesised(tokens, inference.subject);
    Proposal proposal = {
        format("Write the type `%s`", type),
        LIST(TextEdits, {inference.subject, encloses ? format("(%s)", written) : written})};
    AstParameters needed = parameters_needed(inference.function, type);
    if (needed.count > 0 && inference.function->name) {
        Location name = inference.function->location;
        PUSH(proposal.edits, {name, format("%s%s", location_quote(name), parameters_text(needed))});
    }
    return proposal;
}

static const char *literal_types(const Checked *checked, Location declaration)
{
    Text types = {0};
    ty_work_begin(declaration);
    EACH (term, declared_nodes(declared_at(checked, declaration)).terms)
        if (term->kind == TERM_LITERAL && term->ty)
            text_format(&types, "%s ", ty_text_unsized(term->ty));
    return text_string(&types);
}

/* The name of a type may mean another where it is written, and numbers would then follow it. */
static bool changes_nothing(EditorRequest request, Location subject, TextEdits edits)
{
    Location start = declared_at(request.checked, subject)->declaration->extent;
    const Checked *after = check_edited(request.server, request.checked, edits);
    return error_count(after) <= error_count(request.checked) &&
           string_equal(literal_types(request.checked, start), literal_types(after, start));
}

/* A size that is only known at run time has no name to write. */
static void offer_annotation(json_t *actions, EditorRequest request, TokenList tokens,
                             Inference inference)
{
    EACH (with_sizes, LIST(Bools, true, false)) {
        Proposal proposal = annotation(tokens, inference, inference_text(inference, with_sizes));
        if (changes_nothing(request, inference.subject, proposal.edits)) {
            json_array_append_new(actions, action_json(request, "refactor.rewrite", proposal));
            return;
        }
    }
}

/* ---- Requests ---- */

json_t *answer_code_actions(EditorRequest request)
{
    enum { MOST_TRIED = 8 };
    json_t *actions = json_array();
    TokenList tokens = source_tokens(request.checked->source);
    int tried = 0;
    EACH (diagnostic, request.checked->diagnostics)
        if (diagnostic.location.source == request.checked->source &&
            diagnostic.location.line <= request.cursor.end_line &&
            request.cursor.line <= diagnostic.location.end_line && tried++ < MOST_TRIED)
            offer_fixes(actions, request, tokens, diagnostic);
    EACH (inference, inferences_within(request.checked, request.cursor))
        if (declared_has_sizes(inference.declared) && tried++ < MOST_TRIED)
            offer_annotation(actions, request, tokens, inference);
    return actions;
}

json_t *answer_formatting(EditorRequest request)
{
    const Source *source = request.buffer->source;
    /* The space that stands for a byte-order mark would take the first line off the margin. */
    bool is_marked = string_unmarked(request.buffer->text) != request.buffer->text;
    const char *formatted = format_source(NEW(Source, source->path, source->text + is_marked));
    if (string_equal(formatted, source->text))
        return json_array();
    return edits_json(LIST(TextEdits, {source_span(source), formatted}));
}
