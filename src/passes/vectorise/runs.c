/* Indices that are usually runs. Within one vector `i / m` seldom changes, and `i % m` counts up
 * with i; so do `i ^ d` and `i >> k`, once the distance is as long as a vector. A scalar test shows
 * whether that is so now, and the body gets a quick form that assumes it:
 *
 *     gather a[i / m, i % m]    =>    if first % m + lanes <= m
 *                                     then load a[first / m, first % m :]
 *                                     else gather a[i / m, i % m]
 *
 * Integer arithmetic is total, so all of the test can be made ahead of the body. */
#include "passes/division.h"
#include "passes/vectorise/widen.h"

/* A value as it is under some of the conditions, a bit for each. */
typedef struct {
    Var *var;
    WideValue wide;
    uint64_t rests_on;
} Assumed;

typedef struct {
    Widener *w;
    VarSet outside;
    IdMap assumed;
    VEC(Assumed *) in_order;
    Operands conditions;
    uint64_t for_indices, for_branches;
} Speculator;

/* ---- One operation on a linear value ---- */

static Operand constant_like(Operand value, int64_t number)
{
    return operand_integer(operand_prim(value), number);
}

/* No lane is negative, or has wrapped. */
static Operand emit_is_natural(Widener *w, WideValue x, Operand *last)
{
    Builder *b = w->copier.builder;
    *last = emit_binary(b, SCALAR_ADD, x.value,
                        constant_like(x.value, (w->lanes - 1) * x.step.constant.integer));
    Operand starts = emit_binary(b, SCALAR_LE, constant_like(x.value, 0), x.value);
    return emit_binary(b, SCALAR_AND, starts, emit_binary(b, SCALAR_LE, x.value, *last));
}

static Operand emit_low_bits_are(Widener *w, Operand value, bool ones)
{
    Builder *b = w->copier.builder;
    Operand low = emit_binary(b, SCALAR_AND, value, constant_like(value, w->lanes - 1));
    return emit_binary(b, SCALAR_EQ, low, constant_like(value, ones ? w->lanes - 1 : 0));
}

/* The low bits of the other operand are taken for zeros, or for ones if it is some `d - 1`. */
static Operand assume_bitwise(Widener *w, ScalarOp op, WideValue *x, Operand other)
{
    Builder *b = w->copier.builder;
    const Operand *sum = operand_arguments(other, SCALAR_ADD);
    bool ones = other.var ? sum && operand_is(sum[1], -1) : other.constant.integer & 1;
    Operand aligned = emit_low_bits_are(w, x->value, false);
    Operand holds = emit_binary(b, SCALAR_AND, aligned, emit_low_bits_are(w, other, ones));
    x->value = emit_binary(b, op, x->value, other);
    if (op == SCALAR_XOR && ones)
        x->step = constant_like(other, -1);
    else if (op != SCALAR_XOR && ones == (op == SCALAR_OR))
        x->how = WIDE_UNIFORM;
    return holds;
}

/* Of a quotient, a remainder or a shift to the right: the first lane's quotient is the last's. */
static Operand assume_one_quotient(Widener *w, ScalarOp op, WideValue *x, Operand other)
{
    Builder *b = w->copier.builder;
    bool shifts = op == SCALAR_ASHR || op == SCALAR_LSHR;
    Operand last, holds = emit_is_natural(w, *x, &last), lanes = constant_like(other, w->lanes);
    if (!other.var && other.constant.integer < (shifts ? __builtin_ctz(w->lanes) : w->lanes))
        return operand_bool(false);
    Operand quotient = emit_binary(b, shifts ? op : SCALAR_UDIV, x->value, other), stays;
    Operand rest =
        emit_binary(b, SCALAR_SUB, x->value, emit_binary(b, SCALAR_MUL, quotient, other));
    if (shifts) {
        stays = emit_binary(b, SCALAR_EQ, quotient, emit_binary(b, op, last, other));
    } else {
        stays = emit_binary(b, SCALAR_LE, rest, emit_binary(b, SCALAR_SUB, other, lanes));
        stays = emit_binary(b, SCALAR_AND, stays, emit_binary(b, SCALAR_LE, lanes, other));
    }
    *x = division_gives_remainder(op) ? (WideValue){WIDE_LINEAR, rest, x->step}
                                      : (WideValue){WIDE_UNIFORM, quotient};
    return emit_binary(b, SCALAR_AND, holds, stays);
}

static Operand assume_applied(Widener *w, const Apply *apply, WideValue *x)
{
    ScalarOp op = apply->op;
    WideValues both = wides_of(w, apply->arguments);
    bool is_bitwise = op == SCALAR_AND || op == SCALAR_OR || op == SCALAR_XOR;
    int side = is_bitwise && both.at[0].how == WIDE_UNIFORM;
    if (both.count != 2 || both.at[side].how != WIDE_LINEAR || !operand_is(both.at[side].step, 1) ||
        both.at[!side].how != WIDE_UNIFORM)
        return operand_bool(false);
    *x = both.at[side];
    if (is_bitwise)
        return assume_bitwise(w, op, x, both.at[!side].value);
    if (op == SCALAR_ASHR || op == SCALAR_LSHR || apply_divides_integers(apply))
        return assume_one_quotient(w, op, x, both.at[1].value);
    return operand_bool(false);
}

static Operand assume_widened(Widener *w, const Convert *convert, WideValue *x)
{
    Builder *b = w->copier.builder;
    Operand last;
    *x = wide_of(w, convert->value);
    if (x->how != WIDE_LINEAR || x->step.var || x->step.constant.integer < 1 ||
        x->step.constant.integer > LONGEST_ROW || convert->to != PRIM_I64 ||
        operand_prim(x->value) != PRIM_I32)
        return operand_bool(false);
    Operand holds = emit_is_natural(w, *x, &last);
    *x = (WideValue){WIDE_LINEAR, emit_convert(b, CONVERT_SIGNED, PRIM_I64, x->value),
                     operand_size(x->step.constant.integer)};
    return holds;
}

/* ---- A body ---- */

static bool is_index_arithmetic(const Stm *stm)
{
    Prim prim = stm->pattern.at[0]->type.prim;
    ExpKind kind = stm->exp.kind;
    return (kind == EXP_APPLY || kind == EXP_CONVERT || kind == EXP_USE) &&
           stm->pattern.at[0]->type.kind == KIND_NUMBER &&
           (prim == PRIM_I32 || prim == PRIM_I64 || prim == PRIM_BOOL);
}

/* Whether all its operands are uniform or linear ahead of the body, and under what conditions. */
static bool has_operands_ahead(Speculator *s, const Stm *stm, uint64_t *rests_on)
{
    EACH (var, stm_free_vars(stm)) {
        const Assumed *assumed = id_map_get(&s->assumed, var->id);
        if (assumed)
            *rests_on |= assumed->rests_on;
        else if (!var_set_has(&s->outside, var) || wide_of(s->w, operand_of(var)).how > WIDE_LINEAR)
            return false;
    }
    return true;
}

static void speculate_on(Speculator *s, const Stm *stm)
{
    enum { MOST_CONDITIONS = 64 };
    Widener *w = s->w;
    const Stm *bare = NEW(Stm, stm->pattern, stm->exp, .location = stm->location);
    Assumed assumed = {stm->pattern.at[0]};
    if (!is_index_arithmetic(stm) || !has_operands_ahead(s, bare, &assumed.rests_on))
        return;
    Stms outer = body_open(w->copier.builder);
    WideValues plain;
    widen_inline(w, NEW(Body, LIST(Stms, bare), operands_of(stm->pattern)), &plain);
    assumed.wide = plain.at[0];
    if (assumed.wide.how == WIDE_VECTOR) {
        w->copier.builder->stms = outer;
        Operand holds =
            stm->exp.kind == EXP_APPLY     ? assume_applied(w, &stm->exp.apply, &assumed.wide)
            : stm->exp.kind == EXP_CONVERT ? assume_widened(w, &stm->exp.convert, &assumed.wide)
                                           : operand_bool(false);
        if (operand_is(holds, false) || s->conditions.count == MOST_CONDITIONS)
            return;
        assumed.rests_on |= (uint64_t)1 << s->conditions.count;
        PUSH(s->conditions, holds);
        wide_bind(w, assumed.var, assumed.wide);
    } else {
        APPEND(outer, w->copier.builder->stms);
        w->copier.builder->stms = outer;
    }
    PUSH(s->in_order, duplicate(&assumed, sizeof assumed));
    id_map_put(&s->assumed, assumed.var->id, LAST(s->in_order));
}

/* An index is worth its conditions if they make it uniform, or a run in either direction. */
static uint64_t conditions_of(const Speculator *s, Operand value)
{
    const Assumed *a = value.var ? id_map_get(&s->assumed, value.var->id) : NULL;
    Operand step = a ? a->wide.step : (Operand){0};
    bool is_short =
        !step.var && step.constant.integer >= -1 && step.constant.integer <= LONGEST_PICKED_STRIDE;
    return a && (a->wide.how == WIDE_UNIFORM || is_short) ? a->rests_on : 0;
}

static void speculate(Speculator *s, const Body *body)
{
    EACH (stm, body->stms) {
        const Exp *exp = &stm->exp;
        speculate_on(s, stm);
        EACH (subscript, exp->kind == EXP_INDEX ? exp->index.slice : (Slice){0})
            s->for_indices |= conditions_of(s, subscript.start);
        EACH (index, exp->kind == EXP_ACCUMULATE ? exp->accumulate.indices : (Operands){0})
            s->for_indices |= conditions_of(s, index);
        if (exp->kind == EXP_BRANCH)
            s->for_branches |= conditions_of(s, exp->branch.selector);
        EACH (inner, exp_bodies(exp))
            speculate(s, inner);
    }
}

Operand emit_runs_test(Widener *w, const Body *body, IdMap *assumed)
{
    Builder *b = w->copier.builder;
    Speculator s = {w};
    var_set_add_all(&s.outside, body_free_vars(body));
    Stms outer = body_open(b);
    speculate(&s, body);
    Stms ahead = body_close(b, outer, (Operands){0})->stms;
    if (s.for_indices == 0 || w->refusal)
        return operand_bool(false);
    APPEND(b->stms, ahead);
    uint64_t chosen = s.for_indices | s.for_branches;
    Operand holds = operand_bool(true);
    EACH_INDEX (i, s.conditions)
        if (chosen >> i & 1)
            holds = emit_binary(b, SCALAR_AND, holds, s.conditions.at[i]);
    EACH (value, s.in_order)
        if (value->rests_on && !(value->rests_on & ~chosen))
            id_map_put(assumed, value->var->id, &value->wide);
    return holds;
}
