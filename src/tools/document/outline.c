/* What each page lists: the declarations that are not local, in their order. Local module types are
 * listed too, since packages use them to document the modules that they are the types of. */
#include "frontend/files.h"
#include "frontend/syntax/comments.h"
#include "support/file.h"
#include "tools/document/site.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const NAMESPACE_TAGS[NAMESPACE_COUNT] = {"term", "type", "mtype"};

const char *anchor_for(Namespace space, const char *name)
{
    return format("%s:%s", NAMESPACE_TAGS[space], name);
}

static const char *place_key(Location place)
{
    return format("%d:%d:%s", place.line, place.column, normal_path(place.source->path));
}

const DocEntry *site_entry_at(const DocSite *site, Location place)
{
    return place.source ? string_map_get(&site->entry_by_place, place_key(place)) : NULL;
}

const DocPage *site_import(const DocSite *site, const DocPage *page, const char *name)
{
    ModuleTerm import = {MODULE_IMPORT, {page->file->source}, .text = name};
    return string_map_get(&site->page_by_path, import_path(&import));
}

bool source_is_ignored(const Source *source)
{
    Strings words = string_split(source_abstract(source) ?: "", " \t\n");
    return words.count == 1 && string_equal(words.at[0], "ignore");
}

/* ---- Blocks of members ---- */

typedef struct {
    Location location;
    Declarations members;
} MemberBlock;

static MemberBlock signature_block(const Signature *signature)
{
    if (!signature || signature->kind == SIGNATURE_NAME)
        return (MemberBlock){0};
    if (signature->kind == SIGNATURE_MEMBERS)
        return (MemberBlock){signature->location, signature->members};
    return signature_block(signature->result ?: signature->base);
}

/* Those that tell what the module has, which are its type's if it has one. */
static MemberBlock module_block(const ModuleTerm *module)
{
    switch (module->kind) {
    case MODULE_MEMBERS:
        return (MemberBlock){module->location, module->members};
    case MODULE_FUNCTOR:
        return module_block(module->body);
    case MODULE_ASCRIBE:
        return signature_block(module->signature);
    default:
        return (MemberBlock){0};
    }
}

/* ---- Entries ---- */

typedef struct {
    DocSite *site;
    DocPage *page;
    IdMap declared; /* by the address of the declaration */
} PageOutliner;

static const char *unique_anchor(const DocPage *page, const DocEntry *entry)
{
    const char *plain = anchor_for(entry->binding->space, entry->name), *anchor = plain;
    for (int copy = 2; string_map_get(&page->by_anchor, anchor); copy++)
        anchor = format("%s:%d", plain, copy);
    return anchor;
}

/* An entry without a name passes on its parent's. */
static DocEntry *entry_new(PageOutliner *o, const DocEntry *parent, const Binding *binding)
{
    DocEntry *entry =
        NEW(DocEntry, o->page, parent, .binding = binding, .scope = o->page->file->scope);
    entry->name = parent ? parent->name : NULL;
    if (!binding)
        return entry;
    entry->name = entry->name ? format("%s.%s", entry->name, binding->name) : binding->name;
    entry->anchor = unique_anchor(o->page, entry);
    string_map_put(&o->page->by_anchor, entry->anchor, entry);
    PUSH(o->page->named, entry);
    return entry;
}

static const char *doc_comment_of(const DocSite *site, Location name)
{
    const Checked *file =
        name.source ? string_map_get(&site->file_by_path, normal_path(name.source->path)) : NULL;
    return file ? doc_comment_at(file->declarations, name) : NULL;
}

/* Where a module type says nothing of a value, the module's own comment will do. */
static const char *implementation_doc(const DocSite *site, const Binding *binding)
{
    const Symbol *value = binding ? binding->value : NULL;
    bool is_implemented = value && value->kind == SYMBOL_SPECIFIED && value->implementation;
    return is_implemented ? doc_comment_of(site, value->implementation->location) : NULL;
}

/* For the bindings of the module from `begin` up to `end`, as far as it exports them. */
static DocEntries inherited_entries(PageOutliner *o, const DocEntry *parent, const Module *module,
                                    int begin, int end)
{
    DocEntries entries = {0};
    EACH (binding, SLICE(module->bindings, begin, end)) {
        if (module_find(module, binding->space, binding->name) != binding)
            continue;
        DocEntry *entry = entry_new(o, parent, binding);
        entry->doc =
            doc_comment_of(o->site, binding->location) ?: implementation_doc(o->site, binding);
        PUSH(entries, entry);
    }
    return entries;
}

static const Declared *declared_of(const PageOutliner *o, const Declaration *declaration)
{
    return declaration ? id_map_get(&o->declared, (intptr_t)declaration) : NULL;
}

/* What an `open` brings lies between its own scope and that of the declaration after it. The page
 * of an imported file lists that already. */
static DocEntries opened_entries(PageOutliner *o, const DocEntry *entry, const Declaration *next)
{
    const ModuleTerm *opened = entry->declaration->module;
    if (!opened || opened->kind == MODULE_IMPORT)
        return (DocEntries){0};
    const Scope *before = declared_of(o, entry->declaration)->scope;
    int end = next ? declared_of(o, next)->scope->visible : before->module->bindings.count;
    return inherited_entries(o, entry, before->module, before->visible, end);
}

static DocEntries outline_members(PageOutliner *o, const DocEntry *parent,
                                  Declarations declarations);

static DocEntry *outline_declaration(PageOutliner *o, const DocEntry *parent,
                                     const Declaration *declaration, const Declaration *next)
{
    bool is_open = declaration->kind == DECLARE_OPEN;
    DocEntry *entry = entry_new(o, parent, is_open ? NULL : &declared_of(o, declaration)->binding);
    entry->declaration = declaration;
    entry->scope = is_open ? entry->scope : declared_of(o, declaration)->scope;
    entry->doc = declaration->doc ?: implementation_doc(o->site, entry->binding);
    MemberBlock block = declaration->module ? module_block(declaration->module)
                                            : signature_block(declaration->signature);
    entry->block = block.location;
    const Module *module = is_open ? NULL : entry->binding->module;
    if (block.location.source)
        entry->members = outline_members(o, entry, block.members);
    else if (is_open)
        entry->members = opened_entries(o, entry, next);
    else if (module)
        entry->members = inherited_entries(o, entry, module, 0, module->bindings.count);
    return entry;
}

static DocEntries outline_members(PageOutliner *o, const DocEntry *parent,
                                  Declarations declarations)
{
    DocEntries entries = {0};
    EACH_INDEX (i, declarations) {
        const Declaration *declaration = declarations.at[i];
        if (declaration->local && declaration->kind != DECLARE_SIGNATURE)
            continue;
        DocEntry *entry = outline_declaration(
            o, parent, declaration, i + 1 < declarations.count ? declarations.at[i + 1] : NULL);
        bool has_the_abstract = !parent && i == 0 && entry->doc && o->page->abstract &&
                                string_equal(entry->doc, o->page->abstract);
        entry->doc = has_the_abstract ? NULL : entry->doc;
        PUSH(entries, entry);
    }
    return entries;
}

static void outline_page(DocSite *site, DocPage *page)
{
    PageOutliner outliner = {site, page};
    EACH (declared, page->file->index->declared)
        id_map_put(&outliner.declared, (intptr_t)declared->declaration, declared);
    page->entries = outline_members(&outliner, NULL, page->file->declarations);
}

/* A name that is declared out of sight leads to the first entry that inherits it. */
static void record_places(DocSite *site, bool inherited)
{
    EACH (page, site->pages)
        EACH (entry, page->named) {
            Location place = entry->binding->location;
            if (!entry->declaration == inherited && place.source && !site_entry_at(site, place))
                string_map_put(&site->entry_by_place, place_key(place), entry);
        }
}

/* ---- Pages ---- */

/* With a slash at its end. */
static const char *working_directory(void)
{
    char path[PATH_MAX];
    if (!getcwd(path, sizeof path))
        fatal_error("cannot find the working directory: %s", strerror(errno));
    return string_equal(path, "/") ? "/" : format("%s/", path);
}

static const char *absolute_name(const DocPage *page)
{
    return path_without_extension(
        normal_path(path_beside(working_directory(), page->file->source->path)));
}

/* What names are relative to: the working directory if it holds every file, and otherwise the
 * deepest one that does. */
static const char *base_directory(DocPages pages)
{
    const char *common = NULL, *working = working_directory();
    EACH (page, pages) {
        if (page->is_prelude)
            continue;
        const char *name = absolute_name(page);
        common = common ?: path_beside(name, "");
        while (!string_starts_with(name, common))
            common = path_beside(normal_path(common), "");
    }
    return !common || string_starts_with(common, working) ? working : common;
}

static void name_pages(DocPages pages)
{
    size_t base = strlen(base_directory(pages));
    EACH (page, pages) {
        page->name = absolute_name(page) + (page->is_prelude ? 0 : base);
        page->url = page->is_prelude ? format("%s.html", page->name + 1)
                                     : format("doc/%s.html", page->name);
    }
}

static int compare_pages(const void *a, const void *b)
{
    const DocPage *first = *(DocPage *const *)a, *second = *(DocPage *const *)b;
    return first->is_prelude - second->is_prelude ?: strcmp(first->name, second->name);
}

DocSite *site_outline(CheckedFiles files)
{
    DocSite *site = NEW_ARRAY(DocSite, 1);
    EACH (file, files) {
        const char *path = normal_path(file->source->path);
        string_map_put(&site->file_by_path, path, file);
        if (source_is_ignored(file->source))
            continue;
        PUSH(site->pages, NEW(DocPage, file, .abstract = source_abstract(file->source),
                              .is_prelude = path_in_prelude(path)));
        string_map_put(&site->page_by_path, path, LAST(site->pages));
    }
    name_pages(site->pages);
    qsort(site->pages.at, (size_t)site->pages.count, sizeof(DocPage *), compare_pages);
    EACH (page, site->pages)
        outline_page(site, page);
    record_places(site, false);
    record_places(site, true);
    return site;
}
