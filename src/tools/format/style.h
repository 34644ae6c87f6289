/* The style: a rule for each kind of phrase, which puts spaces and line breaks between its parts.
 *
 * The author decides where the lines break. A phrase that was written on one line stays so, however
 * long it is. One that spans lines is *broken*: it has a line break at each place that its rule
 * offers. Every rule uses each of its parts once and in order, so only white space can change. */
#pragma once

#include "tools/format/layout.h"

const TextLayout *syntax_layout(const SyntaxNode *syntax);

/* ---- What the files of rules share ---- */

/* It is given the layouts of the phrase's parts. */
typedef const TextLayout *StyleRule(const SyntaxNode *syntax, Layouts parts);

Layouts part_layouts(const SyntaxNode *syntax);

bool spans_lines(const SyntaxNode *first, const SyntaxNode *last);

/* A newline if the text from the one to the other spans lines, and otherwise a space. */
const TextLayout *break_across(const SyntaxNode *first, const SyntaxNode *last);
const TextLayout *break_within(const SyntaxNode *syntax);

/* Likewise for the parts from `begin` up to `end`. */
const TextLayout *break_among(const SyntaxNode *syntax, int begin, int end);

const TextLayout *touching(Layouts parts);
const TextLayout *spaced(Layouts parts);
#define SPACED(...) spaced(LIST(Layouts, __VA_ARGS__))

/* Each below the first, if `separator` is a newline. */
const TextLayout *stacked(Layouts parts, const TextLayout *separator);

/* The head, and then the body beside it or indented below it. */
const TextLayout *hanging(const TextLayout *head, const TextLayout *separator,
                          const TextLayout *body);

/* The last part hangs from the others, which are spaced. */
const TextLayout *last_hanging(Layouts parts, const TextLayout *separator);

/* In style_of_declarations.c. */
StyleRule style_file, style_members, style_member, style_definition;
StyleRule style_type_declaration, style_module, style_module_spec, style_module_type;
StyleRule style_signature_arrow, style_module_parentheses;
StyleRule style_module_ascription, style_module_lambda;
