/* Types while lowering. A type is never rewritten: it is read in a frame, and a size in it is
 * evaluated only when no array at hand has it as an extent. */
#include "frontend/lower/lower.h"

/* The meaning of a size that a type binds. It hides any value that the symbol has further out. */
static const Staged ABSENT;

static const Frame *hide(const Frame *frame, Symbols binders)
{
    Frame *inner = frame_new(frame);
    EACH (binder, binders)
        frame_bind(inner, binder, &ABSENT);
    return inner;
}

/* A type parameter that nothing decides is `()`. */
Typed typed_resolve(Typed type)
{
    static Ty unit = {TY_RECORD};
    for (;;) {
        Ty *ty = type.ty = ty_concrete(type.ty);
        if (ty->kind == TY_EXISTS) {
            type = (Typed){ty->parts.at[0], hide(type.frame, ty->binders)};
        } else if (ty->kind == TY_NAMED && !ty->name->intrinsic) {
            const Typed *argument = frame_find(type.frame, ty->name->id);
            type = argument ? *argument : (Typed){&unit};
        } else {
            return type;
        }
    }
}

static Typed result_given(Typed function, const Staged *argument)
{
    Typed result = {function.ty->parts.at[1], function.frame};
    if (function.ty->arrow.binder) {
        Frame *frame = frame_new(function.frame);
        frame_bind(frame, function.ty->arrow.binder, argument);
        result.frame = frame;
    }
    return result;
}

Typed typed_part(Typed resolved, int position)
{
    if (resolved.ty->kind == TY_FUNCTION && position == 1)
        return result_given(resolved, &ABSENT);
    return (Typed){resolved.ty->parts.at[position], resolved.frame};
}

Typed typed_result(Typed function, Stageds arguments)
{
    EACH (argument, arguments)
        function = result_given(typed_resolve(function), argument);
    return function;
}

Primitive typed_primitive(Typed type)
{
    return typed_resolve(type).ty->primitive;
}

bool typed_holds_function(Typed type)
{
    type = typed_resolve(type);
    if (type.ty->kind == TY_RECORD || type.ty->kind == TY_SUM)
        EACH_INDEX (i, type.ty->parts)
            if (typed_holds_function(typed_part(type, i)))
                return true;
    return type.ty->kind == TY_FUNCTION;
}

Prim primitive_prim(Primitive primitive)
{
    static const Prim PRIMS[PRIMITIVE_COUNT + 1] = {
        [PRIMITIVE_BOOL] = PRIM_BOOL,  [PRIMITIVE_I8] = PRIM_I8,   [PRIMITIVE_I16] = PRIM_I16,
        [PRIMITIVE_I32] = PRIM_I32,    [PRIMITIVE_I64] = PRIM_I64, [PRIMITIVE_U8] = PRIM_I8,
        [PRIMITIVE_U16] = PRIM_I16,    [PRIMITIVE_U32] = PRIM_I32, [PRIMITIVE_U64] = PRIM_I64,
        [PRIMITIVE_F16] = PRIM_F16,    [PRIMITIVE_F32] = PRIM_F32, [PRIMITIVE_F64] = PRIM_F64,
        [PRIMITIVE_COUNT] = PRIM_UNIT,
    };
    return PRIMS[primitive];
}

bool primitive_is_unsigned(Primitive primitive)
{
    return ONLY(primitive) & UNSIGNED_TYPES;
}

/* ---- Layouts ---- */

static const Staged *lay_out(const AstLowering *l, Layout *layout, Typed type, Sizes outer);

static const Staged *add_slot(Layout *layout, Primitive primitive, Sizes shape)
{
    PUSH(layout->slots, {primitive, shape});
    return staged_leaf((Operand){0});
}

static Stageds lay_out_parts(const AstLowering *l, Layout *layout, Typed type, Sizes outer)
{
    Stageds parts = {0};
    EACH_INDEX (i, type.ty->parts)
        PUSH(parts, lay_out(l, layout, typed_part(type, i), outer));
    return parts;
}

static const Staged *lay_out_sum(const AstLowering *l, Layout *layout, Typed sum, Sizes outer)
{
    bool narrow = operand_prim(sum_tag(0, sum.ty->parts.count)) == PRIM_I8;
    Stageds parts = LIST(Stageds, add_slot(layout, narrow ? PRIMITIVE_U8 : PRIMITIVE_U32, outer));
    int first = layout->slots.count;
    EACH_INDEX (i, sum.ty->parts) {
        Typed payload = typed_resolve(typed_part(sum, i));
        PUSH(parts, staged_group(STAGED_RECORD, lay_out_parts(l, layout, payload, outer)));
    }
    EACH_SLOT (slot, DROP(layout->slots, first))
        slot->is_payload = true;
    return staged_group(STAGED_SUM, parts);
}

static const Staged *lay_out(const AstLowering *l, Layout *layout, Typed type, Sizes outer)
{
    type = typed_resolve(type);
    switch (type.ty->kind) {
    case TY_PRIMITIVE:
        return add_slot(layout, type.ty->primitive, outer);
    case TY_ARRAY:
        PUSH(outer, {type.ty->size, type.frame});
        return lay_out(l, layout, typed_part(type, 0), outer);
    case TY_RECORD:
        if (type.ty->parts.count == 0)
            return add_slot(layout, PRIMITIVE_COUNT, outer);
        return staged_group(STAGED_RECORD, lay_out_parts(l, layout, type, outer));
    case TY_SUM:
        return lay_out_sum(l, layout, type, outer);
    case TY_FUNCTION:
        return staged_function((Closure){CLOSURE_HOLE, type, .location = l->b->location});
    default:
        return staged_group(STAGED_ACCUMULATOR, lay_out_parts(l, layout, type, outer));
    }
}

Layout typed_layout(const AstLowering *l, Typed type)
{
    Layout layout = {0};
    layout.model = lay_out(l, &layout, type, (Sizes){0});
    return layout;
}

/* ---- Evaluating sizes ---- */

static const Staged *remembered(const Frame *frame, const AstTerm *term)
{
    const Staged *value = term->as_size ? frame_find(frame, term->as_size->id) : NULL;
    return value || term->kind != TERM_NAME ? value : frame_find(frame, term->name.symbol->id);
}

bool size_is_known(Size size)
{
    AstTerm *term = size_resolve(size.term);
    const Staged *value = remembered(size.frame, term);
    if (value)
        return value != &ABSENT;
    if (term->kind == TERM_NAME) {
        SymbolKind kind = term->name.symbol->kind;
        return kind != SYMBOL_LOCAL && kind != SYMBOL_SIZE && kind != SYMBOL_FUNCTION;
    }
    EACH (part, term->parts)
        if (!size_is_known((Size){part, size.frame}))
            return false;
    return term->kind != TERM_VARIABLE;
}

static void reveal_size(Size size, Operand extent)
{
    const AstTerm *term = size_core(size.term);
    if (term->kind != TERM_NAME || remembered(size.frame, term) != &ABSENT)
        return;
    const Frame *hiding = size.frame;
    while (!id_map_get(&hiding->meanings, term->name.symbol->id))
        hiding = hiding->parent;
    frame_bind((Frame *)hiding, term->name.symbol, staged_leaf(extent));
}

/* In a blank payload every size that depends on a hidden one is 0, even `n + 1`. So where there may
 * be blanks, such a size loses its frame, and stays unknown. */
void layout_reveal_sizes(Layout layout, const Staged *value)
{
    Operands leaves = staged_leaves(value);
    EACH (slot, layout.slots)
        EACH_SLOT (size, slot.shape)
            if (slot.is_payload && size_core(size->term)->kind != TERM_NAME &&
                !size_is_known(*size))
                size->frame = NULL;
    EACH_INDEX (i, leaves)
        EACH_INDEX (d, layout.slots.at[i].shape)
            reveal_size(layout.slots.at[i].shape.at[d], operand_shape(leaves.at[i]).at[d]);
}

Operand size_at_hand(Size size)
{
    AstTerm *term = size_resolve(size.term);
    if (term->kind == TERM_LITERAL)
        return operand_size(numeral_integer(term->numeral));
    const Staged *value = remembered(size.frame, term);
    return value ? value->operand : (Operand){0};
}

Operand lower_size(AstLowering *l, Size size)
{
    return lower_scalar(l, frame_new(size.frame), size.term);
}

const Staged *lower_blank(AstLowering *l, Typed type)
{
    Layout layout = typed_layout(l, type);
    Operands leaves = {0};
    EACH (slot, layout.slots) {
        Scratch scratch = {primitive_prim(slot.primitive)};
        Operands certificates = {0};
        EACH (size, slot.shape) {
            PUSH(scratch.shape, size_is_known(size) ? lower_size(l, size) : operand_size(0));
            APPEND(certificates, guard_size(l, LAST(scratch.shape)));
        }
        if (slot.shape.count == 0)
            PUSH(leaves, operand_integer(scratch.prim, 0));
        else
            APPEND(leaves,
                   emit_certified(l->b, certificates, (Exp){EXP_SCRATCH, .scratch = scratch}));
    }
    return staged_like(layout.model, leaves);
}

/* ---- Binding sizes and type parameters ---- */

typedef struct {
    AstLowering *l;
    Frame *target;
    AstParameters parameters;
    bool enters_functions;
    bool has_type; /* the value is known to, rather than about to be checked */
} Binder;

/* The symbol, if the size is one that still waits for a value. */
static const Symbol *open_size(const AstLowering *l, Size size)
{
    AstTerm *term = size_core(size.term);
    if (term->kind != TERM_NAME)
        return NULL;
    const Symbol *symbol = term->name.symbol;
    bool local = symbol->kind == SYMBOL_SIZE ||
                 (symbol->kind == SYMBOL_HIDDEN && symbol->owner == l->constant);
    return local && !frame_find(size.frame, symbol->id) ? symbol : NULL;
}

/* Like typed_resolve, but stops at a type parameter. */
static Typed under_existentials(Typed type)
{
    type.ty = ty_concrete(type.ty);
    if (type.ty->kind != TY_EXISTS)
        return type;
    return under_existentials((Typed){type.ty->parts.at[0], hide(type.frame, type.ty->binders)});
}

static void match_size(const Binder *binder, Size pattern, Size instance)
{
    const Symbol *symbol = open_size(binder->l, pattern);
    if (symbol && size_is_known(instance))
        frame_bind(binder->target, symbol, staged_leaf(lower_size(binder->l, instance)));
    AstTerm *ours = size_core(pattern.term), *theirs = size_core(instance.term);
    if (ours->kind == theirs->kind && ours->parts.count == theirs->parts.count)
        EACH_INDEX (i, ours->parts)
            match_size(binder, (Size){ours->parts.at[i], pattern.frame},
                       (Size){theirs->parts.at[i], instance.frame});
}

static void match_name(const Binder *binder, const TypeName *name, Typed instance)
{
    IdMap *meanings = &binder->target->meanings;
    EACH (parameter, binder->parameters)
        if (!parameter.is_size && parameter.type == name && !id_map_get(meanings, name->id))
            id_map_put(meanings, name->id, duplicate(&instance, sizeof instance));
}

static void match_type(const Binder *binder, Typed pattern, Typed instance)
{
    pattern = under_existentials(pattern);
    if (pattern.ty->kind == TY_NAMED && !pattern.ty->name->intrinsic)
        return match_name(binder, pattern.ty->name, instance);
    instance = typed_resolve(instance);
    if (pattern.ty->kind != instance.ty->kind ||
        pattern.ty->parts.count != instance.ty->parts.count)
        return;
    if (pattern.ty->kind == TY_ARRAY)
        match_size(binder, (Size){pattern.ty->size, pattern.frame},
                   (Size){instance.ty->size, instance.frame});
    EACH_INDEX (i, pattern.ty->parts)
        match_type(binder, typed_part(pattern, i), typed_part(instance, i));
}

void bind_parameters(AstLowering *l, Frame *frame, AstParameters parameters, Ty *ty, Typed instance,
                     Stageds arguments)
{
    if (parameters.count == 0)
        return;
    Binder binder = {l, frame, parameters};
    Typed pattern = {ty, frame};
    EACH (argument, arguments) {
        pattern = under_existentials(pattern);
        instance = typed_resolve(instance);
        match_type(&binder, typed_part(pattern, 0), typed_part(instance, 0));
        pattern = typed_part(pattern, 1);
        instance = result_given(instance, argument);
    }
    match_type(&binder, pattern, instance);
}

/* An extent that has no better name takes the user's. */
static void bind_extent(const Binder *binder, const Symbol *symbol, Operand extent)
{
    frame_bind(binder->target, symbol, staged_leaf(extent));
    if (extent.var && symbol->declared && string_equal(extent.var->name ?: "size", "size") &&
        !location_in_prelude(symbol->location))
        extent.var->name = plain_name(symbol->text);
}

/* `depth` counts the arrays that enclose the type. */
static void match_value(const Binder *binder, Typed type, const Staged *value, int depth)
{
    type = under_existentials(type);
    if (type.ty->kind == TY_ARRAY) {
        const Symbol *symbol = open_size(binder->l, (Size){type.ty->size, type.frame});
        const Symbol *memo = size_resolve(type.ty->size)->as_size;
        if (binder->has_type && memo && memo->kind == SYMBOL_EXTENT &&
            !frame_find(type.frame, memo->id))
            symbol = memo;
        if (symbol)
            bind_extent(binder, symbol, operand_shape(staged_first_leaf(value)).at[depth]);
        match_value(binder, typed_part(type, 0), value, depth + 1);
    } else if (type.ty->kind == TY_RECORD || type.ty->kind == TY_SUM) {
        int tags = type.ty->kind == TY_SUM;
        EACH_INDEX (i, type.ty->parts)
            match_value(binder, typed_part(type, i), value->parts.at[tags + i], depth);
    } else if (type.ty->kind == TY_NAMED && type.ty->name->intrinsic) {
        match_value(binder, typed_part(type, 0), value->parts.at[0], depth);
    } else if (type.ty->kind == TY_FUNCTION && binder->enters_functions) {
        match_type(binder, type, typed_result(value->closure->type, value->closure->arguments));
    }
}

void bind_shapes(const AstLowering *l, Frame *frame, Ty *ty, const Staged *value)
{
    match_value(&(Binder){(AstLowering *)l, frame}, (Typed){ty, frame}, value, 0);
}

void bind_extents(const AstLowering *l, Frame *frame, Ty *ty, const Staged *value)
{
    match_value(&(Binder){(AstLowering *)l, frame, .has_type = true}, (Typed){ty, frame}, value, 0);
}

void bind_unknowns(AstLowering *l, Frame *frame, Symbols unknowns, Ty *ty, const Staged *value)
{
    bind_extents(l, frame, ty, value);
    bool missing = unknowns.count == 0;
    EACH (unknown, unknowns)
        missing = missing || !frame_find(frame, unknown->id);
    if (missing)
        match_value(&(Binder){l, frame, .enters_functions = true}, (Typed){ty, frame}, value, 0);
}
