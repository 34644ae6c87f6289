#include "tools/format/format.h"

#include "tools/format/normalise.h"
#include "tools/format/style.h"

#include <string.h>

static bool same_text(const char *a, const char *a_end, const char *b, const char *b_end)
{
    return a_end - a == b_end - b && memcmp(a, b, (size_t)(a_end - a)) == 0;
}

static bool same_syntax(const SyntaxNode *a, const SyntaxNode *b)
{
    if (a->kind != b->kind || a->parts.count != b->parts.count)
        return false;
    EACH_INDEX (i, a->parts)
        if (!same_syntax(a->parts.at[i], b->parts.at[i]))
            return false;
    return a->kind != SYNTAX_TOKEN ||
           same_text(a->first->begin, a->first->end, b->first->begin, b->first->end);
}

static bool same_comments(LineComments a, LineComments b)
{
    for (int i = 0; i < a.count && i < b.count; i++)
        if (!same_text(a.at[i].begin, a.at[i].end, b.at[i].begin, b.at[i].end) ||
            a.at[i].in_test_block != b.at[i].in_test_block)
            return false;
    return a.count == b.count;
}

typedef struct {
    const Source *source;
    SyntaxTree tree;
} ReadBack;

static void read_back(void *argument)
{
    ReadBack *reading = argument;
    reading->tree = parse_concrete(reading->source);
}

/* The tree of `text`, which must be the same as `original` but for its layout. */
static SyntaxTree checked_tree(const char *path, const char *text, SyntaxTree original)
{
    ReadBack reading = {NEW(Source, path, text)};
    if (attempt(read_back, &reading).status != STATUS_OK ||
        !same_syntax(original.root, reading.tree.root) ||
        !same_comments(original.comments, reading.tree.comments))
        internal_error("formatting would change the syntax, comments or test blocks of %s", path);
    return reading.tree;
}

/* The style reads the line breaks that it finds, and moving a comment or joining two lines changes
 * those. So it is applied until the text stays the same, which takes two or three rounds. */
const char *format_source(const Source *source)
{
    enum { MOST_ROUNDS = 8 };
    SyntaxTree tree = parse_concrete(source);
    syntax_normalise(tree.root);
    const char *before = source->text;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const char *after = layout_render(syntax_layout(tree.root), tree.comments);
        if (string_equal(after, before))
            return after;
        tree = checked_tree(source->path, after, tree);
        before = after;
    }
    internal_error("the layout of %s does not settle", source->path);
}
