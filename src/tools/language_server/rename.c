/* Renaming. It is refused unless the program would mean what it did. */
#include "frontend/syntax/parser.h"
#include "tools/language_server/server.h"

#include <string.h>

typedef VEC(Location) Locations;

static void require_own(const Binding *binding)
{
    if (location_in_prelude(binding->location))
        fatal_error("`%s` is part of the prelude, and cannot be renamed", binding->name);
}

static const NameOccurrence *renamable(EditorRequest request)
{
    const NameOccurrence *occurrence = occurrence_at(request.checked, request.cursor);
    if (!occurrence)
        fatal_error("there is no name here that the checker knows");
    require_own(occurrence->binding);
    return occurrence;
}

json_t *answer_prepare_rename(EditorRequest request)
{
    return location_range(renamable(request)->location);
}

static bool groups_left(const char *first, const char *second)
{
    const Source *source = NEW(Source, "", format("x %s y %s z", first, second));
    return parse_expression(source, "")->definition->body->parts.at[1]->kind == TERM_APPLY;
}

static void require_spelling(const char *name, const char *old_name)
{
    TokenList tokens = source_tokens(NEW(Source, "", name));
    bool is_word = continues_name(*old_name);
    if (tokens.count != 1 || tokens.at->kind != (is_word ? TOKEN_NAME : TOKEN_OPERATOR) ||
        !string_equal(tokens.at->text, name))
        fatal_error("`%s` is not %s", name, is_word ? "a name" : "an operator");
    if (!is_word && groups_left(name, old_name) != groups_left(old_name, name))
        fatal_error("`%s` does not bind as tightly as `%s`", name, old_name);
}

/* The checker stops at a definition's first error, and knows nothing of the names after it. */
static void require_known(const Checked *file, const char *name, Location within)
{
    TokenList tokens = source_tokens(file->source);
    for (const Token *token = tokens.at; token->kind != TOKEN_END; token++) {
        bool is_name = token->kind == TOKEN_NAME || token->kind == TOKEN_OPERATOR;
        bool may_use =
            token->kind == TOKEN_INVALID
                ? name_within(token->location, name).location.source != NULL
                : strings_include(token->kind == TOKEN_OPERATOR ? token->qualifiers : (Strings){0},
                                  name) ||
                      (is_name && string_equal(token->text, name));
        if (may_use && location_contains(within, token->location) &&
            !occurrence_at(file, name_within(token->location, name).location))
            fatal_error("an error keeps the checker from telling what `%s` means at %s", name,
                        location_text(token->location));
    }
}

/* A property names its generator and its shrinker, as in #[prop(gen(f))]. */
static void require_no_attribute(const Checked *checked, const Binding *binding)
{
    EACH (file, binding_is_local(binding) ? (CheckedFiles){0} : checked_files(checked))
        EACH (declaration,
              file->source == binding->location.source ? file->declarations : (Declarations){0})
            EACH (attribute, declaration->attributes)
                if (strings_include(DROP(string_split(attribute, "(,)"), 1), binding->name))
                    fatal_error("the attribute #[%s] of `%s` names it too", attribute,
                                declaration->name ?: "open");
}

static TextEdits renaming_edits(NameOccurrences occurrences, const char *name)
{
    TextEdits edits = {0};
    TokenList tokens = {0};
    EACH (occurrence, occurrences) {
        require_own(occurrence->binding);
        if (!tokens.at || tokens.at->location.source != occurrence->location.source)
            tokens = source_tokens(occurrence->location.source);
        PUSH(edits, occurrence->binding->space == NAMESPACE_TERM
                        ? renaming_edit(tokens, occurrence->location, name)
                        : (TextEdit){occurrence->location, name});
    }
    return edits;
}

/* Where each name ends once the edits, which are in order, have been made. */
static Locations renamed_ends(TextEdits edits)
{
    Locations ends = {0};
    int shift = 0;
    EACH (edit, edits) {
        Location at = edit.location;
        if (ends.count == 0 || LAST(ends).line != at.line ||
            !sources_are_one_file(LAST(ends).source, at.source))
            shift = 0;
        shift += (int)strlen(edit.text) - (at.end_column - at.column);
        at.end_column += shift;
        PUSH(ends, location_end(at));
    }
    return ends;
}

static int errors_among(CheckedFiles files)
{
    int count = 0;
    EACH (file, files)
        count += error_count(file);
    return count;
}

/* The programs are checked again with the edits, apart from the server's own workspace. Nothing has
 * been captured if the family is then named in just the places that were edited. */
static bool keeps_meaning(CheckedFiles files, Sources programs, TextEdits edits)
{
    Loader *loader = loader_new(true);
    EACH (file, files)
        loader_overlay(loader, source_edited(file->source, edits));
    programs = CLONE(programs);
    EACH_SLOT (source, programs)
        *source = loader_read(loader, (*source)->path);
    CheckedFiles renamed = check_programs(loader, programs);
    Locations ends = renamed_ends(edits);
    const NameOccurrence *first = NULL;
    Location inside = ends.at[0];
    inside.column = --inside.end_column;
    EACH (file, renamed)
        if (sources_are_one_file(file->source, inside.source))
            first = first ?: occurrence_at(file, inside);
    NameOccurrences occurrences =
        first ? family_occurrences(renamed, first->binding) : (NameOccurrences){0};
    bool is_same = occurrences.count == ends.count && errors_among(renamed) <= errors_among(files);
    EACH_INDEX (i, occurrences)
        is_same =
            is_same && string_equal(location_identity(location_end(occurrences.at[i]->location)),
                                    location_identity(ends.at[i]));
    return is_same;
}

static bool may_see(const Checked *program, const Binding *binding)
{
    EACH (file, checked_files(program))
        if (sources_are_one_file(file->source, binding->location.source))
            return true;
    return false;
}

json_t *answer_rename(EditorRequest request)
{
    request = request_refreshed(request);
    const Binding *binding = renamable(request)->binding;
    const char *name = json_string_at(request.params, "newName");
    require_spelling(name, binding->name);
    require_no_attribute(request.checked, binding);
    Sources programs = programs_for(request, binding);
    CheckedFiles files = check_programs(request.server->workspace->loader, programs);
    if (binding_is_local(binding) && !files.at[0]->passed)
        require_known(files.at[0], binding->name,
                      declared_at(request.checked, request.cursor)->declaration->extent);
    EACH (file, binding_is_local(binding) ? (CheckedFiles){0} : files)
        if (!file->passed && may_see(file, binding))
            require_known(file, binding->name, source_span(file->source));
    TextEdits edits = renaming_edits(family_occurrences(files, binding), name);
    if (edits.count == 0 || !keeps_meaning(files, programs, edits))
        fatal_error("calling it `%s` would clash with another name, or change what one means",
                    name);
    return workspace_edit(request.server, edits);
}
