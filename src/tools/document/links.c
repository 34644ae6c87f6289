/* URLs, and what the references in doc comments mean. */
#include "tools/document/site.h"

#include <ctype.h>
#include <string.h>

/* A colon may stay, since it never comes before the first slash. */
static const char URL_MARKS[] = "/:";

const char *html_link(const char *url, const char *html)
{
    return url ? format("<a href=\"%s\">%s</a>", url, html) : html;
}

const char *relative_url(const char *from, const char *to)
{
    Text up = {0};
    for (const char *slash = from; (slash = strchr(slash, '/')); slash++)
        text_put(&up, "../");
    return format("%s%s", text_string(&up), percent_encoded(to, URL_MARKS));
}

const char *entry_url(const char *from, const DocEntry *entry)
{
    if (!entry)
        return NULL;
    const char *page = entry->page->url;
    return format("%s#%s", string_equal(from, page) ? "" : relative_url(from, page),
                  percent_encoded(entry->anchor, URL_MARKS));
}

/* ---- References ---- */

/* `f32.(+)` and `f32.+` are both the path f32, +. An operator may have dots in it. */
static Strings reference_path(const char *name)
{
    const char *plain = string_join(string_split(name, "() "), "");
    const char *symbol = plain + strcspn(plain, "+-*/%=!><|&^");
    Strings path = string_split(string_copy(plain, (size_t)(symbol - plain)), ".");
    if (*symbol)
        PUSH(path, symbol);
    return path;
}

/* Whether it has this name, after any qualifiers. */
static bool entry_answers(const DocEntry *entry, Namespace space, const char *name)
{
    return entry->binding->space == space &&
           (string_equal(entry->name, name) || string_ends_with(entry->name, format(".%s", name)));
}

/* The entry whose full name is `name` within the innermost module of the context that has one. */
static const DocEntry *find_enclosing(DocContext context, Namespace space, const char *name)
{
    for (const DocEntry *outer = context.entry;; outer = outer->parent) {
        const char *full = outer && outer->name ? format("%s.%s", outer->name, name) : name;
        const DocEntry *found = string_map_get(&context.page->by_anchor, anchor_for(space, full));
        if (found || !outer)
            return found;
    }
}

static const DocEntry *find_in_scope(DocContext context, Namespace space, Strings path)
{
    const Scope *scope = context.page->file->scope;
    EACH (qualifier, TAKE(path, path.count - 1)) {
        const Binding *binding = scope_find(scope, NAMESPACE_TERM, qualifier);
        scope = binding && binding->module ? scope_of_exports(NULL, binding->module) : NULL;
    }
    const Binding *binding = scope_find(scope, space, LAST(path));
    return binding ? site_entry_at(context.site, binding->location) : NULL;
}

static const DocEntry *find_at_any_depth(const DocPage *page, Namespace space, const char *name)
{
    EACH (entry, page->named)
        if (entry_answers(entry, space, name))
            return entry;
    return NULL;
}

/* Prose is looser than code: it speaks of what is declared later, of a member without its module,
 * and of files that are not imported. So the search widens until it finds something. */
const DocEntry *reference_find(DocContext context, Namespace space, const char *name,
                               const char *file)
{
    Strings path = reference_path(name);
    if (path.count == 0)
        return NULL;
    name = string_join(path, ".");
    const DocPage *named_page = file ? site_import(context.site, context.page, file) : NULL;
    if (named_page)
        context = (DocContext){context.site, .page = named_page};
    const DocEntry *found =
        find_enclosing(context, space, name) ?: find_in_scope(context, space, path);
    EACH (page, CONCAT(LIST(DocPages, (DocPage *)context.page), context.site->pages))
        found = found ?: find_at_any_depth(page, space, name);
    return found;
}
