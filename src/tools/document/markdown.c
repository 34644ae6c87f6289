/* Doc comments are CommonMark, with references: `name`@term, `name`@type or `name`@mtype, perhaps
 * followed by @"file". cmark's safe mode drops URLs that would run code, and HTML is made text. */
#include "tools/document/site.h"

#include <cmark.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef VEC(cmark_node *) MarkdownNodes;

/* In the order of the text. */
static MarkdownNodes nodes_under(cmark_node *root)
{
    MarkdownNodes nodes = {0};
    cmark_iter *walk = cmark_iter_new(root);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;)
        if (event == CMARK_EVENT_ENTER)
            PUSH(nodes, cmark_iter_get_node(walk));
    cmark_iter_free(walk);
    return nodes;
}

static void make_literal(cmark_node *node, cmark_node_type type)
{
    cmark_node *literal = cmark_node_new(type);
    cmark_node_set_literal(literal, cmark_node_get_literal(node));
    cmark_node_replace(node, literal);
    cmark_node_free(node);
}

static const char *plain_text(cmark_node *root)
{
    Text words = {0};
    EACH (node, nodes_under(root)) {
        cmark_node_type type = cmark_node_get_type(node);
        bool is_break = type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK;
        text_put(&words, is_break ? " " : cmark_node_get_literal(node) ?: "");
    }
    return text_string(&words);
}

/* "Further reading" can be linked to as #further-reading. */
static void anchor_heading(cmark_node *heading)
{
    Text slug = {0};
    for (const unsigned char *c = (const unsigned char *)plain_text(heading); *c; c++)
        if (isalnum(*c) || strchr(" -_", *c))
            text_format(&slug, "%c", *c == ' ' ? '-' : tolower(*c));
    cmark_node *anchor = cmark_node_new(CMARK_NODE_CUSTOM_INLINE);
    cmark_node_set_on_enter(anchor, format("<a id=\"%s\"></a>", text_string(&slug)));
    cmark_node_prepend_child(heading, anchor);
}

/* ---- References ---- */

typedef struct {
    bool is_present;
    Namespace space;
    const char *file; /* or null */
} ReferenceTag;

/* Removes the tag from the text that follows a span of code. */
static ReferenceTag take_tag(cmark_node *code)
{
    cmark_node *after = cmark_node_next(code);
    const char *rest =
        cmark_node_get_type(after) == CMARK_NODE_TEXT ? cmark_node_get_literal(after) : "";
    for (int space = 0; space < NAMESPACE_COUNT; space++) {
        const char *word = format("@%s", NAMESPACE_TAGS[space]);
        if (!string_starts_with(rest, word) || isalnum((unsigned char)rest[strlen(word)]))
            continue;
        ReferenceTag tag = {true, (Namespace)space};
        rest += strlen(word);
        const char *quote = string_starts_with(rest, "@\"") ? strchr(rest + 2, '"') : NULL;
        if (quote)
            tag.file = string_copy(rest + 2, (size_t)(quote - rest - 2));
        cmark_node_set_literal(after, format("%s", quote ? quote + 1 : rest));
        return tag;
    }
    return (ReferenceTag){0};
}

/* An inherited comment is complained of where it is written. */
static void warn_of_reference(DocContext context, ReferenceTag tag, const char *name)
{
    const DocEntry *entry = context.entry;
    Location top = {context.page->file->source, 1, 1, 1, 1};
    if (!entry || entry->declaration)
        warn(entry ? entry->declaration->location : top,
             "the doc comment refers to `%s`@%s, which is not documented", name,
             NAMESPACE_TAGS[tag.space]);
}

static bool is_in_link(cmark_node *node)
{
    while (node && cmark_node_get_type(node) != CMARK_NODE_LINK)
        node = cmark_node_parent(node);
    return node != NULL;
}

static void link_reference(DocContext context, cmark_node *code)
{
    ReferenceTag tag = take_tag(code);
    if (!tag.is_present || !context.site || is_in_link(code))
        return;
    const char *name = cmark_node_get_literal(code);
    const DocEntry *target = reference_find(context, tag.space, name, tag.file);
    if (!target)
        return warn_of_reference(context, tag, name);
    cmark_node *link = cmark_node_new(CMARK_NODE_LINK);
    cmark_node_set_url(link, entry_url(context.url, target));
    cmark_node_replace(code, link);
    cmark_node_append_child(link, code);
}

/* ---- Documents ---- */

/* Without a site, references only lose their tags. The caller frees it. */
static cmark_node *markdown_parse(DocContext context, const char *text)
{
    cmark_node *document =
        cmark_parse_document(text ?: "", text ? strlen(text) : 0, CMARK_OPT_VALIDATE_UTF8);
    EACH (node, nodes_under(document)) {
        cmark_node_type type = cmark_node_get_type(node);
        if (type == CMARK_NODE_CODE)
            link_reference(context, node);
        else if (type == CMARK_NODE_HEADING)
            anchor_heading(node);
        else if (type == CMARK_NODE_HTML_INLINE || type == CMARK_NODE_HTML_BLOCK)
            make_literal(node,
                         type == CMARK_NODE_HTML_BLOCK ? CMARK_NODE_CODE_BLOCK : CMARK_NODE_TEXT);
    }
    return document;
}

/* Null if there is none. */
static cmark_node *first_paragraph(cmark_node *document)
{
    cmark_node *block = cmark_node_first_child(document);
    while (block && cmark_node_get_type(block) != CMARK_NODE_PARAGRAPH)
        block = cmark_node_next(block);
    return block;
}

/* Frees the document. */
static const char *part_html(cmark_node *document, cmark_node *part)
{
    char *rendered = part ? cmark_render_html(part, CMARK_OPT_SAFE) : NULL;
    const char *html = format("%s", rendered ?: "");
    free(rendered);
    cmark_node_free(document);
    return html;
}

const char *markdown_html(DocContext context, const char *text)
{
    cmark_node *document = markdown_parse(context, text);
    return part_html(document, document);
}

const char *summary_html(DocContext context, const char *text)
{
    cmark_node *document = markdown_parse(context, text);
    return part_html(document, first_paragraph(document));
}

const char *summary_text(const char *text)
{
    cmark_node *document = markdown_parse((DocContext){0}, text),
               *first = first_paragraph(document);
    const char *words = first ? plain_text(first) : "";
    cmark_node_free(document);
    return words;
}
