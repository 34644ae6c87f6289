/* Renaming. It is refused unless the program would mean what it did. */
#include "frontend/files.h"
#include "frontend/syntax/parser.h"
#include "tools/language_server/server.h"
#include "tools/testing/block.h"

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

/* ---- Errors ---- */

/* Past an error, the checker may know nothing of the names, the imports or the modules that are
 * matched. So there must be none wherever the name could be seen. */
static _Noreturn void refuse_for_error(const Binding *binding, const char *place)
{
    fatal_error("`%s` cannot be renamed yet, as an error in %s may hide a use", binding->name,
                place);
}

static void require_definition_passed(EditorRequest request, const Binding *local)
{
    bool passed = true;
    EACH (declared, request.checked->index->declared)
        if (location_contains(declared->declaration->extent, request.cursor))
            passed = declared->passed;
    if (!passed)
        refuse_for_error(local, "its definition");
}

typedef struct {
    CheckedFiles files;
    NameOccurrences occurrences;
    IdMap visited;
} ImportSearch;

/* Whether its imports lead to one of the occurrences, going by the tokens alone. */
static bool may_see(ImportSearch *search, const Checked *file)
{
    if (id_map_get(&search->visited, (intptr_t)file))
        return false;
    id_map_put(&search->visited, (intptr_t)file, file);
    EACH (occurrence, search->occurrences)
        if (sources_are_one_file(occurrence->location.source, file->source))
            return true;
    for (const Token *token = lex(file->source); token->kind != TOKEN_END; token++) {
        if (!token_is(token, "import"))
            continue;
        if (token[1].kind != TOKEN_STRING)
            return true;
        ModuleTerm import = {MODULE_IMPORT, token->location, .text = token[1].text};
        const Source *imported = NEW(Source, import_path(&import));
        EACH (other, search->files)
            if (sources_are_one_file(other->source, imported) && may_see(search, other))
                return true;
    }
    return false;
}

static void require_files_passed(ImportSearch search, const Binding *binding)
{
    EACH (file, search.files)
        if (!file->passed && may_see(&search, file))
            refuse_for_error(binding, format("%s or its imports", file->source->path));
}

/* ---- Names outside the code ---- */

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

/* Null unless a value is defined there, outside any module. */
static const Definition *top_level_definition(CheckedFiles files, Location name)
{
    EACH (file, files)
        EACH (definition, file->definitions)
            if (location_contains(definition->location, name) &&
                sources_are_one_file(file->source, name.source))
                return definition;
    return NULL;
}

static void require_not_in_script(TestData data, const char *name)
{
    if (!data.script)
        return;
    for (const Token *token = lex(data.script); token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_NAME && string_equal(token->text, name))
            fatal_error("the script at %s names it too", location_text(token->location));
}

/* An entry point stays one, and its test blocks follow it. */
static TextEdits entry_point_edits(const Definition *definition, const char *name)
{
    TextEdits edits = {0};
    if (definition && string_equal(definition->name, "main") != string_equal(name, "main"))
        fatal_error("the name `main` makes a definition the program's entry point");
    if (!definition || !definition->entry)
        return edits;
    TestSpec spec = test_spec_parse(definition->location.source, "--");
    EACH (test, spec.cases) {
        require_not_in_script(test.input, definition->name);
        require_not_in_script(test.output, definition->name);
    }
    EACH (mention, spec.mentions)
        if (string_equal(mention.text, definition->name))
            PUSH(edits, {mention.location, name});
    return edits;
}

/* ---- Edits ---- */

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

json_t *answer_rename(EditorRequest request)
{
    request = request_refreshed(request);
    const Binding *binding = renamable(request)->binding;
    const char *name = json_string_at(request.params, "newName");
    require_spelling(name, binding->name);
    require_no_attribute(request.checked, binding);
    Sources programs = programs_for(request, binding);
    CheckedFiles files = check_programs(request.server->workspace->loader, programs);
    NameOccurrences occurrences = family_occurrences(files, binding);
    TextEdits edits = renaming_edits(occurrences, name);
    if (binding_is_local(binding))
        require_definition_passed(request, binding);
    else
        require_files_passed((ImportSearch){files, occurrences}, binding);
    if (edits.count == 0 || !keeps_meaning(files, programs, edits))
        fatal_error("calling it `%s` would clash with another name, or change what one means",
                    name);
    EACH (occurrence, occurrences)
        if (occurrence->binds)
            APPEND(edits,
                   entry_point_edits(top_level_definition(files, occurrence->location), name));
    return workspace_edit(request.server, edits);
}
