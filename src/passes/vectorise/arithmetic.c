/* Arithmetic and assertions in lanes. */
#include "passes/vectorise/widen.h"

static WideValue *result_of(Widener *w, const Stm *stm)
{
    return id_map_get(&w->wides, stm->pattern.at[0]->id);
}

static bool is_nearly_linear(WideValue wide)
{
    return wide.is_nearly_linear || (wide.how == WIDE_LINEAR && operand_is(wide.step, 1));
}

/* ---- Linear values ---- */

static Operand step_of(WideValue wide)
{
    return wide.how == WIDE_LINEAR ? wide.step : operand_integer(operand_prim(wide.value), 0);
}

/* Wrapping arithmetic is a ring, so each of these is exact. */
static bool widen_linearly(Widener *w, const Stm *stm, WideValues x)
{
    Builder *b = w->copier.builder;
    Apply apply = {stm->exp.apply.op}, steps = {apply.op};
    bool adds = apply.op == SCALAR_ADD || apply.op == SCALAR_SUB || apply.op == SCALAR_NEG;
    bool scales =
        (apply.op == SCALAR_MUL || apply.op == SCALAR_SHL) &&
        (x.at[1].how == WIDE_UNIFORM || (x.at[0].how == WIDE_UNIFORM && apply.op == SCALAR_MUL));
    EACH (wide, x) {
        if (wide.how == WIDE_VECTOR || !(adds || scales))
            return false;
        PUSH(apply.arguments, wide.value);
        PUSH(steps.arguments, adds || wide.how == WIDE_LINEAR ? step_of(wide) : wide.value);
    }
    Operand step = emit_value(b, (Exp){EXP_APPLY, .apply = steps});
    widen_to(w, stm, operand_is(step, 0) ? WIDE_UNIFORM : WIDE_LINEAR,
             (Exp){EXP_APPLY, .apply = apply});
    if (!operand_is(step, 0))
        result_of(w, stm)->step = step;
    return true;
}

/* An order holds of every lane if it holds of the first and last, and nothing wraps between. */
Operand emit_sure(Widener *w, ScalarOp test, WideValue a, WideValue b)
{
    enum { LONGEST_STEP = 1 << 16 };
    Builder *builder = w->copier.builder;
    bool on_left = a.how == WIDE_LINEAR, is_signed = test == SCALAR_LT || test == SCALAR_LE;
    WideValue line = on_left ? a : b, level = on_left ? b : a;
    Prim prim = operand_prim(a.value);
    int64_t step = line.step.constant.integer;
    if (test == SCALAR_EQ || line.how != WIDE_LINEAR || level.how != WIDE_UNIFORM ||
        line.step.var || step < -LONGEST_STEP || step > LONGEST_STEP || prim_bytes(prim) < 4)
        return operand_bool(false);
    Operand steps = emit_binary(builder, SCALAR_ADD, w->count, operand_size(-1));
    steps = emit_convert(builder, CONVERT_SIGNED, prim, steps);
    Operand last = emit_binary(builder, SCALAR_MUL, steps, line.step);
    last = emit_binary(builder, SCALAR_ADD, line.value, last);
    Operand least = step > 0 ? line.value : last, most = step > 0 ? last : line.value;
    Operand ordered = emit_binary(builder, is_signed ? SCALAR_LE : SCALAR_ULE, least, most);
    Operand holds = on_left ? emit_binary(builder, test, most, level.value)
                            : emit_binary(builder, test, level.value, least);
    return emit_binary(builder, SCALAR_AND, ordered, holds);
}

static Operand sure_of(WideValue mask)
{
    return mask.how == WIDE_UNIFORM               ? mask.value
           : operand_prim(mask.sure) == PRIM_BOOL ? mask.sure
                                                  : operand_bool(false);
}

/* ---- Statements ---- */

/* Clamps, wrap-arounds and shifts by a uniform amount. */
static bool stays_nearly_linear(ScalarOp op, WideValues x)
{
    if (op == SCALAR_SELECT)
        return is_nearly_linear(x.at[1]) || is_nearly_linear(x.at[2]);
    bool either = op == SCALAR_ADD || op == SCALAR_MIN || op == SCALAR_MAX;
    bool left = either || op == SCALAR_SUB || op == SCALAR_MOD || op == SCALAR_UMOD;
    return (left && is_nearly_linear(x.at[0])) || (either && is_nearly_linear(x.at[1]));
}

/* Some functions are slow on odd arguments, which the lanes outside the mask may well have. */
static bool minds_arguments(ScalarOp op, Prim prim)
{
    return prim_is_float(prim) && scalar_op_has(op, TRAIT_COSTLY) && op != SCALAR_DIV &&
           op != SCALAR_SQRT && op != SCALAR_EXP;
}

bool widen_apply(Widener *w, const Stm *stm)
{
    Builder *b = w->copier.builder;
    Apply apply = {stm->exp.apply.op};
    WideValues x = wides_of(w, stm->exp.apply.arguments);
    Prim prim = operand_prim(LAST(x).value);
    if (prim_is_integer(prim) && widen_linearly(w, stm, x))
        return true;
    bool is_angle = apply.op == SCALAR_SIN || apply.op == SCALAR_COS;
    EACH (wide, x) {
        PUSH(apply.arguments, emit_lanes(w, wide));
        if (minds_arguments(apply.op, prim) && wide.how != WIDE_UNIFORM)
            LAST(apply.arguments) =
                emit_select(b, w->mask, LAST(apply.arguments),
                            operand_constant(scalar_of_real(prim, is_angle ? 0 : 0.75)));
    }
    widen_to(w, stm, WIDE_VECTOR, (Exp){EXP_APPLY, .apply = apply});

    WideValue *result = result_of(w, stm);
    result->is_nearly_linear = stays_nearly_linear(apply.op, x);
    if (scalar_op_has(apply.op, TRAIT_TEST))
        result->sure = emit_sure(w, apply.op, x.at[0], x.at[1]);
    else if (apply.op == SCALAR_MIN && x.at[0].how == WIDE_LINEAR && result->is_nearly_linear &&
             x.at[1].how == WIDE_UNIFORM)
        *result =
            (WideValue){WIDE_VECTOR, result->value, .is_nearly_linear = true,
                        .sure = emit_sure(w, SCALAR_LE, x.at[0], x.at[1]), .first = x.at[0].value};
    else if (prim == PRIM_BOOL && (apply.op == SCALAR_AND || apply.op == SCALAR_OR))
        result->sure = emit_binary(b, apply.op, sure_of(x.at[0]), sure_of(x.at[1]));
    return true;
}

bool widen_convert(Widener *w, const Stm *stm)
{
    Convert convert = stm->exp.convert;
    WideValue from = wide_of(w, convert.value);
    bool truncates = from.how == WIDE_LINEAR && prim_is_integer(convert.to) &&
                     prim_bytes(convert.to) < prim_bytes(operand_prim(from.value));
    convert.value = truncates ? from.value : emit_lanes(w, from);
    widen_to(w, stm, truncates ? WIDE_LINEAR : WIDE_VECTOR, (Exp){EXP_CONVERT, .convert = convert});
    if (truncates)
        result_of(w, stm)->step =
            emit_convert(w->copier.builder, convert.how, convert.to, from.step);
    else
        result_of(w, stm)->is_nearly_linear = is_nearly_linear(from) && prim_is_integer(convert.to);
    return true;
}

/* Only when some lane is about to fail do the lanes take turns, to say which. */
bool widen_assert(Widener *w, const Stm *stm)
{
    Builder *b = w->copier.builder;
    WideValue condition = wide_of(w, stm->exp.assertion.condition);
    const Body *passed = body_close(b, body_open(b), LIST(Operands, {0}));
    Stms outer = body_open(b);
    Operand fails = emit_unary(b, SCALAR_NOT, condition.value);
    fails = emit_any(b, emit_binary(b, SCALAR_AND, fails, w->mask));
    const Body *failed = body_by_lanes(w, stm);
    Operands token = emit_shortcut(b, emit_unary(b, SCALAR_NOT, fails), passed, failed);
    const Body *tested = body_close(b, outer, token);
    if (operand_is(sure_of(condition), false))
        APPEND(b->stms, tested->stms);
    else
        token = emit_shortcut(b, sure_of(condition), body_close(b, body_open(b), passed->results),
                              tested);
    return widen_to(w, stm, WIDE_UNIFORM, (Exp){EXP_USE, .use = {token.at[0]}});
}
