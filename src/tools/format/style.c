/* The rules for types, patterns and terms, each below an example of its broken form. */
#include "tools/format/style.h"

Layouts part_layouts(const SyntaxNode *syntax)
{
    Layouts parts = ZEROED(Layouts, syntax->parts.count);
    EACH_INDEX (i, parts)
        parts.at[i] = syntax_layout(syntax->parts.at[i]);
    return parts;
}

bool spans_lines(const SyntaxNode *first, const SyntaxNode *last)
{
    return first->first->location.line != last->last->location.line;
}

const TextLayout *break_across(const SyntaxNode *first, const SyntaxNode *last)
{
    return spans_lines(first, last) ? NEWLINE : SPACE;
}

const TextLayout *break_within(const SyntaxNode *syntax)
{
    return break_across(syntax, syntax);
}

const TextLayout *break_among(const SyntaxNode *syntax, int begin, int end)
{
    return begin < end ? break_across(syntax->parts.at[begin], syntax->parts.at[end - 1]) : SPACE;
}

const TextLayout *touching(Layouts parts)
{
    return layout_join(parts, NULL);
}

const TextLayout *spaced(Layouts parts)
{
    return layout_join(parts, SPACE);
}

const TextLayout *stacked(Layouts parts, const TextLayout *separator)
{
    return layout_align(layout_join(parts, separator));
}

const TextLayout *hanging(const TextLayout *head, const TextLayout *separator,
                          const TextLayout *body)
{
    return SEQUENCE(head, layout_nest(SEQUENCE(separator, body)));
}

const TextLayout *last_hanging(Layouts parts, const TextLayout *separator)
{
    return hanging(spaced(TAKE(parts, parts.count - 1)), separator, LAST(parts));
}

/* ---- Rules that many phrases share ---- */

static const TextLayout *style_touching(const SyntaxNode *syntax, Layouts parts)
{
    (void)syntax;
    return touching(parts);
}

static const TextLayout *style_spaced(const SyntaxNode *syntax, Layouts parts)
{
    (void)syntax;
    return spaced(parts);
}

/* case p ->
 *   x */
static const TextLayout *style_hanging(const SyntaxNode *syntax, Layouts parts)
{
    return parts.count > 1 ? last_hanging(parts, break_within(syntax)) : parts.at[0];
}

/* s
 * with t = a
 * with u = b */
static const TextLayout *style_lines(const SyntaxNode *syntax, Layouts parts)
{
    return layout_join(parts, break_within(syntax));
}

/* #[unsafe]
 * x */
static const TextLayout *style_last_below(const SyntaxNode *syntax, Layouts parts)
{
    return SEQUENCE(spaced(TAKE(parts, parts.count - 1)), break_within(syntax), LAST(parts));
}

/* a
 * : t */
static const TextLayout *style_ascription(const SyntaxNode *syntax, Layouts parts)
{
    return SEQUENCE(parts.at[0], break_within(syntax), parts.at[1], SPACE,
                    layout_align(parts.at[2]));
}

/* a
 * + b */
static const TextLayout *style_infix(const SyntaxNode *syntax, Layouts parts)
{
    return style_ascription(syntax,
                            LIST(Layouts, layout_align(parts.at[0]), parts.at[1], parts.at[2]));
}

/* ( a
 * , b
 * ) */
static const TextLayout *bracketed(const SyntaxNode *syntax, Layouts parts, bool aligns_items)
{
    const TextLayout *before_mark = spans_lines(syntax, syntax) ? NEWLINE : NULL;
    Layouts pieces = {0};
    for (int i = 0; i + 1 < parts.count; i += 2) {
        const TextLayout *item = aligns_items ? layout_align(parts.at[i + 1]) : parts.at[i + 1];
        PUSH(pieces, parts.count == 2
                         ? parts.at[i]
                         : SEQUENCE(parts.at[i], i > 0 || before_mark ? SPACE : NULL, item));
    }
    PUSH(pieces, SEQUENCE(before_mark ? layout_comments(syntax->last) : NULL, LAST(parts)));
    return stacked(pieces, before_mark);
}

static const TextLayout *style_tuple(const SyntaxNode *syntax, Layouts parts)
{
    return bracketed(syntax, parts, true);
}

static const TextLayout *style_record(const SyntaxNode *syntax, Layouts parts)
{
    return bracketed(syntax, parts, false);
}

static const TextLayout *style_parentheses(const SyntaxNode *syntax, Layouts parts)
{
    (void)syntax;
    return SEQUENCE(parts.at[0], layout_align(parts.at[1]), parts.at[2]);
}

/* ---- Types ---- */

/* ?[n][m].t */
static const TextLayout *style_existential(const SyntaxNode *syntax, Layouts parts)
{
    return SEQUENCE(parts.at[0], touching(part_layouts(syntax->parts.at[1])),
                    touching(DROP(parts, 2)));
}

/* a: t */
static const TextLayout *style_field_type(const SyntaxNode *syntax, Layouts parts)
{
    (void)syntax;
    return SEQUENCE(parts.at[0], parts.at[1], SPACE, layout_align(parts.at[2]));
}

/* (a: t) */
static const TextLayout *style_named_domain(const SyntaxNode *syntax, Layouts parts)
{
    (void)syntax;
    return SPACED(touching(TAKE(parts, 3)), touching(DROP(parts, 3)));
}

/*   #a
 * | #b */
static const TextLayout *style_sum(const SyntaxNode *syntax, Layouts parts)
{
    bool broken = spans_lines(syntax, syntax);
    Layouts variants = LIST(Layouts, SEQUENCE(broken ? SEQUENCE(SPACE, SPACE) : NULL, parts.at[0]));
    for (int i = 1; i < parts.count; i += 2)
        PUSH(variants, SEQUENCE(layout_comments(syntax->parts.at[i + 1]->first),
                                spaced(SLICE(parts, i, i + 2))));
    return style_lines(syntax, variants);
}

/* a
 * -> b
 * -> c */
static const TextLayout *style_arrow(const SyntaxNode *syntax, Layouts parts)
{
    if (LAST(syntax->parts)->kind != SYNTAX_ARROW)
        return style_ascription(syntax, parts);
    return SEQUENCE(parts.at[0], break_within(syntax), spaced(DROP(parts, 1)));
}

/* ---- Patterns ---- */

/* (p: { a: t
 *     }
 * ) */
static const TextLayout *style_pattern_parentheses(const SyntaxNode *syntax, Layouts parts)
{
    return SEQUENCE(parts.at[0], layout_align(parts.at[1]),
                    spans_lines(syntax, syntax) ? NEWLINE : NULL, parts.at[2]);
}

/* ---- Terms ---- */

/* , a =
 *     x */
static const TextLayout *style_field(const SyntaxNode *syntax, Layouts parts)
{
    return layout_nest(style_hanging(syntax, parts));
}

/* They break only before a comma that starts a line already. */
static const TextLayout *style_subscripts(const SyntaxNode *syntax, Layouts parts)
{
    Layouts pieces = TAKE(parts, 2);
    for (int i = 2; i + 1 < parts.count; i += 2) {
        const SyntaxNode *comma = syntax->parts.at[i];
        bool starts_line =
            syntax->parts.at[i - 1]->last->location.line < comma->first->location.line;
        PUSH(pieces, starts_line ? SEQUENCE(NEWLINE, parts.at[i]) : SEQUENCE(parts.at[i], SPACE));
        PUSH(pieces, parts.at[i + 1]);
    }
    return SEQUENCE(touching(pieces), LAST(parts));
}

/* (+ x), (x +) and (.a) */
static const TextLayout *style_section(const SyntaxNode *syntax, Layouts parts)
{
    const TextLayout *separator = syntax_is(syntax->parts.at[1], ".") ? NULL : SPACE;
    return SEQUENCE(parts.at[0], layout_join(SLICE(parts, 1, parts.count - 1), separator),
                    LAST(parts));
}

/* f a        f a (\x ->
 *   b               y)
 * A function's arguments are broken only if they start on different lines. */
static const TextLayout *style_application(const SyntaxNode *syntax, Layouts parts)
{
    int first_line = syntax->parts.at[1]->first->location.line;
    bool broken = syntax->first->kind == TOKEN_CONSTRUCTOR
                      ? spans_lines(syntax, syntax)
                      : first_line != LAST(syntax->parts)->first->location.line;
    return broken ? SPACED(parts.at[0], stacked(DROP(parts, 1), NEWLINE)) : spaced(parts);
}

/* a with x = 1
 *   with y = 2 */
static const TextLayout *style_update(const SyntaxNode *syntax, Layouts parts)
{
    return SPACED(parts.at[0], stacked(DROP(parts, 1), break_within(syntax)));
}

/* if a
 * then b
 * else if c
 * then d
 * else e */
static const TextLayout *style_if(const SyntaxNode *syntax, Layouts parts)
{
    bool is_chain = LAST(syntax->parts)->kind == SYNTAX_IF;
    Layouts clauses =
        LIST(Layouts, spaced(TAKE(parts, 2)), SPACED(parts.at[2], layout_align(parts.at[3])),
             SPACED(parts.at[4], is_chain ? parts.at[5] : layout_align(parts.at[5])));
    return style_lines(syntax, clauses);
}

/* match x
 * case a -> b
 * case c -> d */
static const TextLayout *style_match(const SyntaxNode *syntax, Layouts parts)
{
    return style_lines(syntax, CONCAT(LIST(Layouts, spaced(TAKE(parts, 2))), DROP(parts, 2)));
}

/* \x y ->
 *   z */
static const TextLayout *style_lambda(const SyntaxNode *syntax, Layouts parts)
{
    return SEQUENCE(parts.at[0], style_hanging(syntax, DROP(parts, 1)));
}

/* let a = b
 * let c = d
 * in e */
static const TextLayout *style_let(const SyntaxNode *syntax, Layouts parts)
{
    const TextLayout *rest = LAST(parts);
    if (syntax_is(syntax->parts.at[2], "in"))
        rest = SEQUENCE(layout_comments(LAST(syntax->parts)->first), parts.at[2], SPACE,
                        layout_align(rest));
    return SEQUENCE(spaced(TAKE(parts, 2)), break_within(syntax), rest);
}

/* [n][m] p =
 *   x */
static const TextLayout *style_binding(const SyntaxNode *syntax, Layouts parts)
{
    if (syntax->parts.at[0]->kind != SYNTAX_PARAMETERS)
        return style_hanging(syntax, parts);
    return SPACED(touching(part_layouts(syntax->parts.at[0])),
                  last_hanging(DROP(parts, 1), break_among(syntax, 1, parts.count)));
}

/* f x y: t =
 *   z
 * It is broken only if its value is. */
static const TextLayout *style_function_binding(const SyntaxNode *syntax, Layouts parts)
{
    int annotation = syntax_find(syntax, SYNTAX_ANNOTATION), equals = parts.count - 2;
    const TextLayout *head = annotation < 0
                                 ? spaced(TAKE(parts, equals))
                                 : SEQUENCE(spaced(TAKE(parts, annotation)), parts.at[annotation]);
    return hanging(SPACED(head, parts.at[equals]), break_within(LAST(syntax->parts)), LAST(parts));
}

/* loop x = a         loop x for i < n do
 * for i < n do         b
 *   b */
static const TextLayout *style_loop(const SyntaxNode *syntax, Layouts parts)
{
    const SyntaxNode *state = syntax->parts.at[1], *form = syntax->parts.at[2];
    const TextLayout *rest = style_hanging(syntax, DROP(parts, 2));
    if (state->kind == SYNTAX_BINDING)
        return SEQUENCE(parts.at[0], SPACE, layout_align(parts.at[1]), break_within(syntax), rest);
    bool is_over_array = form->parts.count > 2 && syntax_is(form->parts.at[2], "in");
    return SEQUENCE(spaced(TAKE(parts, 2)),
                    break_across(state, is_over_array ? form->parts.at[1] : form), rest);
}

/* ---- The table ---- */

/* Comments wait for a phrase that admits them, so one before a comma goes after it. */
static const struct {
    StyleRule *rule;
    bool admits_comments;
} STYLES[SYNTAX_KIND_COUNT] = {
    [SYNTAX_NAME] = {style_touching, true},
    [SYNTAX_ATOM] = {style_touching, true},
    [SYNTAX_ATTRIBUTE] = {style_touching},
    [SYNTAX_PARAMETER] = {style_touching, true},
    [SYNTAX_PARAMETERS] = {style_spaced},
    [SYNTAX_PATTERNS] = {style_spaced},
    [SYNTAX_ANNOTATION] = {style_spaced},
    [SYNTAX_TUPLE] = {style_tuple, true},
    [SYNTAX_RECORD] = {style_record, true},

    [SYNTAX_TYPE_NAME] = {style_spaced, true},
    [SYNTAX_TYPE_PARENTHESES] = {style_touching, true},
    [SYNTAX_SIZE] = {style_touching},
    [SYNTAX_PREFIXED_TYPE] = {style_touching, true},
    [SYNTAX_EXISTENTIAL] = {style_existential, true},
    [SYNTAX_FIELD_TYPE] = {style_field_type},
    [SYNTAX_SUM] = {style_sum, true},
    [SYNTAX_VARIANT] = {style_spaced},
    [SYNTAX_ARROW] = {style_arrow, true},
    [SYNTAX_NAMED_DOMAIN] = {style_named_domain, true},

    [SYNTAX_PATTERN_PARENTHESES] = {style_pattern_parentheses, true},
    [SYNTAX_TUPLE_PATTERN] = {style_record, true},
    [SYNTAX_FIELD_PATTERN] = {style_hanging, true},
    [SYNTAX_CONSTRUCTOR_PATTERN] = {style_lines, true},
    [SYNTAX_ASCRIBED_PATTERN] = {style_touching, true},
    [SYNTAX_ATTRIBUTED_PATTERN] = {style_spaced, true},

    [SYNTAX_PARENTHESES] = {style_parentheses, true},
    [SYNTAX_ARRAY] = {style_tuple, true},
    [SYNTAX_FIELD] = {style_field, true},
    [SYNTAX_SUFFIXED] = {style_touching, true},
    [SYNTAX_SUBSCRIPTS] = {style_subscripts},
    [SYNTAX_SLICE] = {style_touching},
    [SYNTAX_SECTION] = {style_section, true},
    [SYNTAX_APPLICATION] = {style_application, true},
    [SYNTAX_NEGATION] = {style_touching, true},
    [SYNTAX_INFIX] = {style_infix, true},
    [SYNTAX_RANGE] = {style_touching, true},
    [SYNTAX_ASCRIPTION] = {style_ascription, true},
    [SYNTAX_UPDATE] = {style_update, true},
    [SYNTAX_WITH] = {style_spaced},
    [SYNTAX_ATTRIBUTED] = {style_last_below, true},
    [SYNTAX_ASSERT] = {style_last_below, true},
    [SYNTAX_IF] = {style_if, true},
    [SYNTAX_MATCH] = {style_match, true},
    [SYNTAX_CASE] = {style_hanging, true},
    [SYNTAX_LAMBDA] = {style_lambda, true},
    [SYNTAX_LET] = {style_let, true},
    [SYNTAX_BINDING] = {style_binding},
    [SYNTAX_UPDATE_BINDING] = {style_function_binding},
    [SYNTAX_FUNCTION_BINDING] = {style_function_binding},
    [SYNTAX_LOOP] = {style_loop, true},
    [SYNTAX_LOOP_FORM] = {style_spaced},

    [SYNTAX_MEMBERS] = {style_members, true},
    [SYNTAX_REFINEMENT] = {style_lines, true},
    [SYNTAX_SIGNATURE_ARROW] = {style_signature_arrow, true},
    [SYNTAX_IMPORT] = {style_spaced, true},
    [SYNTAX_MODULE_PARENTHESES] = {style_module_parentheses, true},
    [SYNTAX_MODULE_APPLICATION] = {style_spaced, true},
    [SYNTAX_MODULE_ASCRIPTION] = {style_module_ascription, true},
    [SYNTAX_MODULE_LAMBDA] = {style_module_lambda, true},

    [SYNTAX_FILE] = {style_file},
    [SYNTAX_MEMBER] = {style_member, true},
    [SYNTAX_DEFINITION] = {style_definition, true},
    [SYNTAX_VALUE_SPEC] = {style_hanging, true},
    [SYNTAX_TYPE_DECLARATION] = {style_type_declaration, true},
    [SYNTAX_MODULE] = {style_module, true},
    [SYNTAX_MODULE_SPEC] = {style_module_spec, true},
    [SYNTAX_MODULE_TYPE] = {style_module_type, true},
    [SYNTAX_OPEN] = {style_spaced, true},
};

const TextLayout *syntax_layout(const SyntaxNode *syntax)
{
    if (syntax->kind == SYNTAX_TOKEN)
        return layout_token(syntax->first);
    const TextLayout *layout = STYLES[syntax->kind].rule(syntax, part_layouts(syntax));
    return STYLES[syntax->kind].admits_comments ? SEQUENCE(layout_comments(syntax->first), layout)
                                                : layout;
}
