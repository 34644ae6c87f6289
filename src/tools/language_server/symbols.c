/* Outlines: of one document, and of the project. They need only the syntax. */
#include "frontend/types/describe.h"
#include "tools/language_server/server.h"

#include <string.h>

static int symbol_kind(const Declaration *declaration)
{
    enum { MODULE = 2, INTERFACE = 11, FUNCTION = 12, CONSTANT = 14, STRUCT = 23 };
    const Definition *definition = declaration->definition;
    bool is_constant = definition
                           ? definition->patterns.count == 0
                           : declaration->type && declaration->type->kind != TYPE_TERM_FUNCTION;
    return declaration->kind == DECLARE_TYPE        ? STRUCT
           : declaration->kind == DECLARE_MODULE    ? MODULE
           : declaration->kind == DECLARE_SIGNATURE ? INTERFACE
           : is_constant                            ? CONSTANT
                                                    : FUNCTION;
}

static Declarations members_of(const Declaration *declaration)
{
    Declarations members = {0};
    for (const ModuleTerm *module = declaration->module; module;
         module = module->argument ?: module->body)
        APPEND(members, module->members);
    for (const Signature *signature = declaration->signature; signature;
         signature = signature->result ?: signature->base)
        APPEND(members, signature->members);
    return members;
}

/* With the members of a module that is opened in its place. */
static Declarations named_among(Declarations declarations)
{
    Declarations named = {0};
    EACH (declaration, declarations)
        APPEND(named, declaration->name ? LIST(Declarations, declaration)
                                        : named_among(members_of(declaration)));
    return named;
}

static json_t *outline(const IdMap *meanings, Declarations declarations, int depth)
{
    enum { DEEPEST = 50 };
    json_t *symbols = json_array();
    EACH (declaration, depth < DEEPEST ? named_among(declarations) : (Declarations){0}) {
        const Binding *binding = id_map_get(meanings, (intptr_t)declaration);
        Ty *ty = binding && binding->value ? binding->value->scheme.ty : NULL;
        ty_work_begin(declaration->location);
        json_array_append_new(
            symbols, json_pack("{ss so si so so so}", "name", declaration->name, "detail",
                               json_text(ty ? ty_text(ty) : ""), "kind", symbol_kind(declaration),
                               "range", location_range(declaration->extent), "selectionRange",
                               location_range(declaration->location), "children",
                               outline(meanings, members_of(declaration), depth + 1)));
    }
    return symbols;
}

typedef struct {
    const LanguageServer *server;
    const char *query;
    json_t *found;
} SymbolSearch;

static void search(SymbolSearch s, Declarations declarations, const char *container)
{
    EACH (declaration, named_among(declarations)) {
        if (strcasestr(declaration->name, s.query))
            json_array_append_new(s.found, json_pack("{ss si so ss*}", "name", declaration->name,
                                                     "kind", symbol_kind(declaration), "location",
                                                     location_json(s.server, declaration->location),
                                                     "containerName", container));
        search(s, members_of(declaration), declaration->name);
    }
}

json_t *answer_symbols(EditorRequest request)
{
    if (!json_is_true(json_at(request.server->capabilities,
                              "textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"))) {
        SymbolSearch s = {request.server, "", json_array()};
        search(s, request.checked->declarations, NULL);
        return s.found;
    }
    IdMap meanings = {0};
    EACH (declared, request.checked->index->declared)
        id_map_put(&meanings, (intptr_t)declared->declaration, &declared->binding);
    return outline(&meanings, request.checked->declarations, 0);
}

json_t *answer_workspace_symbols(LanguageServer *server, json_t *params)
{
    SymbolSearch s = {server, json_string_at(params, "query"), json_array()};
    EACH (source, project_sources(server))
        if (strcasestr(source->text, s.query))
            search(s, parse_recovering(source, &(Diagnostics){0}), NULL);
    return s.found;
}
