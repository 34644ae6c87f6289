/* The intrinsics that become derivatives. The function is unfolded into a lambda of an Op, which
 * passes/ad expands later:
 *
 *     jvp2 (\v -> v * v) x dx  =>  let y, dy = jvp at (x) along (dx) of (v) { mul(v, v) }
 */
#include "frontend/lower/lower.h"
#include "ir/derivative.h"

/* A lambda under construction, whose body is open. */
typedef struct {
    Vars params;
    Stms outer;
    const Staged *result;
} Unfolding;

/* Applies the function to new variables like these values. */
static Unfolding unfold(AstLowering *l, const Staged *function, Stageds models)
{
    Unfolding unfolding = {.outer = body_open(l->b)};
    Stageds arguments = {0};
    EACH (model, models) {
        Vars params = vars_like(staged_leaves(model));
        APPEND(unfolding.params, params);
        PUSH(arguments, staged_like(model, operands_of(params)));
    }
    unfolding.result = apply_function(l, function, arguments);
    return unfolding;
}

static Lambda close_like(AstLowering *l, Unfolding unfolding, Operands models)
{
    Operands results = emit_shaped_like(l->b, staged_leaves(unfolding.result), models, 0);
    return (Lambda){unfolding.params, body_close(l->b, unfolding.outer, results)};
}

/* Ends the lambda with results whose sizes come from their type, and are emitted in front of it. */
static Lambda close_as(AstLowering *l, Unfolding unfolding, Typed type)
{
    Builder *b = l->b;
    Layout layout = typed_layout(l, type);
    Stms body = b->stms;
    b->stms = unfolding.outer;
    Operands models = {0};
    IdMap hoisted = {0};
    EACH (leaf, staged_leaves(unfolding.result)) {
        Type outside = operand_type(leaf);
        outside.shape = lower_outer_shape(l, unfolding.params.at[0], leaf,
                                          layout.slots.at[models.count], &hoisted);
        PUSH(models, operand_of(var_new(NULL, outside)));
    }
    unfolding.outer = b->stms;
    b->stms = body;
    return close_like(l, unfolding, models);
}

static const Staged *pair_like(const Staged *first, const Staged *second, Operands leaves)
{
    return staged_like(staged_group(STAGED_RECORD, LIST(Stageds, first, second)), leaves);
}

static const Staged *jvp2(AstLowering *l, BuiltinCall use)
{
    const Staged *point = use.arguments.at[1];
    Derivative d = {staged_leaves(point)};
    d.seed = emit_shaped_like(l->b, staged_leaves(use.arguments.at[2]), d.point, 0);
    Unfolding f = unfold(l, use.arguments.at[0], LIST(Stageds, point));
    Typed pair = typed_resolve(typed_result(use.type, use.arguments));
    d.function = close_as(l, f, typed_part(pair, 0));
    return pair_like(f.result, f.result, emit(l->b, exp_op(&op_jvp, &d)));
}

static const Staged *vjp2(AstLowering *l, BuiltinCall use)
{
    const Staged *point = use.arguments.at[1];
    Derivative d = {staged_leaves(point), .seed = staged_leaves(use.arguments.at[2])};
    Unfolding f = unfold(l, use.arguments.at[0], LIST(Stageds, point));
    d.function = close_like(l, f, d.seed);
    return pair_like(f.result, point, emit(l->b, exp_op(&op_vjp, &d)));
}

static const Staged *with_vjp(AstLowering *l, BuiltinCall use)
{
    const Staged *point = use.arguments.at[2];
    Derivative d = {staged_leaves(point)};
    Unfolding f = unfold(l, use.arguments.at[0], LIST(Stageds, point));
    d.function = close_as(l, f, typed_result(use.type, use.arguments));
    const Staged *result = staged_like(f.result, d.function.body->results);
    unsigned outer = l->b->attributes;
    l->b->attributes |= outer & ATTRIBUTE_DEBUG_NANS ? ATTRIBUTE_DERIVED : 0;
    Unfolding back = unfold(l, use.arguments.at[1], LIST(Stageds, result, result));
    l->b->attributes = outer;
    d.pullback = close_like(l, back, d.point);
    return staged_like(f.result, emit(l->b, exp_op(&op_with_vjp, &d)));
}

const Builtin DERIVATIVE_BUILTINS[] = {
    {"jvp2", 3, jvp2},
    {"vjp2", 3, vjp2},
    {"with_vjp", 3, with_vjp},
    {0},
};
