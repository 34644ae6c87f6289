/* The files of the site: index.html lists the pages, names.html the names, and names.js is what the
 * search box looks through. The templates are formats for printf. */
#include "frontend/types/describe.h"
#include "support/file.h"
#include "support/json.h"
#include "tools/document/site.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *asset(const char *name)
{
    return embedded_file(format("src/tools/document/%s", name));
}

static SiteFile html_file(const char *url, const char *title, const char *outline, const char *body)
{
    return (SiteFile){url, format(asset("page.html"), GENERATOR_MARK, html_escaped(title),
                                  relative_url(url, ""), outline, body)};
}

static SiteFile code_file(const char *url, const char *code)
{
    return (SiteFile){url, format("/* %s */\n%s", GENERATOR_MARK, code)};
}

static const char *page_link(const char *from, const DocPage *page)
{
    return html_link(relative_url(from, page->url), html_escaped(page->name));
}

/* ---- A file's page ---- */

static const char *entry_html(DocContext context, const DocEntry *entry);

static const char *entries_html(DocContext context, DocEntries entries)
{
    Text html = {0};
    EACH (entry, entries)
        text_put(&html, entry_html(context, entry));
    return text_string(&html);
}

static const char *members_html(DocContext context)
{
    const DocEntry *entry = context.entry;
    const char *members = entries_html(context, entry->members);
    if (entry->block.source)
        return format(asset("members.html"), members, footing_html(context));
    int count = entry->members.count;
    return count ? format(asset("inherited.html"), count, count == 1 ? "" : "s", members) : "";
}

/* Whoever wants more of an inherited entry's comment than the summary can follow its name. */
static const char *entry_html(DocContext context, const DocEntry *entry)
{
    context.entry = entry;
    bool is_repeated =
        entry->binding && site_entry_at(context.site, entry->binding->location) != entry;
    const char *id = entry->anchor ? format(" id=\"%s\"", html_escaped(entry->anchor)) : "";
    const char *doc = (is_repeated ? summary_html : markdown_html)(context, entry->doc);
    const char *members = members_html(context);
    return format(asset("entry.html"), id, heading_html(context), doc, members);
}

static const char *outline_html(const char *url, DocEntries entries)
{
    Text items = {0};
    EACH (entry, entries)
        if (entry->binding && entry->declaration)
            text_format(
                &items, "<li>%s%s</li>\n",
                html_link(entry_url(url, entry), html_escaped(binder_text(entry->binding->name))),
                outline_html(url, entry->members));
    return items.length ? format("<ul>\n%s</ul>", text_string(&items)) : "";
}

static SiteFile file_page(const DocSite *site, const DocPage *page)
{
    DocContext context = {site, page->url, .page = page};
    const char *abstract = markdown_html(context, page->abstract);
    return html_file(page->url, page->name, outline_html(page->url, page->entries),
                     format("<div class=\"prose\">%s</div>\n%s", abstract,
                            entries_html(context, page->entries)));
}

/* ---- The contents ---- */

static SiteFile contents_page(const DocSite *site)
{
    static const char URL[] = "index.html";
    Text outline = {0}, body = {0};
    EACH_INDEX (i, site->pages) {
        const DocPage *page = site->pages.at[i];
        if (page->is_prelude && (i == 0 || !site->pages.at[i - 1]->is_prelude))
            text_put(&body, "<h2>The prelude</h2>\n");
        text_format(&outline, "<li>%s</li>\n", page_link(URL, page));
        text_format(&body, asset("entry.html"), "", page_link(URL, page),
                    summary_html((DocContext){site, URL, .page = page}, page->abstract), "");
    }
    return html_file(URL, "Contents", format("<ul>\n%s</ul>", text_string(&outline)),
                     text_string(&body));
}

/* ---- The index ---- */

/* Operators come together, before the letters. */
static char initial(const DocEntry *entry)
{
    unsigned char first = (unsigned char)*entry->binding->name;
    return (char)(isalpha(first) ? toupper(first) : '*');
}

static int compare_entries(const void *a, const void *b)
{
    const DocEntry *first = *(const DocEntry *const *)a, *second = *(const DocEntry *const *)b;
    return initial(first) - initial(second) ?: strcasecmp(first->binding->name, second->binding->name)
           ?: strcmp(first->page->url, second->page->url) ?: strcmp(first->anchor, second->anchor);
}

/* The prelude's names would swamp a package's, and so are listed only if it is all there is. */
static DocEntries indexed_entries(const DocSite *site)
{
    DocEntries entries = {0};
    EACH (page, site->pages)
        EACH (entry, page->named)
            if (page->is_prelude == site->pages.at[0]->is_prelude &&
                site_entry_at(site, entry->binding->location) == entry)
                PUSH(entries, entry);
    if (entries.count > 0)
        qsort(entries.at, (size_t)entries.count, sizeof(DocEntry *), compare_entries);
    return entries;
}

static SiteFile index_page(const DocSite *site)
{
    static const char URL[] = "names.html";
    Text outline = {0}, rows = {0};
    char letter = 0;
    EACH (entry, indexed_entries(site)) {
        if (initial(entry) != letter) {
            letter = initial(entry);
            text_format(&outline, "<li><a href=\"#%1$c\">%1$c</a></li>\n", letter);
            text_format(&rows, "<tr id=\"%1$c\"><th colspan=\"4\">%1$c</th></tr>\n", letter);
        }
        const char *owner = entry->parent ? entry->parent->name : NULL;
        text_format(
            &rows, "<tr><td>%s<td>%s<td>%s<td>%s</tr>\n",
            html_link(entry_url(URL, entry), html_escaped(binder_text(entry->binding->name))),
            entry_keyword(entry), html_escaped(owner ?: ""), page_link(URL, entry->page));
    }
    return html_file(URL, "Index", format("<ul>\n%s</ul>", text_string(&outline)),
                     format("<table>\n%s</table>", text_string(&rows)));
}

/* ---- The search ---- */

static SiteFile search_data(const DocSite *site)
{
    json_t *rows = json_array();
    EACH (page, site->pages)
        EACH (entry, page->named)
            json_array_append_new(
                rows, json_pack("[s s s o s o b]", entry->binding->name, entry->name,
                                entry_keyword(entry), json_text(page->name), entry_url("", entry),
                                json_text(summary_text(entry->doc)), !entry->declaration));
    return code_file(
        "names.js", format("const NAMES = %s", json_print(rows, JSON_COMPACT | JSON_ENSURE_ASCII)));
}

SiteFiles site_files(const DocSite *site)
{
    SiteFiles files = {0};
    EACH (page, site->pages)
        PUSH(files, file_page(site, page));
    PUSH(files, contents_page(site));
    PUSH(files, index_page(site));
    PUSH(files, search_data(site));
    EACH (name, LIST(Strings, "search.js", "style.css"))
        PUSH(files, code_file(name, asset(name)));
    return files;
}
