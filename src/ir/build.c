#include "ir/build.h"

#include "ir/copy.h"
#include "ir/query.h"

Stms body_open(Builder *b)
{
    Stms outer = b->stms;
    b->stms = (Stms){0};
    return outer;
}

const Body *body_close(Builder *b, Stms outer, Operands results)
{
    Body *body = NEW(Body, .stms = b->stms, .results = results);
    b->stms = outer;
    EACH (table, b->lore->tables)
        if (table->infer_body)
            table->infer_body(body);
    return body;
}

void emit_stm(Builder *b, Stm *stm)
{
    EACH (var, stm->pattern)
        var->definition = stm;
    EACH (table, b->lore->tables)
        if (table->infer)
            table->infer(b, stm);
    PUSH(b->stms, stm);
}

Operands emit_certified(Builder *b, Operands certificates, Exp exp)
{
    Operands pending = {0};
    EACH (certificate, certificates)
        if (certificate.var)
            PUSH(pending, certificate);

    Operand folded;
    if (exp_fold_under(b->attributes, &exp, &folded)) {
        if (pending.count == 0)
            return LIST(Operands, folded);
        exp = (Exp){EXP_USE, .use = {folded}};
    }
    Stm *stm = NEW(Stm, exp_signature(&exp), exp, pending, b->attributes, b->location, NULL);
    emit_stm(b, stm);
    return operands_of(stm->pattern);
}

Operands emit(Builder *b, Exp exp)
{
    return emit_certified(b, (Operands){0}, exp);
}

void certify_from(Builder *b, int first, Operands certificates)
{
    EACH (stm, certificates.count ? DROP(b->stms, first) : (Stms){0})
        if (stm->exp.kind != EXP_APPLY)
            ((Stm *)stm)->certificates = CONCAT(stm->certificates, certificates);
}

Operand emit_value(Builder *b, Exp exp)
{
    return emit(b, exp).at[0];
}

Operand emit_unary(Builder *b, ScalarOp op, Operand a)
{
    return emit_value(b, (Exp){EXP_APPLY, .apply = {op, LIST(Operands, a)}});
}

Operand emit_binary(Builder *builder, ScalarOp op, Operand a, Operand b)
{
    return emit_value(builder, (Exp){EXP_APPLY, .apply = {op, LIST(Operands, a, b)}});
}

Operand emit_select(Builder *builder, Operand condition, Operand a, Operand b)
{
    Apply select = {SCALAR_SELECT, LIST(Operands, condition, a, b)};
    return emit_value(builder, (Exp){EXP_APPLY, .apply = select});
}

Operand emit_convert(Builder *b, Conversion how, Prim to, Operand value)
{
    return emit_value(b, (Exp){EXP_CONVERT, .convert = {how, to, value}});
}

Operand emit_product(Builder *b, Operands sizes)
{
    Operand product = operand_size(1);
    EACH (size, sizes)
        product = emit_binary(b, SCALAR_MUL, product, size);
    return product;
}

Operand emit_index(Builder *b, Operand array, Operands indices)
{
    if (indices.count == 0)
        return array;
    Index index = {array, slice_at(operand_shape(array), indices)};
    return emit_value(b, (Exp){EXP_INDEX, .index = index});
}

Operand emit_update(Builder *b, Operand array, Operands indices, Operand value)
{
    Slice slice = slice_at(operand_shape(array), indices);
    Update update = {array, slice, emit_coerce(b, value, slice_shape(slice))};
    return emit_value(b, (Exp){EXP_UPDATE, .update = update});
}

Operand emit_coerce(Builder *b, Operand value, Operands shape)
{
    return emit_value(b, (Exp){EXP_COERCE, .coerce = {value, shape}});
}

Operand emit_copy(Builder *b, Operand value)
{
    return operand_is_array(value) ? emit_value(b, (Exp){EXP_COPY, .copy = {value}}) : value;
}

Operand emit_blank(Builder *b, Type type)
{
    if (type.shape.count == 0)
        return operand_integer(type.prim, 0);
    return emit_value(b, (Exp){EXP_SCRATCH, .scratch = {type.prim, type.shape}});
}

Operands emit_conform(Builder *b, Vars vars, Operands values)
{
    Copier *copier = copier_new(b);
    Operands conformed = {0};
    EACH_INDEX (i, vars) {
        PUSH(conformed,
             emit_coerce(b, values.at[i], copy_operands(copier, vars.at[i]->type.shape)));
        copier_map(copier, vars.at[i], values.at[i]);
    }
    return conformed;
}

/* The sizes that a branch returns: a variable for each, and what each arm gives for it. */
typedef struct {
    VarSet local; /* bound by the arms */
    Vars vars;
    VEC(Operands) by_arm;
} Unknowns;

static Operand generalise_size(Unknowns *unknowns, Operands by_arm)
{
    bool known = !var_set_has(&unknowns->local, by_arm.at[0].var);
    EACH (size, by_arm)
        known = known && operand_equal(size, by_arm.at[0]);
    if (known)
        return by_arm.at[0];
    EACH_INDEX (i, unknowns->vars)
        if (operands_equal(unknowns->by_arm.at[i], by_arm))
            return operand_of(unknowns->vars.at[i]);
    PUSH(unknowns->vars, var_new("size", type_scalar(PRIM_I64)));
    PUSH(unknowns->by_arm, by_arm);
    return operand_of(LAST(unknowns->vars));
}

static Type generalise_result(Unknowns *unknowns, Arms arms, int result)
{
    Type type = operand_type(arms.at[0].body->results.at[result]);
    type.shape = CLONE(type.shape);
    EACH_INDEX (dimension, type.shape) {
        Operands by_arm = {0};
        EACH (arm, arms)
            PUSH(by_arm, operand_shape(arm.body->results.at[result]).at[dimension]);
        type.shape.at[dimension] = generalise_size(unknowns, by_arm);
    }
    return type;
}

Operands emit_branch(Builder *b, Operand selector, Arms arms)
{
    Unknowns unknowns = {0};
    EACH (arm, arms)
        EACH (stm, arm.body->stms)
            var_set_add_all(&unknowns.local, stm->pattern);
    Vars values = {0};
    EACH_INDEX (i, arms.at[0].body->results)
        PUSH(values, var_new(NULL, generalise_result(&unknowns, arms, i)));

    arms = CLONE(arms);
    EACH_INDEX (i, arms) {
        Operands sizes = {0};
        EACH (by_arm, unknowns.by_arm)
            PUSH(sizes, by_arm.at[i]);
        Stms outer = body_open(b);
        b->stms = arms.at[i].body->stms;
        arms.at[i].body = body_close(b, outer, CONCAT(sizes, arms.at[i].body->results));
    }
    Branch branch = {selector, CONCAT(unknowns.vars, values), arms};
    return TAKE_LAST(emit(b, (Exp){EXP_BRANCH, .branch = branch}), values.count);
}

Operands emit_if(Builder *b, Operand condition, const Body *then, const Body *otherwise)
{
    Arms arms = LIST(Arms, {scalar_of_integer(PRIM_BOOL, true), then}, {.body = otherwise});
    return emit_branch(b, condition, arms);
}

Operands emit_shortcut(Builder *b, Operand usual, const Body *quick, const Body *general)
{
    unsigned attributes = b->attributes;
    b->attributes |= ATTRIBUTE_SHORTCUT;
    Operands results = emit_if(b, usual, quick, general);
    b->attributes = attributes;
    return results;
}

Operands emit_call(Builder *b, const Function *callee, Operands arguments)
{
    Call call = {callee->name, emit_conform(b, callee->params, arguments), {0}, {0}};
    EACH_INDEX (i, callee->params)
        if (callee->params.at[i]->type.unique)
            PUSH(call.consumed, i);
    Copier *copier = copier_new(b);
    copier_map_all(copier, callee->params, call.arguments);
    call.signature = copy_binders(copier, callee->signature, POINT_RETURN_TYPE);
    return emit(b, (Exp){EXP_CALL, .call = call});
}
