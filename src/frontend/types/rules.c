/* The rules of the language that need only look at a typed term. */
#include "frontend/types/steps.h"

#include <math.h>

typedef struct {
    const Definition *global;
    bool warnings;
} Inspector;

/* ---- Literals ---- */

static bool fits(AstNumeral numeral, Primitive primitive)
{
    if (primitive == PRIMITIVE_F16)
        return numeral.real < 65520;
    if (ONLY(primitive) & FLOAT_TYPES)
        return !isinf(primitive == PRIMITIVE_F32 ? (float)numeral.real : numeral.real);
    bool is_signed = ONLY(primitive) & SIGNED_TYPES;
    int bits = 8 << (primitive - (is_signed ? PRIMITIVE_I8 : PRIMITIVE_U8));
    uint64_t largest = UINT64_MAX >> (64 - bits + is_signed);
    if (numeral.negative)
        largest = is_signed ? largest + 1 : 0;
    return !numeral.huge && numeral.magnitude <= largest;
}

/* As in 255i8 and -1u8, which spell bits. */
static bool fits_without_sign(AstNumeral numeral, Primitive primitive)
{
    numeral.negative = false;
    int to_unsigned = ONLY(primitive) & SIGNED_TYPES ? PRIMITIVE_U8 - PRIMITIVE_I8 : 0;
    return fits(numeral, (Primitive)(primitive + to_unsigned));
}

/* The language lets a literal with a suffix overflow. */
static void check_literal(const AstTerm *literal)
{
    static const char COMPLAINT[] = "this number is outside the range of `%s`";
    Primitive primitive = ty_resolve(literal->ty)->primitive;
    if (literal->numeral.types != ONLY(primitive) && !fits(literal->numeral, primitive))
        user_error(literal->location, COMPLAINT, PRIMITIVE_NAMES[primitive]);
    if (primitive != PRIMITIVE_BOOL && !fits_without_sign(literal->numeral, primitive))
        warn(literal->location, COMPLAINT, PRIMITIVE_NAMES[primitive]);
}

static void check_literals_in(const Pattern *pattern)
{
    if (pattern->kind == PATTERN_LITERAL)
        check_literal(pattern->literal);
    EACH (part, pattern->parts)
        check_literals_in(part);
}

/* ---- Recursion ---- */

static bool is_self(const Inspector *inspector, const AstTerm *term)
{
    return term->kind == TERM_NAME && term->name.symbol == inspector->global->symbol;
}

/* Whether the term only puts together again what the pattern took apart. */
static bool is_unchanged(const AstTerm *argument, const Pattern *pattern)
{
    if (!ty_holds_function(pattern->ty, true))
        return true;
    if (pattern->kind == PATTERN_ASCRIBE)
        return is_unchanged(argument, pattern->parts.at[0]);
    if (pattern->kind == PATTERN_NAME)
        return argument->kind == TERM_NAME && argument->name.symbol == pattern->symbol;
    if (pattern->kind != PATTERN_RECORD || argument->kind != TERM_RECORD)
        return false;
    EACH_INDEX (i, pattern->parts)
        if (!is_unchanged(argument->parts.at[labels_find(argument->labels, pattern->labels.at[i])],
                          pattern->parts.at[i]))
            return false;
    return true;
}

/* Every function must be known at compile time, so recursion cannot make new ones. */
static void check_recursive_use(const Definition *function, const AstTerm *use, AstTerms arguments)
{
    EACH_INDEX (i, function->patterns) {
        const Pattern *pattern = function->patterns.at[i];
        if (!ty_holds_function(pattern->ty, true))
            continue;
        if (arguments.count < function->patterns.count)
            user_error(
                use->location,
                "`%s` takes a function, so it must give itself all of its %d arguments at once",
                function->name, function->patterns.count);
        if (!is_unchanged(arguments.at[i], pattern))
            user_error_with(arguments.at[i]->location,
                            detail_note(pattern->location, "this is the parameter"),
                            "a recursive call must pass on a functional parameter unchanged");
    }
}

static bool short_circuits(const AstTerm *term)
{
    const AstTerm *head = term->parts.at[0];
    return head->kind == TERM_NAME && head->name.symbol->kind == SYMBOL_OPERATOR &&
           (head->name.symbol->builtin == OPERATOR_AND ||
            head->name.symbol->builtin == OPERATOR_OR);
}

/* For each operand of the prelude's pipes and compositions: how many arguments the operator must
 * have before it applies that operand, or 0 if it never does. */
static int applies_operand_at(const AstTerm *head, int operand)
{
    static const struct {
        const char *name;
        int at[2];
    } PIPES[] = {{"|>", {0, 2}}, {"<|", {2, 0}}, {">->", {3, 3}}, {"<-<", {3, 3}}};
    if (head->kind != TERM_NAME || !location_in_prelude(head->name.symbol->location) || operand > 1)
        return 0;
    for (int i = 0; i < COUNT_OF(PIPES); i++)
        if (string_equal(head->name.symbol->text, PIPES[i].name))
            return PIPES[i].at[operand];
    return 0;
}

/* For each name that leads to the function on every path, by symbol: how many arguments that takes.
 */
typedef IdMap Callers;

/* Whether the term, once it is given that many more arguments, calls the function on every path. */
static bool always_calls(Callers *callers, const AstTerm *term, int given);

static bool application_always_calls(Callers *callers, const AstTerm *term, int given)
{
    const AstTerm *head = term->parts.at[0];
    AstTerms arguments = short_circuits(term) ? SLICE(term->parts, 1, 2) : DROP(term->parts, 1);
    given += term->parts.count - 1;
    bool calls = always_calls(callers, head, given);
    EACH_INDEX (i, arguments) {
        int at = applies_operand_at(head, i);
        calls = calls || always_calls(callers, arguments.at[i],
                                      at > 0 && given >= at ? 1 + (at == 2) * (given - at) : 0);
    }
    return calls;
}

static void note_caller(Callers *callers, const Symbol *name, const Definition *function)
{
    if (always_calls(callers, function->body, 0))
        id_map_put(callers, name->id, &function->patterns.count);
}

/* Whether its value is that of its last part. */
static bool ends_in_value(const AstTerm *term)
{
    return term->kind == TERM_LET || term->kind == TERM_LET_FUNCTION || term->kind == TERM_ASSERT ||
           term->kind == TERM_ASCRIBE || term->kind == TERM_ATTRIBUTE;
}

static bool always_calls(Callers *callers, const AstTerm *term, int given)
{
    AstTerms certain = term->parts;
    bool in_every_arm = term->kind == TERM_IF || term->kind == TERM_MATCH;
    if (term->kind == TERM_NAME) {
        const int *arity = id_map_get(callers, term->name.symbol->id);
        return arity && given >= *arity;
    }
    if (term->kind == TERM_APPLY)
        return application_always_calls(callers, term, given);
    if (term->kind == TERM_LAMBDA)
        return given >= term->function->patterns.count &&
               always_calls(callers, term->function->body, 0);
    if (term->kind == TERM_LET_FUNCTION)
        note_caller(callers, term->function->symbol, term->function);
    if (term->kind == TERM_LET && term->let.pattern->kind == PATTERN_NAME &&
        certain.at[0]->kind == TERM_LAMBDA)
        note_caller(callers, term->let.pattern->symbol, certain.at[0]->function);
    if (in_every_arm || term->kind == TERM_LOOP)
        certain = TAKE(certain, in_every_arm ? 1 : 2);
    EACH_INDEX (i, certain)
        if (always_calls(callers, certain.at[i],
                         ends_in_value(term) && i == certain.count - 1 ? given : 0))
            return true;
    EACH (arm, DROP(term->parts, certain.count))
        in_every_arm = in_every_arm && always_calls(callers, arm, given);
    return in_every_arm;
}

bool definition_is_endless(const Definition *definition)
{
    Callers callers = {0};
    id_map_put(&callers, definition->symbol->id, &definition->patterns.count);
    return definition->recursive && always_calls(&callers, definition->body, 0);
}

/* ---- Terms ---- */

static void inspect(const Inspector *inspector, const AstTerm *term);

static void inspect_function(const Inspector *inspector, const Definition *function)
{
    EACH (pattern, function->patterns)
        coverage_check_irrefutable(pattern);
    inspect(inspector, function->body);
}

static void inspect_name(const Inspector *inspector, const AstTerm *term)
{
    const Symbol *symbol = term->name.symbol;
    if (is_self(inspector, term))
        check_recursive_use(inspector->global, term, (AstTerms){0});
    if (inspector->warnings && symbol->kind == SYMBOL_OPERATOR &&
        !operator_operands(symbol->builtin) && ty_holds_array(term->name.arguments.at[0]))
        warn(term->location, "comparing arrays with `%s` is deprecated; compare their elements",
             symbol->text);
}

static void inspect(const Inspector *inspector, const AstTerm *term)
{
    AstTerms parts = term->parts;
    switch (term->kind) {
    case TERM_LITERAL:
        return check_literal(term);
    case TERM_HOLE:
        if (inspector->warnings)
            warn(term->location,
                 "this hole has the type `%s`, and the program fails if it gets here",
                 ty_text(term->ty));
        return;
    case TERM_NAME:
        return inspect_name(inspector, term);
    case TERM_APPLY:
        if (is_self(inspector, parts.at[0])) {
            parts = DROP(parts, 1);
            check_recursive_use(inspector->global, term, parts);
        }
        break;
    case TERM_MATCH:
        EACH (pattern, term->cases)
            check_literals_in(pattern);
        coverage_check_match(term);
        break;
    case TERM_LET:
        coverage_check_irrefutable(term->let.pattern);
        break;
    case TERM_LOOP:
        coverage_check_irrefutable(term->loop.state);
        if (term->loop.element)
            coverage_check_irrefutable(term->loop.element);
        break;
    case TERM_LET_FUNCTION:
    case TERM_LAMBDA:
        inspect_function(inspector, term->function);
        break;
    default:
        break;
    }
    EACH (part, parts)
        inspect(inspector, part);
}

void rules_check(const Definition *definition, bool warnings)
{
    if (definition->recursive && ty_holds_function(definition->result_ty, true))
        user_error_with(definition->location, detail_hint("give it more parameters instead"),
                        "`%s` is recursive, so its result cannot hold a function",
                        definition->name);

    Inspector inspector = {definition, warnings};
    inspect_function(&inspector, definition);
    if (warnings && definition_is_endless(definition))
        warn(definition->own_name, "`%s` always calls itself, and so never returns",
             definition->name);
}

/* ---- Entry points ---- */

void entry_point_check(const Definition *definition)
{
    Tys inputs = {0};
    Ty *ty = ty_body(definition->ty);
    for (; ty->kind == TY_FUNCTION; ty = ty_body(ty->parts.at[1]))
        PUSH(inputs, ty->parts.at[0]);
    Ty *input = ty_tuple(inputs);
    Details details = detail_fact("its type", ty_text(definition->ty));
    EACH (parameter, definition->parameters) {
        if (!parameter.is_size)
            user_error_with(definition->location, details, "an entry point cannot be polymorphic");
        if (!ty_witnesses(input, parameter.size))
            user_error_with(definition->location, details,
                            "an entry point must read each size parameter off an array that it is "
                            "given, but no array has the size `%s`",
                            parameter.text);
    }
    if (ty_holds_function(input, true) || ty_holds_function(ty, true))
        user_error_with(definition->location, details,
                        "an entry point can neither take nor return a function");
}
