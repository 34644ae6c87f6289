/* The outline of the documentation, which is complete before any of it is written so that links can
 * point forwards. */
#pragma once

#include "frontend/types/checked.h"
#include "frontend/types/describe.h"
#include "frontend/types/index.h"
#include "support/escape.h"

typedef struct DocPage DocPage;
typedef struct DocEntry DocEntry;
typedef VEC(DocPage *) DocPages;
typedef VEC(const DocEntry *) DocEntries;

/* A declaration or a specification. Or else it is *inherited*: a member that a module has from
 * something that is written elsewhere, such as a named module type or a functor. */
struct DocEntry {
    const DocPage *page;
    const DocEntry *parent;         /* null at the top level */
    const Declaration *declaration; /* null if it is inherited */
    const Binding *binding;         /* null for `open` and `include`, which have no name */
    const char *name;               /* qualified by its parents' */
    const Scope *scope;             /* from which the types in its heading are named */
    const char *anchor;
    const char *doc; /* Markdown, or null */
    Location block;  /* the braces around its members, if they are written in it */
    DocEntries members;
};

struct DocPage {
    const Checked *file;
    const char *name; /* as it would be imported */
    const char *url;  /* from the site's root, and not yet percent-encoded */
    const char *abstract;
    bool is_prelude;
    DocEntries entries;
    DocEntries named; /* at any depth */
    StringMap by_anchor;
};

typedef struct {
    DocPages pages;
    StringMap page_by_path, file_by_path; /* an ignored file has no page */
    StringMap entry_by_place;             /* of the name that it binds */
} DocSite;

/* A place in the site from which something is linked: for an abstract, `entry` is null. */
typedef struct {
    const DocSite *site;
    const char *url;
    const DocEntry *entry;
    const DocPage *page;
    TypeNaming *naming; /* while a heading is being written */
} DocContext;

/* ---- outline.c ---- */

/* How doc comments and anchors spell the name spaces. */
extern const char *const NAMESPACE_TAGS[NAMESPACE_COUNT];

/* That of the first entry on a page with this qualified name. */
const char *anchor_for(Namespace space, const char *name);

/* The files must have passed, with indexes. */
DocSite *site_outline(CheckedFiles files);

/* Whether its abstract is the one word "ignore". */
bool source_is_ignored(const Source *source);

/* The entry of the name that is bound there, or null. */
const DocEntry *site_entry_at(const DocSite *site, Location place);

/* The page of the file that `import "name"` means on this page, or null. */
const DocPage *site_import(const DocSite *site, const DocPage *page, const char *name);

/* ---- links.c ---- */

/* URLs from the page at `from`. They need no further escaping in HTML. */
const char *relative_url(const char *from, const char *to);
const char *entry_url(const char *from, const DocEntry *entry);

/* The HTML, as a link unless the URL is null. */
const char *html_link(const char *url, const char *html);

/* What a doc comment means by a name, perhaps qualified, and perhaps of an imported `file`. */
const DocEntry *reference_find(DocContext context, Namespace space, const char *name,
                               const char *file);

/* ---- code.c ---- */

/* HTML for what stands before the entry's members, and for what stands after them. */
const char *heading_html(DocContext context);
const char *footing_html(DocContext context);

/* "val", "module type" and so on. */
const char *entry_keyword(const DocEntry *entry);

/* ---- markdown.c ---- */

/* The text may be null. A reference that leads nowhere draws a warning. */
const char *markdown_html(DocContext context, const char *text);

/* Of its first paragraph only; the latter is plain text. */
const char *summary_html(DocContext context, const char *text);
const char *summary_text(const char *text);

/* ---- pages.c ---- */

typedef struct {
    const char *url, *text;
} SiteFile;

typedef VEC(SiteFile) SiteFiles;

/* Each has GENERATOR_MARK in its first line. */
SiteFiles site_files(const DocSite *site);
#define GENERATOR_MARK "Written by kenaz doc, which will overwrite it."
