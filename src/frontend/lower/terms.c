/* Lowers patterns and terms by partial evaluation. Records and functions exist only while
 * compiling, and computing with numbers and arrays emits statements in A-normal form:
 *
 *     let p = {x = a + 1, y = b}  =>  let t = add(a, 1)
 *     in p.x * p.y                    let u = mul(t, b)
 */
#include "frontend/lower/lower.h"
#include "ir/tunable.h"

#include <ctype.h>
#include <string.h>

AstLowering lowering_new(Output *output, Location location)
{
    Builder *builder = NEW(Builder, output->lore, .location = location);
    builder->attributes = output->options.fast_math ? ATTRIBUTE_FAST_MATH : 0;
    builder->attributes |= output->options.debug_nans ? ATTRIBUTE_DEBUG_NANS : 0;
    return (AstLowering){output, builder, .finished = &output->functions};
}

const char *plain_name(const char *name)
{
    if (!isalpha((unsigned char)*name))
        name = *name == '_' ? format("v%s", name) : "operator";
    char *plain = string_copy(name, strlen(name));
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return plain;
}

int label_position(const Frame *frame, Ty *ty, const char *label)
{
    return strings_find(typed_resolve((Typed){ty, frame}).ty->labels, label);
}

Operand sum_tag(int position, int constructors)
{
    return operand_integer(constructors <= 256 ? PRIM_I8 : PRIM_I32, position);
}

/* ---- Patterns ---- */

static void suggest_names(const Staged *value, const char *name)
{
    if (value->kind == STAGED_LEAF && value->operand.var && !value->operand.var->name)
        operand_suggest_name(value->operand, plain_name(name));
    EACH (part, value->parts)
        suggest_names(part, name);
}

const Staged *pattern_part(const Frame *frame, const Pattern *pattern, const Staged *value, int i)
{
    if (pattern->kind == PATTERN_RECORD)
        return value->parts.at[label_position(frame, pattern->ty, pattern->labels.at[i])];
    if (pattern->kind == PATTERN_CONSTRUCT)
        return value->parts.at[1 + label_position(frame, pattern->ty, pattern->text)]->parts.at[i];
    return value;
}

static void bind_names(Frame *frame, const Pattern *pattern, const Staged *value)
{
    if (pattern->kind == PATTERN_NAME) {
        frame_bind(frame, pattern->symbol, value);
        if (!location_in_prelude(pattern->location))
            suggest_names(value, pattern->text);
    }
    EACH_INDEX (i, pattern->parts)
        bind_names(frame, pattern->parts.at[i], pattern_part(frame, pattern, value, i));
}

void bind_pattern(const AstLowering *l, Frame *frame, const Pattern *pattern, const Staged *value)
{
    bind_names(frame, pattern, value);
    bind_extents(l, frame, pattern->ty, value);
}

/* ---- Attributes ---- */

unsigned attribute_bit(const char *text)
{
    /* The others are the compiler's own, and some state facts that it then relies on. */
    enum {
        IN_SOURCE = ATTRIBUTES_OF_ORDER | ATTRIBUTE_UNROLL | ATTRIBUTE_INLINE | ATTRIBUTE_NOINLINE |
                    ATTRIBUTE_REPEATABLE | ATTRIBUTE_FAST_MATH | ATTRIBUTE_DEBUG_NANS
    };
    static const struct {
        const char *text;
        unsigned bits;
    } VERSIONS[] = {{"flattening(no_outer)", ATTRIBUTE_NO_OUTER},
                    {"flattening(no_intra)", ATTRIBUTE_NO_BLOCKS},
                    {"flattening(only_inner)", ATTRIBUTE_NO_OUTER | ATTRIBUTE_NO_BLOCKS},
                    {"flattening(only_intra)", ATTRIBUTE_BY_BLOCKS},
                    {"flattening(sequentialise_nonuniform)", ATTRIBUTE_NO_RAGGED}};
    for (int i = 0; i < COUNT_OF(VERSIONS); i++)
        if (string_ends_with(text,
                             VERSIONS[i].text)) /* or `incremental_flattening`, its old name */
            return VERSIONS[i].bits;
    for (int i = 0; ATTRIBUTE_NAMES[i]; i++)
        if (string_equal(text, ATTRIBUTE_NAMES[i]))
            return 1U << i & IN_SOURCE;
    return 0;
}

const Staged *lower_definition_body(AstLowering *l, Frame *frame, const Definition *definition)
{
    unsigned outer = l->b->attributes;
    EACH (attribute, definition->attributes)
        l->b->attributes |= attribute_bit(attribute) & (ATTRIBUTE_FAST_MATH | ATTRIBUTE_DEBUG_NANS);
    if (definition->patterns.count == 0 && location_in_prelude(definition->location))
        l->b->attributes &= ~ATTRIBUTES_OF_NANS; /* it makes `inf` on purpose */
    const Staged *value = lower_term(l, frame, definition->body);
    l->b->attributes = outer;
    return value;
}

/* Only the shape of what the leaf was remains in use. */
static Operand forget(AstLowering *l, Operand leaf, bool zeroed)
{
    Type type = operand_type(leaf);
    Operand zero = operand_integer(type.prim, 0);
    if (type.kind != KIND_ARRAY)
        return type.kind == KIND_NUMBER ? zero : leaf;
    Operands certificates = {0};
    EACH (size, type.shape)
        APPEND(certificates, guard_size(l, size));
    Exp exp = zeroed ? (Exp){EXP_REPLICATE, .replicate = {type.shape, zero}}
                     : (Exp){EXP_SCRATCH, .scratch = {type.prim, type.shape}};
    return emit_certified(l->b, certificates, exp).at[0];
}

/* Of `trace(tag)` the tag, and of `trace` its place; null for any other attribute. */
static const char *trace_label(const AstTerm *term)
{
    if (!string_starts_with(term->text, "trace("))
        return string_equal(term->text, "trace") ? location_text(term->location) : NULL;
    const char *tag = term->text + strlen("trace(");
    return string_copy(tag, strlen(tag) - 1);
}

/* Each number or array in the value gets a line. */
static const Staged *lower_trace(AstLowering *l, Typed type, const Staged *value, const char *label)
{
    if (staged_contains(value, STAGED_FUNCTION) || staged_contains(value, STAGED_ACCUMULATOR)) {
        warn(l->b->location, "this cannot be traced, as it holds a function or an accumulator");
        return value;
    }
    Layout layout = typed_layout(l, type);
    Operands leaves = staged_leaves(clear_blanks(l->b, value));
    EACH_INDEX (i, leaves) {
        Primitive primitive = layout.slots.at[i].primitive;
        if (primitive == PRIMITIVE_COUNT)
            continue;
        Traced traced = {leaves.at[i], leaves.count > 1 ? format("%s #%d", label, i) : label,
                         PRIMITIVE_NAMES[primitive], ""};
        leaves.at[i] = emit_value(l->b, (Exp){EXP_TRACE, .trace = traced});
    }
    return staged_like(value, leaves);
}

/* #[param(name)]: what the user has set, or else the value. */
static Operand overridable(AstLowering *l, const char *attribute, Operand value)
{
    const char *name = attribute + strlen("param(");
    Builder constants = {l->b->lore, l->output->constants, l->b->location};
    Operand setting = emit_value(
        &constants, exp_op(&op_setting, &(Setting){string_copy(name, strlen(name) - 1)}));
    l->output->constants = constants.stms;
    var_set_add(&l->output->constant_vars, setting.var);
    return emit_select(l->b, emit_binary(l->b, SCALAR_LT, setting, operand_size(0)), value,
                       setting);
}

static const Staged *lower_attributed(AstLowering *l, Frame *frame, AstTerm *term)
{
    Checks checks = l->checks;
    unsigned outer = l->b->attributes;
    if (string_equal(term->text, "unsafe") && !l->output->options.safe)
        l->checks = CHECKS_DROPPED;
    else if (string_equal(term->text, "warn(safety_checks)") && checks == CHECKS_MADE)
        l->checks = CHECKS_REPORTED;
    else if (string_equal(term->text, "break"))
        lower_breakpoint(l);
    l->b->attributes |= attribute_bit(term->text);
    const Staged *value = lower_term(l, frame, term->parts.at[0]);
    l->checks = checks;
    l->b->attributes = outer;
    if (trace_label(term))
        return lower_trace(l, (Typed){term->ty, frame}, value, trace_label(term));

    Operands leaves = staged_leaves(value);
    EACH_SLOT (leaf, leaves) {
        if (string_equal(term->text, "opaque"))
            *leaf = emit_value(l->b, (Exp){EXP_OPAQUE, .opaque = {*leaf}});
        else if (string_starts_with(term->text, "param(") &&
                 type_equal(operand_type(*leaf), type_scalar(PRIM_I64)))
            *leaf = overridable(l, term->text, *leaf);
        else if (string_equal(term->text, "blank") || string_equal(term->text, "scratch"))
            *leaf = forget(l, *leaf, string_equal(term->text, "blank"));
    }
    return staged_like(value, leaves);
}

/* ---- Terms ---- */

static const Staged *lower_numeral(const Frame *frame, const AstTerm *term)
{
    Prim prim = primitive_prim(typed_primitive((Typed){term->ty, frame}));
    AstNumeral numeral = term->numeral;
    if (!prim_is_float(prim))
        return staged_leaf(operand_integer(prim, numeral_integer(numeral)));
    double real = numeral.negative ? -numeral.real : numeral.real;
    return staged_leaf(operand_constant(scalar_of_real(prim, real)));
}

static const Staged *lower_record(AstLowering *l, Frame *frame, AstTerm *term)
{
    if (term->parts.count == 0)
        return staged_leaf((Operand){0});
    Stageds fields = ZEROED(Stageds, term->parts.count);
    EACH_INDEX (i, term->parts)
        fields.at[label_position(frame, term->ty, term->labels.at[i])] =
            lower_term(l, frame, term->parts.at[i]);
    return staged_group(STAGED_RECORD, fields);
}

static const Staged *lower_construction(AstLowering *l, Frame *frame, AstTerm *term)
{
    Stageds payload = {0};
    EACH (part, term->parts)
        PUSH(payload, lower_term(l, frame, part));
    Typed sum = typed_resolve((Typed){term->ty, frame});
    int chosen = strings_find(sum.ty->labels, term->text);
    Stageds parts = LIST(Stageds, staged_leaf(sum_tag(chosen, sum.ty->parts.count)));
    EACH_INDEX (i, sum.ty->parts) {
        Typed other = typed_resolve(typed_part(sum, i));
        if (i == chosen || other.ty->parts.count == 0)
            PUSH(parts, staged_group(STAGED_RECORD, i == chosen ? payload : (Stageds){0}));
        else
            PUSH(parts, lower_blank(l, other));
    }
    return staged_group(STAGED_SUM, parts);
}

static const Staged *lower_projection(AstLowering *l, Frame *frame, AstTerm *term)
{
    AstTerm *record = term->parts.at[0];
    return lower_term(l, frame, record)->parts.at[label_position(frame, record->ty, term->text)];
}

/* The negation of a truth value is its complement. */
static const Staged *lower_unary(AstLowering *l, Frame *frame, AstTerm *term)
{
    Operand operand = lower_scalar(l, frame, term->parts.at[0]);
    bool complement = term->kind == TERM_NOT || operand_prim(operand) == PRIM_BOOL;
    return staged_leaf(emit_unary(l->b, complement ? SCALAR_NOT : SCALAR_NEG, operand));
}

static const Staged *lower_section(AstLowering *l, Frame *frame, AstTerm *term)
{
    Closure section = {CLOSURE_SECTION, {term->ty, frame}};
    section.right = lower_term(l, frame, term->parts.at[1]);
    section.function = lower_term(l, frame, term->parts.at[0]);
    return staged_function(section);
}

static const Staged *lower_coerce(AstLowering *l, Frame *frame, AstTerm *term)
{
    const Staged *value = lower_term(l, frame, term->parts.at[0]);
    bind_shapes(l, frame, term->ty, value);
    return lower_coercion(l, typed_layout(l, (Typed){term->ty, frame}), value, "This array",
                          &(Operands){0});
}

static const Staged *lower_let(AstLowering *l, Frame *frame, AstTerm *term)
{
    AstTerm *bound = term->parts.at[0];
    const Pattern *pattern = term->let.pattern;
    bind_pattern(l, frame, pattern, lower_term(l, frame, bound));
    bind_parameters(l, frame, term->let.sizes, pattern->ty, (Typed){bound->ty, frame},
                    (Stageds){0});
    return lower_term(l, frame, term->parts.at[1]);
}

static const Staged *close_over(const Frame *frame, const Definition *definition, Ty *ty)
{
    return staged_function(
        (Closure){CLOSURE_DEFINED, {ty, frame}, .definition = definition, .frame = frame});
}

static const Staged *lower_by_kind(AstLowering *l, Frame *frame, AstTerm *term)
{
    switch (term->kind) {
    case TERM_LITERAL:
        return lower_numeral(frame, term);
    case TERM_STRING:
        return lower_string(l, term->bytes);
    case TERM_NAME:
        return lower_name(l, frame, term);
    case TERM_HOLE:
        return lower_hole(l, (Typed){term->ty, frame}, l->b->location);
    case TERM_RECORD:
        return lower_record(l, frame, term);
    case TERM_ARRAY:
        return lower_array(l, frame, term);
    case TERM_CONSTRUCT:
        return lower_construction(l, frame, term);
    case TERM_PROJECT:
        return lower_projection(l, frame, term);
    case TERM_INDEX:
        return lower_index(l, frame, term);
    case TERM_UPDATE:
        return lower_update(l, frame, term);
    case TERM_RANGE:
        return lower_range(l, frame, term);
    case TERM_NEGATE:
    case TERM_NOT:
        return lower_unary(l, frame, term);
    case TERM_APPLY:
        return lower_application(l, frame, term);
    case TERM_SECTION:
        return lower_section(l, frame, term);
    case TERM_ASCRIBE:
        return lower_term(l, frame, term->parts.at[0]);
    case TERM_COERCE:
        return lower_coerce(l, frame, term);
    case TERM_ASSERT:
        return lower_assertion(l, frame, term);
    case TERM_ATTRIBUTE:
        return lower_attributed(l, frame, term);
    case TERM_IF:
        return lower_if(l, frame, term);
    case TERM_MATCH:
        return lower_match(l, frame, term);
    case TERM_LET:
        return lower_let(l, frame, term);
    case TERM_LET_FUNCTION:
        frame_bind(frame, term->function->symbol,
                   close_over(frame, term->function, term->function->ty));
        return lower_term(l, frame, term->parts.at[0]);
    case TERM_LAMBDA:
        return close_over(frame, term->function, term->ty);
    case TERM_LOOP:
        return lower_loop(l, frame, term);
    default:
        internal_error("a term of kind %d has no value", term->kind);
    }
}

/* A function that is made under #[debug_nans] may be applied outside it. */
static const Staged *under_attributes(const AstLowering *l, const Staged *value)
{
    if (value->kind != STAGED_FUNCTION || !(l->b->attributes & ATTRIBUTE_DEBUG_NANS))
        return value;
    Closure closure = *value->closure;
    closure.attributes |= ATTRIBUTE_DEBUG_NANS;
    return staged_function(closure);
}

const Staged *lower_term(AstLowering *l, Frame *frame, AstTerm *term)
{
    enum { MOST_TERMS = 2000000 };
    term = size_resolve(term);
    const Staged *value = term->as_size ? frame_find(frame, term->as_size->id) : NULL;
    if (value)
        return value;

    Location outer = l->b->location;
    if (term->location.source && !location_in_prelude(term->location))
        activity.location = l->b->location = term->location;
    if (term->kind != TERM_LITERAL && ++l->output->terms > MOST_TERMS)
        user_error(l->b->location,
                   "once functions are specialised to their arguments, the program has more than "
                   "%d expressions",
                   MOST_TERMS);
    const TermSite *site = site_enter(l, frame, term);
    value = under_attributes(l, lower_by_kind(l, frame, term));
    site_return(l, site);
    if (term->as_size)
        frame_bind(frame, term->as_size, value);
    if (term->unknowns.count > 0)
        bind_unknowns(l, frame, term->unknowns, term->ty, value);
    l->b->location = outer;
    return value;
}

Operand lower_scalar(AstLowering *l, Frame *frame, AstTerm *term)
{
    return lower_term(l, frame, term)->operand;
}

Operand lower_integer(AstLowering *l, Frame *frame, AstTerm *term)
{
    Operand value = lower_scalar(l, frame, term);
    if (operand_prim(value) == PRIM_I64)
        return value;
    bool is_unsigned = primitive_is_unsigned(typed_primitive((Typed){term->ty, frame}));
    return emit_convert(l->b, is_unsigned ? CONVERT_UNSIGNED : CONVERT_SIGNED, PRIM_I64, value);
}
