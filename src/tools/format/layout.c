#include "tools/format/layout.h"

#include <string.h>

typedef enum {
    LAYOUT_SPACE,
    LAYOUT_NEWLINE,
    LAYOUT_BLANK_LINE,
    LAYOUT_TOKEN,
    LAYOUT_COMMENTS,
    LAYOUT_JOIN,
    LAYOUT_NEST,
    LAYOUT_ALIGN,
} TextLayoutKind;

struct TextLayout {
    TextLayoutKind kind;
    union {
        const Token *token;
        const TextLayout *separator, *inside;
    };
    Layouts items;
};

const TextLayout *const SPACE = &(TextLayout){LAYOUT_SPACE};
const TextLayout *const NEWLINE = &(TextLayout){LAYOUT_NEWLINE};
const TextLayout *const BLANK_LINE = &(TextLayout){LAYOUT_BLANK_LINE};

const TextLayout *layout_token(const Token *token)
{
    return NEW(TextLayout, LAYOUT_TOKEN, .token = token);
}

const TextLayout *layout_comments(const Token *token)
{
    return NEW(TextLayout, LAYOUT_COMMENTS, .token = token);
}

const TextLayout *layout_join(Layouts items, const TextLayout *separator)
{
    if (items.count <= 1)
        return items.count ? items.at[0] : NULL;
    return NEW(TextLayout, LAYOUT_JOIN, .separator = separator, .items = items);
}

const TextLayout *layout_nest(const TextLayout *inside)
{
    return NEW(TextLayout, LAYOUT_NEST, .inside = inside);
}

const TextLayout *layout_align(const TextLayout *inside)
{
    return NEW(TextLayout, LAYOUT_ALIGN, .inside = inside);
}

/* ---- Rendering ---- */

/* Indentation stops growing at DEEPEST, or else deep nesting would make the text quadratic. */
enum { STEP = 2, DEEPEST = 240 };

typedef struct {
    Text text;
    LineComments waiting;
    int column;
    int newlines, spaces; /* owed, and written only when something follows */
    bool after_operator;
    bool after_block; /* the last word was a line of a test block, or was kept from being one */
} Renderer;

static void add_spaces(Renderer *r, int count)
{
    r->spaces += count;
    r->column += count;
}

static void start_line(Renderer *r, int indentation, bool after_blank)
{
    r->newlines = 1 + after_blank;
    r->spaces = r->column = indentation < DEEPEST ? indentation : DEEPEST;
}

static void write_word(Renderer *r, const char *begin, const char *end)
{
    /* Two operators that touch would be read as one, and `- -x` as a comment. */
    if (r->after_operator && !r->newlines && !r->spaces && starts_operator(*begin))
        add_spaces(r, 1);
    for (; r->newlines > 0; r->newlines--)
        text_put(&r->text, "\n");
    for (; r->spaces > 0; r->spaces--)
        text_put(&r->text, " ");
    text_write(&r->text, begin, (size_t)(end - begin));
    for (const char *byte = begin; byte < end; byte++)
        r->column += (*byte & 0xc0) != 0x80;
}

/* A test block must stay at the margin, and a comment that would become part of one must stay off
 * it. */
static void keep_test_blocks(Renderer *r, LineComment comment)
{
    bool would_join = r->after_block && r->newlines == 1;
    bool is_held_off = r->column == 0 && (would_join || opens_test_block(comment.begin, "--"));
    if (comment.in_test_block) {
        r->newlines += r->newlines == 0 && r->text.length > 0;
        r->spaces = r->column = 0;
    } else if (is_held_off) {
        add_spaces(r, STEP);
    }
    r->after_block = comment.in_test_block || is_held_off;
}

/* A comment that stood apart from what follows keeps a blank line, unless it documents that. */
static void write_comments(Renderer *r, const Token *token, int indentation)
{
    while (r->waiting.count > 0 && r->waiting.at[0].begin < token->begin) {
        LineComment comment = r->waiting.at[0];
        r->waiting = DROP(r->waiting, 1);
        bool is_last = r->waiting.count == 0 || r->waiting.at[0].begin > token->begin;
        int next_line = is_last ? token->location.line : r->waiting.at[0].line;
        keep_test_blocks(r, comment);
        write_word(r, comment.begin, comment.end);
        bool is_apart = next_line > comment.line + 1 && !comment.ends_doc;
        start_line(r, indentation, is_apart || comment.ends_abstract);
    }
}

static void render(Renderer *r, const TextLayout *layout, int indentation)
{
    if (!layout)
        return;
    switch (layout->kind) {
    case LAYOUT_SPACE:
        return add_spaces(r, 1);
    case LAYOUT_NEWLINE:
    case LAYOUT_BLANK_LINE:
        return start_line(r, indentation, layout->kind == LAYOUT_BLANK_LINE);
    case LAYOUT_TOKEN:
        write_word(r, layout->token->begin, layout->token->end);
        r->after_operator = layout->token->kind == TOKEN_OPERATOR;
        r->after_block = false;
        return;
    case LAYOUT_COMMENTS:
        return write_comments(r, layout->token, indentation);
    case LAYOUT_JOIN:
        EACH_INDEX (i, layout->items) {
            render(r, i > 0 ? layout->separator : NULL, indentation);
            render(r, layout->items.at[i], indentation);
        }
        return;
    case LAYOUT_NEST:
        return render(r, layout->inside, indentation + STEP);
    case LAYOUT_ALIGN:
        return render(r, layout->inside, r->column);
    }
}

const char *layout_render(const TextLayout *layout, LineComments comments)
{
    Renderer renderer = {.waiting = comments};
    render(&renderer, layout, 0);
    if (renderer.text.length > 0)
        text_put(&renderer.text, "\n");
    return text_string(&renderer.text);
}
