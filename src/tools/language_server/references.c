/* Definitions and references.
 *
 * A binding is known by the place where its name is written, which is the same in every program
 * that imports its file and in every application of its functor. Bindings that must go by one name
 * form a family: a specification and whatever is matched against it, and the two in `let xs[i] =
 * x`. */
#include "frontend/files.h"
#include "support/file.h"
#include "tools/language_server/server.h"

#include <stdlib.h>
#include <string.h>

json_t *answer_definition(EditorRequest request)
{
    const NameOccurrence *occurrence = occurrence_at(request.checked, request.cursor);
    Location place = occurrence ? binding_place(occurrence->binding) : (Location){0};
    EACH (import,
          file_imports((ParsedFile){request.checked->source, request.checked->declarations}))
        EACH (file, request.checked->imports)
            if (location_contains(import->location, request.cursor) &&
                string_equal(file->source->path, import_path(import)))
                place = location_start(source_span(file->source));
    return place.source ? location_json(request.server, place) : NULL;
}

/* ---- Families ---- */

typedef struct {
    const char *name;
    StringMap members;
    NameOccurrences in_prelude; /* where members are bound there, as it has no index */
} Family;

static const char *identity(const Binding *binding)
{
    return binding->location.source ? location_identity(binding_place(binding)) : binding->name;
}

static bool family_has(const Family *family, const Binding *binding)
{
    return string_equal(binding->name, family->name) &&
           string_map_get(&family->members, identity(binding));
}

static void family_add(Family *family, const Binding *binding)
{
    string_map_put(&family->members, identity(binding), binding);
    if (binding->location.source && location_in_prelude(binding->location))
        PUSH(family->in_prelude, NEW(NameOccurrence, binding_place(binding), binding, true));
}

/* Gives whether the family has grown. */
static bool family_join(Family *family, const Binding *a, const Binding *b)
{
    if (family_has(family, a) == family_has(family, b))
        return false;
    family_add(family, family_has(family, a) ? b : a);
    return true;
}

static bool family_extend(Family *family, const NameIndex *index)
{
    bool has_grown = false;
    EACH (link, index->links)
        has_grown |= family_join(family, link.required, link.provided);
    EACH (occurrence, index->occurrences) {
        const NameOccurrence *twin =
            occurrence->binds ? index_use_at(index, occurrence->location) : NULL;
        has_grown |= twin && family_join(family, occurrence->binding, twin->binding);
    }
    return has_grown;
}

static int compare_occurrences(const void *first, const void *second)
{
    Location a = (*(const NameOccurrence *const *)first)->location,
             b = (*(const NameOccurrence *const *)second)->location;
    return strcmp(source_real_path(a.source), source_real_path(b.source)) ?: location_compare(a, b);
}

NameOccurrences family_occurrences(CheckedFiles files, const Binding *binding)
{
    Family family = {binding->name};
    family_add(&family, binding);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        EACH (file, files)
            has_grown |= family_extend(&family, file->index);
    }
    NameOccurrences occurrences = family.in_prelude;
    StringMap seen = {0};
    EACH (file, files)
        EACH (occurrence, file->index->occurrences)
            if (family_has(&family, occurrence->binding) &&
                !string_map_get(&seen, location_identity(occurrence->location))) {
                string_map_put(&seen, location_identity(occurrence->location), occurrence);
                PUSH(occurrences, occurrence);
            }
    qsort(occurrences.at, (size_t)occurrences.count, sizeof *occurrences.at, compare_occurrences);
    return occurrences;
}

/* ---- The files to search ---- */

/* Those that hold the name, and those that may import one of them and so match its modules. */
static Sources sources_concerned(const LanguageServer *server, const char *name)
{
    Sources rest = project_sources(server), concerned = {0};
    Strings words = LIST(Strings, name);
    for (int i = 0; i < words.count; i++)
        EACH_SLOT (source, rest)
            if (*source && strstr((*source)->text, words.at[i])) {
                const char *file = strrchr(format("/%s", (*source)->path), '/') + 1;
                PUSH(words, format("%s\"", path_without_extension(file)));
                PUSH(concerned, *source);
                *source = NULL;
            }
    return concerned;
}

bool binding_is_local(const Binding *binding)
{
    SymbolKind kind = binding->value ? binding->value->kind : SYMBOL_GLOBAL;
    return kind == SYMBOL_LOCAL || kind == SYMBOL_SIZE || kind == SYMBOL_FUNCTION;
}

CheckedFiles check_programs(Loader *loader, Sources programs)
{
    CheckedFiles files = {0};
    IdMap seen = {0};
    EACH (source, programs) {
        const Checked *program = loader_check(loader, source);
        EACH (file, CONCAT(LIST(CheckedFiles, program), checked_files(program))) {
            if (!id_map_get(&seen, (intptr_t)file))
                PUSH(files, file);
            id_map_put(&seen, (intptr_t)file, file);
        }
    }
    return files;
}

Sources programs_for(EditorRequest request, const Binding *binding)
{
    Sources programs = LIST(Sources, request.checked->source);
    if (!binding_is_local(binding))
        EACH (source, sources_concerned(request.server, binding->name))
            if (!string_equal(source->path, request.checked->source->path))
                PUSH(programs, source);
    return programs;
}

/* ---- References ---- */

EditorRequest request_refreshed(EditorRequest request)
{
    request.checked = loader_check(request.server->workspace->loader, request.buffer->source);
    return request;
}

json_t *answer_references(EditorRequest request)
{
    request = request_refreshed(request);
    const NameOccurrence *chosen = occurrence_at(request.checked, request.cursor);
    if (!chosen)
        return NULL;
    bool with_bindings = json_is_true(json_at(request.params, "context.includeDeclaration"));
    CheckedFiles files =
        check_programs(request.server->workspace->loader, programs_for(request, chosen->binding));
    json_t *places = json_array();
    EACH (occurrence, family_occurrences(files, chosen->binding))
        if (with_bindings || !occurrence->binds)
            json_array_append_new(places, location_json(request.server, occurrence->location));
    return places;
}

json_t *answer_highlights(EditorRequest request)
{
    enum { HIGHLIGHT_READ = 2, HIGHLIGHT_WRITE = 3 };
    const NameOccurrence *chosen = occurrence_at(request.checked, request.cursor);
    json_t *ranges = json_array();
    if (chosen)
        EACH (occurrence, family_occurrences(LIST(CheckedFiles, request.checked), chosen->binding))
            if (occurrence->location.source == request.checked->source)
                json_array_append_new(
                    ranges,
                    json_pack("{so si}", "range", location_range(occurrence->location), "kind",
                              occurrence->binds ? HIGHLIGHT_WRITE : HIGHLIGHT_READ));
    return ranges;
}
