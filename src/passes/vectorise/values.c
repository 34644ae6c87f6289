/* What variables become, and the ways between one variation and another. */
#include "passes/vectorise/widen.h"

void widener_init(Widener *w, Builder *b, const Nest *nest, int lanes)
{
    Builder blank = {b->lore, .location = b->location};
    *w = (Widener){.nest = nest,
                   .lanes = lanes,
                   .count = operand_of(var_new("count", type_scalar(PRIM_I64))),
                   .test = blank,
                   .staging = blank,
                   .suits = operand_bool(true)};
    w->first_id = w->count.var->id;
    copier_init(&w->copier, b);
}

WideValue wide_of(Widener *w, Operand source)
{
    const WideValue *wide = source.var ? id_map_get(&w->wides, source.var->id) : NULL;
    return wide ? *wide : (WideValue){WIDE_UNIFORM, copy_operand(&w->copier, source)};
}

WideValues wides_of(Widener *w, Operands sources)
{
    WideValues wides = {0};
    EACH (source, sources)
        PUSH(wides, wide_of(w, source));
    return wides;
}

void wide_bind(Widener *w, const Var *var, WideValue wide)
{
    operand_suggest_name(wide.value, var->name);
    copier_map(&w->copier, var, wide.value);
    id_map_put(&w->wides, var->id, wide.how == WIDE_UNIFORM ? NULL : duplicate(&wide, sizeof wide));
}

bool any_varies(Widener *w, Operands sources)
{
    EACH (source, sources)
        if (source.var && id_map_get(&w->wides, source.var->id))
            return true;
    return false;
}

bool is_outside(const Widener *w, Operand operand)
{
    return !operand.var || operand.var->id < w->first_id;
}

bool refuse(Widener *w, const char *why)
{
    w->refusal = w->refusal ?: why;
    return false;
}

Variation variation_join(Variation a, Variation b, Type type)
{
    if ((a == WIDE_UNIFORM && b == WIDE_UNIFORM) || type.prim == PRIM_UNIT)
        return WIDE_UNIFORM;
    return type.kind == KIND_NUMBER  ? WIDE_VECTOR
           : type.kind == KIND_ARRAY ? WIDE_PRIVATE
                                     : WIDE_SHARED;
}

Var *widen_binder(Widener *w, const Var *var, Variation how, Point point)
{
    if (any_varies(w, var->type.shape))
        refuse(w, "the size of an array differs from point to point");
    Var *wide = copy_binder(&w->copier, var, point);
    if (how == WIDE_VECTOR)
        wide->type = type_vector(var->type.prim, w->lanes);
    else if (how == WIDE_PRIVATE)
        wide->type.shape = CONCAT(wide->type.shape, LIST(Operands, operand_size(w->lanes)));
    wide_bind(w, var, (WideValue){how, operand_of(wide)});
    return wide;
}

Operand emit_lanes(Widener *w, WideValue wide)
{
    return wide.how == WIDE_LINEAR ? emit_spread(w->copier.builder, wide.value, wide.step, w->lanes)
                                   : wide.value;
}

static Operand emit_private(Widener *w, Operand uniform)
{
    const Exp *filled = operand_definition(uniform, EXP_REPLICATE);
    Operands shape = operand_shape(uniform);
    if (operand_definition(uniform, EXP_SCRATCH))
        return emit_private_scratch(w, operand_prim(uniform), shape);
    bool by_number = filled && !operand_is_array(filled->replicate.value) &&
                     uniform.var->definition->certificates.count == 0;
    return emit_private_filled(w, shape, by_number ? filled->replicate.value : uniform);
}

Operand emit_as(Widener *w, WideValue wide, Variation how)
{
    if (how == WIDE_VECTOR)
        return emit_splat(w->copier.builder, emit_lanes(w, wide), w->lanes);
    if (how == WIDE_SHARED && wide.how != WIDE_SHARED)
        refuse(w, "each point has a scatter of its own");
    return how == WIDE_PRIVATE && wide.how != WIDE_PRIVATE ? emit_private(w, wide.value)
                                                           : wide.value;
}

bool widen_to(Widener *w, const Stm *stm, Variation how, Exp exp)
{
    Operands certificates = copy_operands(&w->copier, stm->certificates);
    wide_bind(w, stm->pattern.at[0],
              (WideValue){how, emit_certified(w->copier.builder, certificates, exp).at[0]});
    return true;
}
