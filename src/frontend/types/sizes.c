/* The sizes of the forms that bind no names. */
#include "frontend/types/sizes.h"

/* ---- Variables ---- */

static bool is_sizeless(Ty *skeleton)
{
    skeleton = ty_body(skeleton);
    if (skeleton->kind == TY_ARRAY || skeleton->kind == TY_SIZE || skeleton->kind == TY_FUNCTION)
        return false;
    EACH (part, skeleton->parts)
        if (!is_sizeless(part))
            return false;
    return true;
}

Ty *sizer_variable(Sizer *s, Ty *skeleton, Location location, bool of_parameter)
{
    if (is_sizeless(skeleton))
        return ty_body(skeleton);
    return solver_type(&s->solver, (Variable){.location = location,
                                              .skeleton = ty_body(skeleton),
                                              .of_parameter = of_parameter});
}

/* The outermost node of the skeleton, around variables that are as old as their parent. */
static Ty *flesh_out(Sizer *s, const Ty *skeleton, const Variable *parent)
{
    Ty *ty = duplicate(skeleton, sizeof *skeleton);
    ty->parts = CLONE(ty->parts);
    EACH_SLOT (part, ty->parts) {
        Ty *inner = ty_body(*part);
        bool is_detail = inner->kind == TY_SIZE || ty->kind == TY_SUM;
        *part = is_detail ? flesh_out(s, inner, parent)
                          : sizer_variable(s, inner, parent->location, parent->of_parameter);
        if ((*part)->kind == TY_VARIABLE)
            (*part)->variable->level = parent->level;
    }
    if (ty->kind == TY_FUNCTION)
        ty->arrow = (Arrow){0};
    if (ty->kind == TY_ARRAY || ty->kind == TY_SIZE) {
        ty->size = solver_size(&s->solver, parent->location, parent->of_parameter);
        ty->size->variable.level = parent->level;
    }
    return ty;
}

Ty *sizer_force(Sizer *s, Ty *ty)
{
    ty = ty_body(ty);
    if (ty->kind != TY_VARIABLE)
        return ty;
    return ty->variable->link = flesh_out(s, ty->variable->skeleton, ty->variable);
}

Ty *sizer_force_all(Sizer *s, Ty *ty, int since)
{
    Ty *resolved = ty_body(ty);
    if (resolved->kind != TY_VARIABLE || resolved->variable->level > since)
        EACH (part, sizer_force(s, resolved)->parts)
            sizer_force_all(s, part, since);
    return ty;
}

/* See SYMBOL_EXTENT. The context is the term that is to provide the value, or null. */
static AstTerm *remember_size(void *context, AstTerm *size, Position position)
{
    AstTerm *provider = context;
    if (position != AS_WITNESS || size_resolve(size)->as_size || size_is_arithmetic(size))
        return size;
    size = duplicate(size_resolve(size), sizeof *size);
    size->as_size = size_symbol_new("size", size->location);
    size->as_size->kind = SYMBOL_EXTENT;
    if (provider)
        PUSH(provider->unknowns, size->as_size);
    return size;
}

typedef struct {
    Sizer *sizer;
    bool of_parameter;
} SizeOpener;

static AstTerm *open_as_variable(void *context, Symbol *binder)
{
    const SizeOpener *opening = context;
    return solver_size(&opening->sizer->solver, binder->location, opening->of_parameter);
}

Ty *sizer_annotation(Sizer *s, const Annotation *annotation, bool of_parameter)
{
    Ty *ty = ty_open(annotation->ty, open_as_variable, &(SizeOpener){s, of_parameter});
    return ty_map_sizes(ty, remember_size, NULL);
}

/* ---- Unknown sizes ---- */

static Symbol *unknown_symbol(Sizer *s, Location location, const char *origin)
{
    Symbol *symbol = size_symbol_new(format("k%d", ++s->solver.unknown_count), location);
    symbol->origin = origin;
    symbol->level = level_next();
    return symbol;
}

AstTerm *sizer_unknown(Sizer *s, AstTerm *term, const char *origin)
{
    PUSH(term->unknowns, unknown_symbol(s, term->location, origin));
    return size_of_symbol(LAST(term->unknowns));
}

/* A size parameter may be bound to one of them, as those of `unflatten` are. */
static void remember_operands(AstTerm *size)
{
    if (size->kind != TERM_APPLY)
        return;
    EACH (operand, DROP(size->parts, 1)) {
        if (operand->as_size || operand->kind == TERM_NAME || operand->kind == TERM_LITERAL)
            continue;
        operand->as_size = size_symbol_new("size", operand->location);
        operand->as_size->scheme.ty = operand->ty;
        remember_operands(operand);
    }
}

AstTerm *sizer_value(Sizer *s, AstTerm *term)
{
    if (term->kind == TERM_NAME || term->kind == TERM_LITERAL)
        return term;
    bool expressible = size_is_expressible(term);
    if (!term->as_size) {
        term->as_size = expressible ? size_symbol_new("size", term->location)
                                    : unknown_symbol(s, term->location, "the value of this");
        term->as_size->scheme.ty = term->ty;
        if (expressible)
            remember_operands(term);
        if (!expressible && s->warnings && term_binds_names(term))
            warn(term->location, "a size with binding forms cannot be part of a type, so it counts "
                                 "as unknown; name it with `let` to compare it with others");
    }
    return expressible ? term : size_of_symbol(term->as_size);
}

typedef struct {
    Sizer *sizer;
    AstTerm *term;
    AstTerms sizes, replacements;
} Replacing;

static AstTerm *tame_size(void *context, AstTerm *size, Position position)
{
    Replacing *r = context;
    if (position != AS_WITNESS || size_is_expressible(size))
        return size;
    EACH_INDEX (i, r->sizes)
        if (r->sizes.at[i] == size_resolve(size))
            return r->replacements.at[i];
    PUSH(r->sizes, size_resolve(size));
    PUSH(r->replacements, sizer_unknown(r->sizer, r->term, "a size of this, too long to write"));
    return LAST(r->replacements);
}

Ty *sizer_tame(Sizer *s, AstTerm *term, Ty *ty)
{
    return ty_map_sizes(ty, tame_size, &(Replacing){s, term});
}

void refuse_unknowable_parameter(Ty *ty, Symbols unknowns, Location location)
{
    EACH (unknown, unknowns)
        if (ty_mentions(ty, unknown, IN_PARAMETER) && !ty_witnesses(ty, unknown))
            user_error_with(location,
                            detail_hint("take an array of any size, and coerce it with `:>`"),
                            "this gives a function that takes an array of the size `%s`, which no "
                            "caller can know; its type is `%s`",
                            unknown->text, ty_text(ty));
}

static AstTerm *open_as_unknown(void *context, Symbol *binder)
{
    const Replacing *r = context;
    (void)binder;
    return sizer_unknown(r->sizer, r->term, "a size in the result of this");
}

/* The type of a value has no existential binders: their sizes are unknowns of the term. */
static Ty *arrive(Sizer *s, AstTerm *term, Ty *ty)
{
    int before = term->unknowns.count;
    ty = ty_open(ty, open_as_unknown, &(Replacing){s, term});
    refuse_unknowable_parameter(ty, DROP(term->unknowns, before), term->location);
    if (ty_resolve(ty)->kind == TY_VARIABLE)
        ty_resolve(ty)->variable->lift = LIFT_NONE;
    return ty;
}

/* ---- Names and applications ---- */

static Ty *infer_name(Sizer *s, AstTerm *term)
{
    const Symbol *symbol = term->name.symbol;
    if (symbol == s->global)
        PUSH(s->recursion, term);
    Tys arguments = {0};
    EACH (parameter, symbol->scheme.parameters) {
        if (parameter.is_size)
            continue;
        Ty *skeleton = term->name.arguments.at[arguments.count];
        PUSH(arguments, sizer_variable(s, skeleton, term->location, false));
        if (LAST(arguments)->kind == TY_VARIABLE)
            LAST(arguments)->variable->lift = parameter.lift;
    }
    Ty *ty = solver_instance(&s->solver, &symbol->scheme, arguments, term->location);
    return symbol->kind == SYMBOL_LOCAL ? ty : arrive(s, term, ty);
}

/* Gives the function the part at `index` of the application. */
static Ty *pass_argument(Sizer *s, AstTerm *application, int index, Ty *function)
{
    AstTerm *argument = application->parts.at[index];
    unify_argument(&s->solver, application, index, function->parts.at[0], argument->ty);
    Ty *result = function->parts.at[1];
    Symbol *binder = function->arrow.binder;
    if (!binder || !ty_mentions(result, binder, ANYWHERE))
        return result;
    return ty_replace(result, binder, sizer_value(s, argument));
}

static Ty *infer_application(Sizer *s, AstTerm *term)
{
    EACH (argument, DROP(term->parts, 1))
        sizer_infer(s, argument);
    Ty *ty = sizer_infer(s, term->parts.at[0]);
    for (int i = 1; i < term->parts.count; i++)
        ty = arrive(s, term, pass_argument(s, term, i, sizer_force(s, ty)));
    return ty_map_sizes(sizer_tame(s, term, ty), remember_size, term);
}

static Ty *infer_section(Sizer *s, AstTerm *term)
{
    sizer_infer(s, term->parts.at[1]);
    Ty *first = sizer_force(s, sizer_infer(s, term->parts.at[0]));
    Ty *second = sizer_force(s, first->parts.at[1]);
    Arrow arrow = {first->arrow.binder, first->arrow.consumed, second->arrow.fresh};
    return ty_function(first->parts.at[0], pass_argument(s, term, 1, second), arrow);
}

/* ---- Arrays ---- */

static bool is_omitted(const AstTerm *term)
{
    return term->kind == TERM_OMITTED;
}

static bool is_omitted_or(AstTerm *term, int64_t value)
{
    return is_omitted(term) || size_is_literal(term, value);
}

static AstTerm *distance(Sizer *s, AstTerm *start, AstTerm *end)
{
    return is_omitted_or(start, 0) ? end
                                   : size_operation(OPERATOR_SUBTRACT, end, sizer_value(s, start));
}

static AstTerm *slice_size(Sizer *s, AstTerm *indexing, AstTerm *slice, AstTerm *whole)
{
    AstTerm *start = slice->parts.at[0], *end = slice->parts.at[1], *stride = slice->parts.at[2];
    if (is_omitted(start) && is_omitted(end) && size_is_literal(stride, -1))
        return whole;
    if (!is_omitted_or(stride, 1))
        return sizer_unknown(s, indexing, "the size of this slice");
    return distance(s, start, is_omitted(end) ? whole : sizer_value(s, end));
}

static void infer_parts(Sizer *s, AstTerms parts)
{
    EACH (part, parts)
        sizer_infer(s, part);
}

/* A slice that is written to takes its size from the value, which is checked when it runs. */
static Ty *infer_index(Sizer *s, AstTerm *term, Ty *ty, bool written)
{
    AstTerms sizes = {0};
    EACH (subscript, DROP(term->parts, 1)) {
        ty = sizer_force(s, ty);
        sizer_infer(s, subscript);
        if (subscript->kind == TERM_SLICE)
            PUSH(sizes, written ? solver_size(&s->solver, subscript->location, false)
                                : slice_size(s, term, subscript, ty->size));
        ty = ty->parts.at[0];
    }
    while (sizes.count)
        ty = ty_array(POP(sizes), ty);
    return ty;
}

static Ty *with_field(Sizer *s, Ty *ty, AstTerms steps, Ty *value)
{
    if (steps.count == 0)
        return value;
    ty = sizer_force(s, ty);
    Tys parts = CLONE(ty->parts);
    Ty **field = &parts.at[labels_find(ty->labels, steps.at[0]->text)];
    *field = with_field(s, *field, DROP(steps, 1), value);
    return ty_with_parts(ty, parts);
}

/* A field that is replaced may change its sizes; part of an array may not. */
static Ty *infer_update(Sizer *s, AstTerm *term)
{
    AstTerm *path = term->parts.at[1], *value = term->parts.at[2];
    Ty *target = sizer_infer(s, term->parts.at[0]), *place = path_root(path)->ty = target;
    sizer_infer(s, value);
    EACH (step, path_steps(path))
        place = step->ty = step->kind == TERM_INDEX ? infer_index(s, step, place, true)
                                                    : ty_part(sizer_force(s, place), step->text);
    if (!update_is_in_place(term))
        return with_field(s, target, path_steps(path), value->ty);
    unify(&s->solver, value->location, place, value->ty, "the new value");
    return target;
}

static Ty *infer_array(Sizer *s, AstTerm *term)
{
    infer_parts(s, term->parts);
    Ty *element = term->parts.count
                      ? term->parts.at[0]->ty
                      : sizer_variable(s, ty_body(term->ty)->parts.at[0], term->location, false);
    EACH (row, term->parts)
        unify(&s->solver, row->location, element, row->ty, "this element");
    return ty_array(size_literal(term->parts.count), element);
}

static AstTerm *range_size(Sizer *s, AstTerm *term)
{
    AstTerm *first = term->parts.at[0], *second = term->parts.at[1], *end = term->parts.at[2];
    if (ty_is_primitive(first->ty, PRIMITIVE_I64) && term->range != RANGE_DOWN_TO) {
        int origin = term->range == RANGE_THROUGH;
        if (size_is_literal(first, origin) && size_is_literal(second, origin + 1))
            return sizer_value(s, end);
        if (is_omitted(second) && term->range == RANGE_UP_TO)
            return distance(s, first, sizer_value(s, end));
        if (is_omitted(second))
            return size_operation(
                OPERATOR_ADD,
                size_operation(OPERATOR_SUBTRACT, sizer_value(s, end), sizer_value(s, first)),
                size_literal(1));
    }
    return sizer_unknown(s, term, "the size of this range");
}

/* ---- Annotations and constructors ---- */

static AstTerm *loosen(void *context, AstTerm *size, Position position)
{
    Sizer *s = context;
    bool stays = position == IN_PARAMETER || size_resolve(size)->kind == TERM_VARIABLE;
    return stays ? size : solver_size(&s->solver, size->location, false);
}

/* A size that a coercion leaves open stays as it was. */
static Ty *infer_annotated(Sizer *s, AstTerm *term)
{
    AstTerm *value = term->parts.at[0];
    sizer_infer(s, value);
    infer_parts(s, term->annotation->sizes);
    Ty *ty = sizer_annotation(s, term->annotation, false);
    Ty *expected = term->kind == TERM_COERCE ? ty_map_sizes(ty, loosen, s) : ty;
    unify(&s->solver, value->location, expected, value->ty, "this expression");
    return ty;
}

static Tys types_of_parts(Sizer *s, AstTerm *term)
{
    Tys parts = {0};
    EACH (part, term->parts)
        PUSH(parts, sizer_infer(s, part));
    return parts;
}

static Ty *infer_constructor(Sizer *s, AstTerm *term)
{
    Ty *payload = ty_tuple(types_of_parts(s, term));
    Ty *sum = sizer_force(s, sizer_variable(s, term->ty, term->location, false));
    unify(&s->solver, term->location, ty_part(sum, term->text), payload, "this payload");
    return sum;
}

static Ty *infer_node(Sizer *s, AstTerm *term)
{
    switch (term->kind) {
    case TERM_STRING:
        return ty_array(size_literal((int64_t)term->bytes.length), ty_primitive(PRIMITIVE_U8));
    case TERM_NAME:
        return infer_name(s, term);
    case TERM_HOLE:
        return sizer_variable(s, term->ty, term->location, false);
    case TERM_RECORD:
        return ty_labelled(TY_RECORD, term->labels, types_of_parts(s, term));
    case TERM_ARRAY:
        return infer_array(s, term);
    case TERM_CONSTRUCT:
        return infer_constructor(s, term);
    case TERM_PROJECT:
        return ty_part(sizer_force(s, sizer_infer(s, term->parts.at[0])), term->text);
    case TERM_INDEX:
        return infer_index(s, term, sizer_infer(s, term->parts.at[0]), false);
    case TERM_UPDATE:
        return infer_update(s, term);
    case TERM_RANGE:
        infer_parts(s, term->parts);
        return ty_array(range_size(s, term), term->parts.at[0]->ty);
    case TERM_APPLY:
        return infer_application(s, term);
    case TERM_SECTION:
        return infer_section(s, term);
    case TERM_ASCRIBE:
    case TERM_COERCE:
        return infer_annotated(s, term);
    case TERM_ASSERT:
    case TERM_ATTRIBUTE:
        infer_parts(s, term->parts);
        return LAST(term->parts)->ty;
    case TERM_IF:
    case TERM_MATCH:
        return sizer_branches(s, term);
    case TERM_LET:
        return sizer_let(s, term);
    case TERM_LET_FUNCTION:
    case TERM_LAMBDA:
        return sizer_local_function(s, term);
    case TERM_LOOP:
        return sizer_loop(s, term);
    default:
        infer_parts(s, term->parts);
        return term->ty ? ty_resolve(term->ty) : NULL;
    }
}

Ty *sizer_infer(Sizer *s, AstTerm *term)
{
    return term->ty = infer_node(s, term);
}
