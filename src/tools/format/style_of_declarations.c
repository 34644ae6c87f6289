/* The rules for declarations, modules and their types, each below an example of its broken form. */
#include "tools/format/style.h"

/* ---- Lists of members ---- */

/* Its attributes do not count, since they always have a line of their own. */
static const SyntaxNode *member_start(const SyntaxNode *member)
{
    int start = 0;
    while (member->parts.at[start]->kind == SYNTAX_ATTRIBUTE)
        start++;
    return member->parts.at[start];
}

/* Members of one line each stay together if nothing stood between them. */
static bool are_together(const SyntaxNode *above, const SyntaxNode *below)
{
    return !spans_lines(member_start(above), above) && !spans_lines(member_start(below), below) &&
           member_start(below)->first->location.line == above->last->location.line + 1;
}

/* The members, and the comments between the last of them and the token that ends the list. */
static const TextLayout *members_until(SyntaxNodes members, Layouts layouts, const Token *end)
{
    Layouts lines = {0};
    EACH_INDEX (i, members) {
        bool is_apart = i + 1 == members.count || !are_together(members.at[i], members.at[i + 1]);
        PUSH(lines, SEQUENCE(layouts.at[i], is_apart ? BLANK_LINE : NEWLINE));
    }
    return SEQUENCE(touching(lines), layout_comments(end));
}

const TextLayout *style_file(const SyntaxNode *syntax, Layouts parts)
{
    int count = parts.count - 1;
    return members_until(TAKE(syntax->parts, count), TAKE(parts, count), syntax->last);
}

/* {
 *   def a = 1
 * } */
const TextLayout *style_members(const SyntaxNode *syntax, Layouts parts)
{
    int close = parts.count - 1;
    Layouts members = SLICE(parts, 1, close);
    if (!spans_lines(syntax, syntax))
        return SEQUENCE(parts.at[0], spaced(members), LAST(parts));
    const TextLayout *body = members_until(SLICE(syntax->parts, 1, close), members, syntax->last);
    bool is_empty = members.count == 0 && token_comments(syntax->last).count == 0;
    return SEQUENCE(hanging(parts.at[0], NEWLINE, body), is_empty ? BLANK_LINE : NEWLINE,
                    LAST(parts));
}

/* local
 * #[a] #[b]
 * def f = x */
const TextLayout *style_member(const SyntaxNode *syntax, Layouts parts)
{
    Layouts pieces = {0};
    for (int i = 0; i + 1 < parts.count; i++) {
        const SyntaxNode *prefix = syntax->parts.at[i], *next = syntax->parts.at[i + 1];
        PUSH(pieces, parts.at[i]);
        PUSH(pieces, prefix->kind != SYNTAX_ATTRIBUTE ? break_across(prefix, syntax)
                     : next->kind == SYNTAX_ATTRIBUTE ? SPACE
                                                      : NEWLINE);
        PUSH(pieces, layout_comments(next->first));
    }
    return SEQUENCE(touching(pieces), LAST(parts));
}

/* ---- Values and types ---- */

/* Each list is broken on its own, and so is the gap between them. */
static const TextLayout *parameter_lists(const SyntaxNode *syntax, int begin, int end)
{
    Layouts lists = {0};
    EACH (list, SLICE(syntax->parts, begin, end))
        PUSH(lists, layout_join(part_layouts(list), break_within(list)));
    return begin < end ? SEQUENCE(SPACE, stacked(lists, break_among(syntax, begin, end))) : NULL;
}

/* def f 'a [n]
 *       (x: a)
 *       (y: a) : a =
 *   x */
const TextLayout *style_definition(const SyntaxNode *syntax, Layouts parts)
{
    int rest = parts.count - (syntax_find(syntax, SYNTAX_ANNOTATION) < 0 ? 2 : 3);
    return SEQUENCE(spaced(TAKE(parts, 2)), parameter_lists(syntax, 2, rest), SPACE,
                    last_hanging(DROP(parts, rest), break_within(syntax)));
}

/* type~ t 'a =
 *   []a */
const TextLayout *style_type_declaration(const SyntaxNode *syntax, Layouts parts)
{
    int name = syntax->parts.at[1]->first->kind == TOKEN_NAME ? 1 : 2;
    int rest = name + 1 + (syntax_find(syntax, SYNTAX_PARAMETERS) >= 0);
    const TextLayout *head = SEQUENCE(touching(TAKE(parts, name)), SPACE, parts.at[name],
                                      parameter_lists(syntax, name + 1, rest));
    if (rest == parts.count)
        return head;
    return SPACED(head, last_hanging(DROP(parts, rest), break_within(syntax)));
}

/* ---- Module types ---- */

/* module m: s */
const TextLayout *style_module_spec(const SyntaxNode *syntax, Layouts parts)
{
    (void)syntax;
    return SPACED(parts.at[0], touching(SLICE(parts, 1, 3)), parts.at[3]);
}

/* module type s = {      module type s =
 *   type t                 r
 * }                        with t = i32 */
const TextLayout *style_module_type(const SyntaxNode *syntax, Layouts parts)
{
    if (LAST(syntax->parts)->kind == SYNTAX_MEMBERS)
        return spaced(parts);
    return last_hanging(parts, break_within(syntax));
}

/* (a: s)
 * -> r */
const TextLayout *style_signature_arrow(const SyntaxNode *syntax, Layouts parts)
{
    bool is_named = syntax->parts.at[0]->kind == SYNTAX_NAMED_DOMAIN;
    return SEQUENCE(parts.at[0], is_named ? break_within(syntax) : SPACE, spaced(DROP(parts, 1)));
}

/* ---- Modules ---- */

/* (
 *   f a) */
const TextLayout *style_module_parentheses(const SyntaxNode *syntax, Layouts parts)
{
    return hanging(parts.at[0], spans_lines(syntax, syntax) ? NEWLINE : NULL,
                   touching(DROP(parts, 1)));
}

/* m:
 * s */
const TextLayout *style_module_ascription(const SyntaxNode *syntax, Layouts parts)
{
    return stacked(LIST(Layouts, touching(TAKE(parts, 2)), parts.at[2]), break_within(syntax));
}

/* \(a: s): r ->
 *   m */
const TextLayout *style_module_lambda(const SyntaxNode *syntax, Layouts parts)
{
    int arrow = parts.count - 2;
    return SPACED(touching(TAKE(parts, arrow)),
                  last_hanging(DROP(parts, arrow), break_within(syntax)));
}

/* module m
 *   (a: s)
 *   (b: s)
 *   : r = {
 *   def x = 1
 * }
 * A body of several lines starts beside the `=`. */
const TextLayout *style_module(const SyntaxNode *syntax, Layouts parts)
{
    int equals = parts.count - 2, annotation = syntax_find(syntax, SYNTAX_ANNOTATION);
    int end = annotation < 0 ? equals : annotation;
    const TextLayout *head = spaced(TAKE(parts, 2));
    if (end > 2)
        head = hanging(head, break_among(syntax, 0, end),
                       layout_join(SLICE(parts, 2, end), break_among(syntax, 2, end)));
    if (annotation >= 0) {
        const SyntaxNode *colon = syntax->parts.at[annotation], *signature = LAST(colon->parts);
        head = hanging(head, break_across(end > 2 ? syntax->parts.at[2] : signature, signature),
                       SPACED(layout_token(colon->first), layout_align(syntax_layout(signature))));
    }
    const SyntaxNode *body = LAST(syntax->parts);
    if (spans_lines(body, body))
        return SPACED(head, parts.at[equals], LAST(parts));
    return hanging(SPACED(head, parts.at[equals]), break_within(syntax), LAST(parts));
}
