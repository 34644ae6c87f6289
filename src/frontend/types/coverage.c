/* Whether patterns match every value. The cases form a matrix, which is split by the constructors
 * of its first column until no column or no row is left (Maranget, "Warnings for pattern matching",
 * 2007). */
#include "frontend/types/steps.h"

/* A null pattern matches anything. */
typedef VEC(Patterns) Matrix;

static const Pattern *core(const Pattern *pattern)
{
    while (pattern && pattern->kind == PATTERN_ASCRIBE)
        pattern = pattern->parts.at[0];
    return pattern && (pattern->kind == PATTERN_WILDCARD || pattern->kind == PATTERN_NAME)
               ? NULL
               : pattern;
}

/* One of the forms that the values of a type have. */
typedef struct {
    Ty *ty;
    const char *label; /* null for a record */
    Tys parts;
} ValueForm;

typedef VEC(ValueForm) ValueForms;

/* None, if patterns cannot list them all. */
static ValueForms forms_of(Ty *ty)
{
    ValueForms forms = {0};
    if (ty_is_primitive(ty, PRIMITIVE_BOOL))
        return LIST(ValueForms, {ty, "false"}, {ty, "true"});
    if (ty->kind == TY_RECORD)
        return LIST(ValueForms, {ty, NULL, ty->parts});
    if (ty->kind == TY_SUM)
        EACH_INDEX (i, ty->parts)
            PUSH(forms, {ty, ty->labels.at[i], ty_body(ty->parts.at[i])->parts});
    return forms;
}

static bool has_form(const Pattern *pattern, ValueForm form)
{
    if (pattern->kind == PATTERN_LITERAL)
        return string_equal(form.label, pattern->literal->numeral.magnitude ? "true" : "false");
    return !form.label || string_equal(form.label, pattern->text);
}

static Patterns parts_in(const Pattern *pattern, ValueForm form)
{
    if (!pattern)
        return ZEROED(Patterns, form.parts.count);
    if (pattern->kind != PATTERN_RECORD)
        return pattern->parts;
    Patterns parts = {0};
    EACH (label, form.ty->labels)
        PUSH(parts, pattern->parts.at[labels_find(pattern->labels, label)]);
    return parts;
}

/* The rows that admit the form, with its parts in the place of their first column. Without a form,
 * the rows that admit anything. */
static Matrix specialise(Matrix rows, ValueForm form)
{
    Matrix result = {0};
    EACH (row, rows) {
        const Pattern *first = core(row.at[0]);
        if (!first || (form.ty && has_form(first, form)))
            PUSH(result, CONCAT(parts_in(first, form), DROP(row, 1)));
    }
    return result;
}

static const char *example_text(ValueForm form, Strings parts)
{
    if (form.ty->kind == TY_PRIMITIVE)
        return form.label;
    if (ty_is_tuple(form.ty))
        return format("(%s)", string_join(parts, ", "));
    Strings texts = {0};
    EACH_INDEX (i, parts) {
        const char *part = parts.at[i];
        bool has_payload = *part == '#' && string_split(part, " ").count > 1;
        PUSH(texts, !form.label   ? format("%s = %s", form.ty->labels.at[i], part)
                    : has_payload ? format(" (%s)", part)
                                  : format(" %s", part));
    }
    return form.label ? format("#%s%s", form.label, string_join(texts, ""))
                      : format("{%s}", string_join(texts, ", "));
}

static bool is_mentioned(Matrix rows, ValueForm form)
{
    EACH (row, rows)
        if (core(row.at[0]) && (!form.ty || has_form(core(row.at[0]), form)))
            return true;
    return false;
}

static bool admits_everything(Patterns row)
{
    EACH (pattern, row)
        if (core(pattern))
            return false;
    return true;
}

/* Whether there are values of these types that no row matches. If so, `example` has one for each.
 */
static bool find_gap(Matrix rows, Tys types, Strings *example)
{
    EACH (row, rows)
        if (admits_everything(row))
            return false;
    if (types.count == 0)
        return true;
    ValueForms forms =
        is_mentioned(rows, (ValueForm){0}) ? forms_of(ty_body(types.at[0])) : (ValueForms){0};
    EACH (form, forms)
        if (!is_mentioned(rows, form))
            forms = LIST(ValueForms, form);
    if (forms.count == 0 && find_gap(specialise(rows, (ValueForm){0}), DROP(types, 1), example)) {
        *example = CONCAT(LIST(Strings, "_"), *example);
        return true;
    }
    EACH (form, forms) {
        if (find_gap(specialise(rows, form), CONCAT(form.parts, DROP(types, 1)), example)) {
            const char *text = example_text(form, TAKE(*example, form.parts.count));
            *example = CONCAT(LIST(Strings, text), DROP(*example, form.parts.count));
            return true;
        }
    }
    return false;
}

/* A value that none of the cases matches, or null. */
static const char *missing_case(Patterns cases)
{
    Matrix rows = {0};
    EACH_INDEX (i, cases)
        PUSH(rows, SLICE(cases, i, i + 1));
    Strings example = {0};
    return find_gap(rows, LIST(Tys, cases.at[0]->ty), &example) ? example.at[0] : NULL;
}

void coverage_check_match(const AstTerm *match)
{
    const char *missing = missing_case(match->cases);
    if (missing)
        user_error(match->location, "this match has no case for `%s`", missing);
}

static bool has_tests(const Pattern *pattern)
{
    EACH (part, pattern->parts)
        if (has_tests(part))
            return true;
    return pattern->kind == PATTERN_LITERAL || pattern->kind == PATTERN_CONSTRUCT;
}

void coverage_check_irrefutable(Pattern *pattern)
{
    if (has_tests(pattern) && missing_case(LIST(Patterns, pattern)))
        user_error_with(pattern->location,
                        detail_hint("use `match`, with a case for the other values"),
                        "this pattern does not match every value of its type");
}
