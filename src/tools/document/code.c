/* Headings. What the author wrote is quoted, and the checker's index says where its names lead.
 * What was left to inference is printed from the types, which say so themselves. */
#include "frontend/syntax/parser.h"
#include "frontend/types/describe.h"
#include "frontend/types/steps.h"
#include "tools/document/site.h"

#include <ctype.h>
#include <string.h>

/* ---- Linking the names in a piece of code ---- */

typedef struct {
    DocContext context;
    Location origin; /* where the code was quoted from, if it was */
} CodeLinker;

static Location quoted_location(Location origin, Location within)
{
    int column = within.column + (within.line == 1 ? origin.column - 1 : 0);
    return (Location){origin.source, origin.line + within.line - 1, column};
}

/* With the names and dots before it. */
static const char *qualified_text(const Token *name)
{
    bool is_member = !name->spaced && name->location.column > 2 && token_is(name - 1, ".") &&
                     name[-2].kind == TOKEN_NAME;
    return is_member ? format("%s.%s", qualified_text(name - 2), name->text) : name->text;
}

static const DocEntry *name_target(const CodeLinker *linker, const Token *name)
{
    DocContext c = linker->context;
    if (linker->origin.source) {
        const NameOccurrence *use =
            index_use_at(c.page->file->index, quoted_location(linker->origin, name->location));
        return use ? site_entry_at(c.site, use->binding->location) : NULL;
    }
    const TypeName *type = string_map_get(&c.naming->types, qualified_text(name));
    bool is_type = type && !token_is(name + 1, ":") && !token_is(name + 1, ".");
    return is_type ? site_entry_at(c.site, type->location) : NULL;
}

static const char *token_html(const CodeLinker *linker, const Token *token)
{
    DocContext c = linker->context;
    const char *html = html_escaped(string_copy(token->begin, (size_t)(token->end - token->begin)));
    if (token->kind == TOKEN_FIXED && isalpha((unsigned char)*token->text))
        return format("<b>%s</b>", html);
    if (token->kind == TOKEN_NAME)
        return html_link(entry_url(c.url, name_target(linker, token)), html);
    const DocPage *page =
        token->kind == TOKEN_STRING ? site_import(c.site, c.page, token->text) : NULL;
    return html_link(page ? relative_url(c.url, page->url) : NULL, html);
}

/* Spaces and comments, with each new line moved left by up to `margin`. */
static const char *gap_html(const Token *token, int margin)
{
    Text text = {0};
    for (const char *at = token->gap; at < token->begin;) {
        text_write(&text, at, *at != '\r');
        if (*at++ == '\n')
            for (int i = 0; i < margin && isblank((unsigned char)*at); i++)
                at++;
    }
    const char *html = html_escaped(text_string(&text));
    return strchr(html, '-') ? format("<i>%s</i>", html) : html;
}

static const char *code_html(const CodeLinker *linker, const char *code)
{
    const Declaration *declaration = linker->context.entry->declaration;
    int margin = declaration ? declaration->extent.column - 1 : 0;
    Text html = {0};
    for (const Token *token = lex(NEW(Source, "", code));; token++) {
        text_put(&html, gap_html(token, margin));
        if (token->kind == TOKEN_END)
            return text_string(&html);
        text_put(&html, token_html(linker, token));
    }
}

static const char *written_html(DocContext context, Location span)
{
    return code_html(&(CodeLinker){context, span}, location_quote(span));
}

/* The types in `code` are spelled by the context's naming. */
static const char *inferred_html(DocContext context, const char *code)
{
    return code_html(&(CodeLinker){context}, code);
}

/* ---- Definitions ---- */

static const char *type_html(DocContext context, Ty *ty)
{
    return inferred_html(context, naming_short_text(context.naming, ty));
}

static const char *record_html(Strings labels, Strings types)
{
    bool is_tuple = labels.count != 1;
    Strings fields = {0};
    EACH_INDEX (i, labels) {
        is_tuple &= string_equal(labels.at[i], format("%d", i));
        PUSH(fields, format("%s: %s", html_escaped(labels.at[i]), types.at[i]));
    }
    return is_tuple ? format("(%s)", string_join(types, ", "))
                    : format("{%s}", string_join(fields, ", "));
}

/* With the asterisks of a parameter that is consumed. */
static const char *owned_type_html(DocContext context, Ty *ty, const Ownership *ownership)
{
    Ty *record = ty_resolve(ty);
    if (!ownership || ownership->whole || record->kind != TY_RECORD)
        return format("%s%s", ownership ? "*" : "", type_html(context, ty));
    Strings types = {0};
    EACH_INDEX (i, record->parts)
        PUSH(types, owned_type_html(context, record->parts.at[i], ownership_part(ownership, i)));
    return record_html(record->labels, types);
}

/* A size that an annotation hides has become a parameter, which the other types may mention. */
static const char *pattern_type_html(DocContext context, const Pattern *pattern)
{
    if (pattern->kind == PATTERN_ASCRIBE && pattern->annotation->ty->kind != TY_EXISTS)
        return written_html(context, pattern->annotation->syntax->location);
    if (pattern->kind != PATTERN_RECORD)
        return owned_type_html(context, pattern->ty, pattern_ownership(pattern));
    Strings types = {0};
    EACH (part, pattern->parts)
        PUSH(types, pattern_type_html(context, part));
    return record_html(pattern->labels, types);
}

static const char *parameter_html(DocContext context, const Pattern *pattern)
{
    const char *type = pattern_type_html(context, pattern);
    const Symbol *name = pattern_name(pattern);
    if (name)
        return format("(%s: %s)", html_escaped(binder_text(name->text)), type);
    TyKind kind = ty_resolve(pattern->ty)->kind;
    return kind == TY_FUNCTION || kind == TY_SUM ? format("(%s)", type) : type;
}

/* What follows its name in a `val`. A browser breaks it, if it must, before an arrow. */
static const char *definition_html(DocContext context, const Definition *definition)
{
    Strings types = {0};
    naming_reserve(context.naming, definition->parameters);
    EACH (pattern, definition->patterns)
        PUSH(types, parameter_html(context, pattern));
    PUSH(types, definition->result ? written_html(context, definition->result->syntax->location)
                                   : type_html(context, definition->result_ty));
    return format("%s : <span>%s</span>", html_escaped(parameters_text(definition->parameters)),
                  string_join(types, "</span> <span>-&gt; "));
}

/* ---- Modules ---- */

typedef VEC(Location) Omissions;

/* In their order: a body that a module type hides, and long ones that are only arguments. */
static Omissions module_omissions(const ModuleTerm *module, Location block)
{
    if (!module)
        return (Omissions){0};
    Location at = module->location;
    if (module->kind == MODULE_ASCRIBE)
        return LIST(Omissions, module->body->location);
    if (module->kind == MODULE_MEMBERS && at.line != at.end_line &&
        location_compare(at, block) != 0)
        return LIST(Omissions, at);
    return CONCAT(module_omissions(module->body, block), module_omissions(module->argument, block));
}

/* The entry's text from the one place up to the other. */
static const char *abridged_html(DocContext context, Location from, Location to)
{
    Location span = location_span(from, to);
    Text html = {0};
    EACH (omission, module_omissions(context.entry->declaration->module, context.entry->block)) {
        if (!location_contains(span, omission))
            continue;
        text_format(&html, "%s…",
                    written_html(context, location_span(span, location_start(omission))));
        span = location_span(location_end(omission), span);
    }
    return format("%s%s", text_string(&html), written_html(context, span));
}

/* ---- Entries ---- */

const char *entry_keyword(const DocEntry *entry)
{
    static const char *const TYPES[] = {"type", "type~", "type^"};
    const Binding *binding = entry->binding;
    const Declaration *declaration = entry->declaration;
    if (!binding)
        return declaration->module ? "open" : "include";
    if (binding->type)
        return TYPES[declaration ? declaration->lift : binding->type->lift];
    if (binding->value)
        return declaration && declaration->definition && declaration->definition->entry ? "entry"
                                                                                        : "val";
    return binding->module ? "module" : binding->local ? "local module type" : "module type";
}

/* What follows its name. */
static const char *inherited_html(DocContext context, const Binding *binding)
{
    if (binding->value) {
        Scheme scheme = symbol_force(binding->value)->scheme;
        naming_reserve(context.naming, scheme.parameters);
        return inferred_html(context, format("%s : %s", parameters_text(scheme.parameters),
                                             naming_text(context.naming, scheme.ty, true)));
    }
    size_t start = strlen(format("%s %s", entry_keyword(context.entry), binding->name));
    return inferred_html(context, naming_binding_text(context.naming, binding) + start);
}

/* Where the quotation starts: after the name, or else after the keyword. */
static Location quotation_start(const DocEntry *entry)
{
    const Declaration *declaration = entry->declaration;
    if (entry->binding)
        return location_end(declaration->location);
    const Token *token = lex(NEW(Source, "", location_quote(declaration->extent)));
    while (!token_is(token, entry_keyword(entry)))
        token++;
    Location start = quoted_location(declaration->extent, location_end(token->location));
    return location_start(start);
}

/* What follows its name. */
static const char *declared_html(DocContext context)
{
    const DocEntry *entry = context.entry;
    if (entry->declaration->definition)
        return definition_html(context, entry->binding->value->definition);
    if (!entry->block.source)
        return abridged_html(context, quotation_start(entry),
                             location_end(entry->declaration->extent));
    return format("%s{",
                  abridged_html(context, quotation_start(entry), location_start(entry->block)));
}

/* The name links to the entry itself, or to the one that it is inherited from. */
const char *heading_html(DocContext context)
{
    const DocEntry *entry = context.entry;
    const char *keyword = entry_keyword(entry);
    if (!entry->binding)
        return format("<b>%s</b>%s", keyword, declared_html(context));
    ty_work_begin(entry->binding->location);
    context.naming = NEW(TypeNaming, entry->scope);
    const DocEntry *origin = site_entry_at(context.site, entry->binding->location);
    return format(
        "<b>%s</b> <dfn>%s</dfn>%s", keyword,
        html_link(entry_url(context.url, origin), html_escaped(binder_text(entry->binding->name))),
        entry->declaration ? declared_html(context) : inherited_html(context, entry->binding));
}

const char *footing_html(DocContext context)
{
    const DocEntry *entry = context.entry;
    return format("}%s", abridged_html(context, location_end(entry->block),
                                       location_end(entry->declaration->extent)));
}
